"""Describes an argument that is an object, as JSON. _standalone/rebuilt.py is the way back."""

from __future__ import annotations

import collections
import contextlib
import enum
import inspect
import math
import re
import sys
from typing import Any

import torch

from layoutfuzz._record.recordable import (
    MAX_ITEMS,
    MAX_TENSORS,
    UnrecordableError,
    is_named_constant,
    is_number,
)
from layoutfuzz._tensors import dtype_name

_MAX_DEPTH = 10  # Of containers and objects. Each is two levels of JSON.
_CONTAINERS = (tuple, set, frozenset, torch.Size)
_FRESH_MODULE = vars(torch.nn.Module())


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


class ObjectDescriber:
    """For the objects of one call. Raises UnrecordableError."""

    def __init__(self) -> None:
        self.tensors: dict[str, torch.Tensor] = {}  # Those inside the objects, by their paths.
        self.modules: set[str] = set()  # Those that the descriptions import.
        self._names: dict[int, str] = {}
        self._items = 0

    def describe(self, name: str, value: Any) -> Any:
        return self._node(name, value, _MAX_DEPTH)

    def _imported(self, path: str, value: Any) -> dict[str, Any]:
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", "")
        # Those of PyTorch's functions that are written in C++ give no path of their own.
        for home, own in (module, name), (module, name.rpartition(".")[2]):
            found: Any = sys.modules.get(home or "")
            for part in own.split("."):
                found = getattr(found, part, None)
            is_it = found is value or getattr(found, "__wrapped__", None) is value
            if is_it and home and home != "__main__":
                self.modules.add(home)
                return {"import": f"{home}:{own}"}
        what = name.rpartition(".")[2] or type(value).__name__
        raise UnrecordableError(f"{path} holds a {what}, which no import can reach")

    def _node(self, path: str, value: Any, depth: int) -> Any:
        self._items += 1
        if depth == 0 or self._items > MAX_ITEMS * 8:
            raise UnrecordableError(f"{path.partition('_')[0]} is too large an object")
        kind = type(value)
        if isinstance(value, torch.Tensor):
            name = self._names.setdefault(id(value), path)
            if self.tensors.setdefault(name, value) is not value or len(self.tensors) > MAX_TENSORS:
                raise UnrecordableError(f"it takes over {MAX_TENSORS} tensors")
            return {"arg": name}
        if kind is float and not math.isfinite(value):
            return {"import": "builtins:float", "args": [str(value)]}
        if is_number(value) or kind is str:
            return value
        if is_named_constant(value):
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
