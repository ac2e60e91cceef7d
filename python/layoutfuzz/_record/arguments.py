"""Flattens a call into named tensors and plain values, and describes the objects around them.

_standalone/bound.py is the way back. Nothing is pickled.
"""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import inspect
import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from layoutfuzz._record.entry_points import EntryPoint, Kind
from layoutfuzz._record.folder import digest_of

MAX_TENSORS = 56  # A case holds 64, and a backward pass adds gradients.
_MAX_DEPTH = 10  # Of containers and objects. Each is two levels of JSON.
_MAX_ITEMS = 1024
_DTYPES = {
    *("float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"),
    *("int64", "int32", "int16", "int8", "uint8", "bool", "complex128", "complex64", "complex32"),
}
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9_ .:/+-]*")
_STRIDE_NAME = re.compile(r"stride|pitch|^ld[a-z]?$")
_CONTAINERS = (tuple, set, frozenset, torch.Size)
_FRESH_MODULE = vars(torch.nn.Module())
_UNSET = object()


class UnrecordableError(Exception):
    """Its text is the reason, as in "x is sparse"."""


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


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _is_number(value: Any) -> bool:
    return (
        value is None
        or type(value) in (bool, float)
        or (type(value) is int and abs(value) < 1 << 63)
    )


def _is_named_constant(value: Any) -> bool:
    return isinstance(value, (torch.dtype, torch.memory_format))


def _state_of(value: Any) -> dict[str, Any]:
    """Raises a TypeError for a class that keeps its state in C."""
    kind = type(value)
    object.__new__(kind)
    slots = [
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if "__slots__" in vars(base) and inspect.ismemberdescriptor(member) and hasattr(value, name)
    ]
    fields = getattr(value, "__dict__", {}) if slots else vars(value)
    return {**fields, **{name: getattr(value, name) for name in slots}}


