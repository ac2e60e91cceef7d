"""Flattens a call into named tensors, plain values and labels for its objects.

_standalone/bound.py is the way back. Nothing is pickled.
"""

from __future__ import annotations

import enum
import functools
import inspect
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from layoutfuzz._record.entry_points import EntryPoint, Kind
from layoutfuzz._record.folder import digest_of
from layoutfuzz._record.objects import ObjectDescriber
from layoutfuzz._record.recordable import (
    MAX_ITEMS,
    MAX_TENSORS,
    UnrecordableError,
    check_tensor,
    is_named_constant,
    is_number,
)
from layoutfuzz._tensors import dtype_name

_PLAIN_TEXT = re.compile(r"[A-Za-z0-9_ .:/+-]*")
_STRIDE_NAME = re.compile(r"stride|pitch|^ld[a-z]?$")
_UNSET = object()


@dataclass
class Arguments:
    """Each value is plain, a tensor, a list of either, or the label of one of `objects`."""

    values: dict[str, Any] = field(default_factory=dict)
    positional: list[str] = field(default_factory=list)
    by_position: set[str] = field(default_factory=set)  # Those that take no keyword.
    defaulted: set[str] = field(default_factory=set)
    omitted: set[str] = field(default_factory=set)  # None stands for their default.
    hidden: list[str] = field(default_factory=list)  # The tensors inside objects.
    tuples: list[str] = field(default_factory=list)
    objects: dict[str, Any] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)  # Those that the objects need.

    @functools.cached_property
    def tensors(self) -> list[tuple[str, torch.Tensor]]:
        return [
            (name, member)
            for name, value in self.values.items()
            for member in (value if isinstance(value, list) else [value])
            if isinstance(member, torch.Tensor)
        ]

    @functools.cached_property
    def device(self) -> torch.device:
        devices = [tensor.device for _, tensor in self.tensors]
        return max(devices, key=lambda device: device.type != "cpu")


def _named(entry: EntryPoint, args: Any, kwargs: Any, flat: Arguments) -> Iterator[tuple[str, Any]]:
    """Every parameter in order, with its default where the call leaves it out."""
    if entry.kind is Kind.OPERATOR:
        for index, each in enumerate(entry.owner._schema.arguments):
            if not each.kwarg_only:
                flat.positional.append(each.name)
            is_given = index < len(args) and not each.kwarg_only
            value = args[index] if is_given else kwargs.get(each.name, each.default_value)
            # The dispatcher hands a wrapped number back as a plain one.
            if str(each.type) == "Tensor" and type(value) in (bool, int, float):
                model = next(arg for arg in args if isinstance(arg, torch.Tensor))
                value = torch.tensor(value, dtype=torch.result_type(model, value), device="cpu")
            yield each.name, value
        return
    everything = inspect.signature(lambda *arg, **kwargs: None)
    try:
        given = (entry.signature or everything).bind(*args, **kwargs)
    except TypeError:  # A decorator takes other arguments than what it wraps.
        given = everything.bind(*args, **kwargs)
    parameters = list(given.signature.parameters.values())
    is_apply = entry.kind is Kind.AUTOGRAD_FUNCTION
    skips = is_apply and bool(args) and isinstance(args[0], torch.autograd.function.FunctionCtx)
    has_more = any(p.kind is p.VAR_POSITIONAL and p.name in given.arguments for p in parameters)
    for each in parameters:
        value = given.arguments.get(each.name, _UNSET)
        if each.kind is each.VAR_KEYWORD:
            yield from ({} if value is _UNSET else value).items()
            continue
        members = {each.name: each.default if value is _UNSET else value}
        if each.kind is each.VAR_POSITIONAL:
            members = {f"{each.name}{i}": v for i, v in enumerate(() if value is _UNSET else value)}
        for name, member in members.items():
            if skips:
                skips = False
                continue
            if each.kind is not each.KEYWORD_ONLY:
                flat.positional.append(name)
                if is_apply or has_more or each.kind is not each.POSITIONAL_OR_KEYWORD:
                    flat.by_position.add(name)
            if value is _UNSET:
                flat.defaulted.add(name)
            yield name, member


class _Flattener:
    def __init__(self, flat: Arguments, is_aten: bool) -> None:
        self._flat, self._is_aten = flat, is_aten
        self._objects = ObjectDescriber()

    def add(self, name: str, value: Any) -> None:
        if not name.isidentifier() or not name.isascii():
            raise UnrecordableError(f"it takes an argument named {name!r}")
        self._flat.values[name] = self._value(name, value)

    def finish(self) -> None:
        self._flat.modules = self._objects.modules
        for name, tensor in self._objects.tensors.items():
            if name in self._flat.values:
                raise UnrecordableError(f"two of its tensors would be named {name}")
            self._flat.values[name] = tensor
            self._flat.hidden.append(name)

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.Tensor) or is_number(value):
            return value
        if is_named_constant(value):
            return dtype_name(value)
        is_text = type(value) is str and _PLAIN_TEXT.fullmatch(value)
        if is_text and (self._is_aten or not is_named_constant(vars(torch).get(value))):
            return value
        if self._is_aten and isinstance(value, (torch.device, torch.layout)):
            return None  # It then defaults to the case's.
        if type(value) in (list, tuple, torch.Size) and len(value) <= MAX_ITEMS:
            dtypes = {getattr(item, "dtype", None) for item in value if item is not None}
            are_tensors = all(item is None or isinstance(item, torch.Tensor) for item in value)
            if all(map(is_number, value)) or (are_tensors and len(dtypes) == 1):
                if type(value) is not list and not self._is_aten:
                    self._flat.tuples.append(name)
                return list(value)
        if self._is_aten:
            raise UnrecordableError(f"a case cannot hold its {name}")
        node = self._objects.describe(name, value)
        tag = value.name if isinstance(value, enum.Enum) else None
        label = f"<{type(value).__name__} {tag or digest_of(json.dumps(node).encode(), 4)}>"
        self._flat.objects[label] = node
        return label


def _check_strides(flat: Arguments) -> None:
    """Refuses a call that passes a tensor's strides: they would not fit another layout."""
    for name, value in flat.values.items():
        numbers = value if isinstance(value, list) else [value]
        if not _STRIDE_NAME.search(name.lower()) or not all(type(n) is int for n in numbers):
            continue
        for owner, tensor in flat.tensors:
            # A convolution's stride is a small number too.
            least = 1 if owner in name.split("_") else 5 if name == "stride" else 2
            is_one = len(numbers) == 1 and numbers[0] >= least and numbers[0] in tensor.stride()
            if is_one or (len(numbers) > 1 and tuple(numbers) == tensor.stride() != (1, 1)):
                raise UnrecordableError(f"its caller passes a stride of {owner} as {name}")


def flatten(entry: EntryPoint, args: Any, kwargs: Any) -> Arguments:
    flat = Arguments()
    flattener = _Flattener(flat, entry.is_aten)
    for name, value in _named(entry, args, kwargs, flat):
        try:
            flattener.add(name, value)
        except UnrecordableError:
            if name not in flat.defaulted or name in flat.by_position:
                raise
            flat.values[name] = None
            flat.omitted.add(name)
    flattener.finish()
    if len(flat.tensors) > MAX_TENSORS:
        raise UnrecordableError(f"it takes over {MAX_TENSORS} tensors")
    for name, tensor in flat.tensors:
        check_tensor(name, tensor)
    _check_strides(flat)
    return flat
