"""Correct kernels that stand in for faulty ones, to show that a script can pass."""

from __future__ import annotations

import importlib
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch


def _written_parameters(definition: dict[str, Any]) -> list[str]:
    """Those that the schema names, and those that only the spec knows of."""
    specified = definition["spec"].get("args", {})
    mutated = [
        k for k, v in specified.items() if isinstance(v, dict) and v.get("role") == "mutated"
    ]
    return mutated + [p["name"] for p in definition["schema"]["parameters"] if p.get("written")]


def _on_packed_copies(
    function: Callable[..., Any], is_written: Callable[[Any, Any, Any], bool]
) -> Callable[..., Any]:
    """`is_written` is asked with a tensor, its copy, and the call's arguments."""

    def kernel(*args: Any, **kwargs: Any) -> Any:
        copies = []

        def pack(value: Any) -> Any:
            if isinstance(value, list):
                return [pack(item) for item in value]
            if not torch.is_tensor(value):
                return value
            copies.append((value, value.new_empty(value.shape).copy_(value)))
            return copies[-1][1]

        returned = function(*map(pack, args), **{key: pack(item) for key, item in kwargs.items()})
        for original, copy in [pair for pair in copies if is_written(*pair, (args, kwargs))]:
            original.copy_(copy)
            if isinstance(returned, tuple):
                returned = tuple(original if item is copy else item for item in returned)
            returned = original if returned is copy else returned
        return returned

    return kernel


def native_on_packed_copies(definition: dict[str, Any]) -> Callable[..., Any]:
    schema = definition["schema"]
    space, _, rest = schema["name"].partition("::")
    name, _, overload = rest.partition(".")
    names = [parameter["name"] for parameter in schema["parameters"]]

    def is_written(original: Any, _: Any, call: Any) -> bool:
        given = {**dict(zip(names, call[0], strict=False)), **call[1]}
        written = [given.get(each) for each in _written_parameters(definition)]
        written += [item for each in written if isinstance(each, list) for item in each]
        return any(original is each for each in written)

    native = getattr(getattr(getattr(torch.ops, space), name), overload or "default")
    return _on_packed_copies(native, is_written)


def itself_on_packed_copies(definition: dict[str, Any]) -> Callable[..., Any]:
    """For a recorded entry point, which has no other reference."""
    _, module, member = definition["spec"]["callable"].split(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).parent))
        module = Path(module).stem

    def is_written(original: Any, copy: Any, _: Any) -> bool:
        return not ((original == copy) | ((original != original) & (copy != copy))).all()

    return _on_packed_copies(
        operator.attrgetter(member)(importlib.import_module(module)), is_written
    )