def _check_tensor(name: str, tensor: torch.Tensor) -> None:
    is_wrapped = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    if is_wrapped or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise UnrecordableError(f"{name} is a {type(tensor).__name__} that stands for another")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta or tensor.dim() > 16:
        raise UnrecordableError(f"{name} is not an ordinary strided tensor")
    if dtype_name(tensor.dtype) not in _DTYPES:
        raise UnrecordableError(f"{name} has the dtype {dtype_name(tensor.dtype)}")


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
        self._inner: dict[str, torch.Tensor] = {}
        self._names: dict[int, str] = {}
        self._items = 0

    def add(self, name: str, value: Any) -> None:
        if not name.isidentifier() or not name.isascii():
            raise UnrecordableError(f"it takes an argument named {name!r}")
        self._flat.values[name] = self._value(name, value)

    def finish(self) -> None:
        for name, tensor in self._inner.items():
            if name in self._flat.values:
                raise UnrecordableError(f"two of its tensors would be named {name}")
            self._flat.values[name] = tensor
            self._flat.hidden.append(name)

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.Tensor) or _is_number(value):
            return value
        if _is_named_constant(value):
            return dtype_name(value)
        is_text = type(value) is str and _PLAIN_TEXT.fullmatch(value)
        if is_text and (self._is_aten or not _is_named_constant(vars(torch).get(value))):
            return value
        if self._is_aten and isinstance(value, (torch.device, torch.layout)):
            return None  # The case's own, then.
        if type(value) in (list, tuple, torch.Size) and len(value) <= _MAX_ITEMS:
            dtypes = {getattr(item, "dtype", None) for item in value if item is not None}
            are_tensors = all(item is None or isinstance(item, torch.Tensor) for item in value)
            if all(map(_is_number, value)) or (are_tensors and len(dtypes) == 1):
                if type(value) is not list and not self._is_aten:
                    self._flat.tuples.append(name)
                return list(value)
        if self._is_aten:
            raise UnrecordableError(f"a case cannot hold its {name}")
        node = self._node(name, value, _MAX_DEPTH)
        tag = value.name if isinstance(value, enum.Enum) else None
        label = f"<{type(value).__name__} {tag or digest_of(json.dumps(node).encode(), 4)}>"
        self._flat.objects[label] = node
        return label

    def _imported(self, path: str, value: Any) -> dict[str, Any]:
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", "")
        # Those of PyTorch's functions that are written in C++ give no path of their own.
        for home, own in (module, name), (module, name.rpartition(".")[2]):
            found: Any = sys.modules.get(home or "")
            for part in own.split("."):
                found = getattr(found, part, None)
            is_it = found is value or getattr(found, "__wrapped__", None) is value
            if is_it and home and home != "__main__":
                self._flat.modules.add(home)
                return {"import": f"{home}:{own}"}
        what = name.rpartition(".")[2] or type(value).__name__
        raise UnrecordableError(f"{path} holds a {what}, which no import can reach")

    def _node(self, path: str, value: Any, depth: int) -> Any:
        self._items += 1
        if depth == 0 or self._items > _MAX_ITEMS * 8:
            raise UnrecordableError(f"{path.partition('_')[0]} is too large an object")
        kind = type(value)
        if isinstance(value, torch.Tensor):
            name = self._names.setdefault(id(value), path)
            if self._inner.setdefault(name, value) is not value or len(self._inner) > MAX_TENSORS:
                raise UnrecordableError(f"it takes over {MAX_TENSORS} tensors")
            return {"arg": name}
        if kind is float and not math.isfinite(value):
            return {"import": "builtins:float", "args": [str(value)]}
        if _is_number(value) or kind is str:
            return value
        if _is_named_constant(value):
            return {"import": f"torch:{dtype_name(value)}"}
        if kind is torch.device:
            return {"device": True}
        if kind is list or kind in _CONTAINERS or hasattr(kind, "_fields"):
            ordered = sorted(value, key=repr) if isinstance(value, (set, frozenset)) else value
            items = [self._node(f"{path}_{i}", item, depth - 1) for i, item in enumerate(ordered)]
            if kind is list:
                return items
            return {**self._imported(path, kind), "args": [items] if kind in _CONTAINERS else items}
        if kind in (dict, collections.OrderedDict):
            if all(type(key) is str for key in value):
                return {"dict": self._fields(path, value, depth)}
            pairs = self._node(path, [list(pair) for pair in value.items()], depth)
            return {"import": "builtins:dict", "args": [pairs]}
        if isinstance(value, enum.Enum):
            return {"import": f"{self._imported(path, kind)['import']}.{value.name}"}
        if isinstance(value, type) or inspect.isroutine(value):
            return self._imported(path, value)
        if kind.__module__ == "numpy" and getattr(value, "shape", None) == ():
            return self._node(path, value.item(), depth)
        return self._object(path, value, depth)

    def _object(self, path: str, value: Any, depth: int) -> Any:
        kind = type(value)
        with contextlib.suppress(TypeError):
            state = _state_of(value)
            if isinstance(value, torch.nn.Module):
                is_same = {
                    key: type(state.get(key)) is type(fresh) and state[key] == fresh
                    for key, fresh in _FRESH_MODULE.items()
                }
                # Its own hooks run outside `forward`.
                is_own = depth == _MAX_DEPTH
                state = {
                    key: item
                    for key, item in state.items()
                    if not is_same.get(key) and not (is_own and key in is_same and "hook" in key)
                }
            return {**self._imported(path, kind), "state": self._fields(path, state, depth)}
        raise UnrecordableError(f"{path} is a {kind.__name__}, which only a pickle could hold")

    def _fields(self, path: str, fields: dict[str, Any], depth: int) -> dict[str, Any]:
        def path_of(key: str) -> str:
            is_registry = key in ("_parameters", "_buffers", "_modules")
            return path if is_registry else f"{path}_{re.sub('[^A-Za-z0-9]', '_', key)}"

        return {key: self._node(path_of(key), item, depth - 1) for key, item in fields.items()}


def _check_strides(flat: Arguments) -> None:
    """Another layout under the same numbers would be a call that nobody makes."""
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
    flattener = _Flattener(flat, entry.target == "aten")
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
        _check_tensor(name, tensor)
    _check_strides(flat)
    return flat
