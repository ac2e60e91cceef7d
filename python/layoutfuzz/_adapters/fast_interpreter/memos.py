"""Remembers the results of the interpreter's slow helpers that depend only on types."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import triton.language as tl

from layoutfuzz._adapters.fast_interpreter.keys import NoKeyError, type_key


def memoised_numpy_dtype(numpy_dtype: Callable[[Any], Any]) -> Callable[[Any], Any]:
    known: dict[object, Any] = {}

    def look_up(dtype: Any) -> Any:
        found = known.get(getattr(dtype, "layoutfuzz_key", None))
        if found is None:
            found = numpy_dtype(dtype)
            with contextlib.suppress(NoKeyError):
                known[type_key(dtype)] = found
        return found

    return look_up


def memoised_tensor_init(init: Callable[..., None]) -> Callable[..., None]:
    known: dict[object, dict[str, Any]] = {}

    def initialise(self: Any, handle: Any, type: Any) -> None:
        is_plain = self.__class__ is tl.tensor
        fields = is_plain and known.get(getattr(type, "layoutfuzz_key", None))
        if fields:
            self.__dict__ = {**fields, "handle": handle}
            return
        init(self, handle, type)
        if is_plain:
            with contextlib.suppress(NoKeyError):
                known[type_key(type)] = {**vars(self), "handle": None}

    return initialise


def memoised_block_init(init: Callable[..., None]) -> Callable[..., None]:
    known: dict[Hashable, dict[str, Any]] = {}

    def initialise(self: Any, element_ty: Any, shape: Any) -> None:
        is_plain = type(shape) is list and all(type(size) is int for size in shape)
        if not (is_plain and type(element_ty) is tl.dtype):
            return init(self, element_ty, shape)
        key = (type_key(element_ty), *shape)
        if key not in known:
            init(self, element_ty, shape)
            type_key(self)
            known[key] = dict(vars(self))
        vars(self).update(known[key])
        return None

    return initialise


def memoised_conversion(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Of a kernel's arguments. A tensor's dtype decides its type, and an integer's range does."""
    known: dict[Hashable, tuple[Any, Any, Any, Any]] = {}

    def converted(value: Any) -> Any:
        if type(value) is torch.Tensor:
            key, number = value.dtype, value.data_ptr()
        elif type(value) is int and 1 < value < 1 << 31:  # Triton may specialise on 0 and 1.
            key, number = int, value
        else:
            return convert(value)
        if key not in known:
            first = convert(value)
            known[key] = type(first.handle), first.handle.data.dtype, first.handle.dtype, first.type
        handle, held, scalar, dtype = known[key]
        return tl.tensor(handle(np.array([number], held), scalar), dtype)

    return converted


def memoised_annotations(normalise: Callable[[Any], str]) -> Callable[[Any], str]:
    cached = functools.cache(normalise)
    return lambda given: cached(given) if type(given) in (str, type) else normalise(given)


class _Argument:
    """Stands for the one at a position, or with a keyword."""

    def __init__(self, place: int | str) -> None:
        self.place = place


@functools.cache
def _binding(kernel: Any, count: int, keywords: tuple[str, ...]) -> dict[str, Any]:
    named = {name: _Argument(name) for name in keywords}
    return inspect.getcallargs(kernel, *map(_Argument, range(count)), **named)


def memoised_inspect() -> Any:
    """The `inspect` module, for an interpreter that reads a kernel's signature at every launch."""
    specification = functools.cache(inspect.getfullargspec)

    def bind(kernel: Any, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if specification(kernel).varargs or specification(kernel).varkw:
            return inspect.getcallargs(kernel, *args, **kwargs)
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        return {
            name: given[value.place] if type(value) is _Argument else value
            for name, value in _binding(kernel, len(args), tuple(kwargs)).items()
        }

    return SimpleNamespace(**vars(inspect) | {"getfullargspec": specification, "getcallargs": bind})
