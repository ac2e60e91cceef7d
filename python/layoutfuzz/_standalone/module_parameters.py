"""The torch.nn parameters that a kernel holds. The API imports this, so it imports no torch."""

import contextlib
import functools
import inspect
from typing import Any


# Exported scripts carry the rest of this file.
def module_behind(function: Any) -> Any:
    """The torch.nn.Module that it is, or is a method or a partial call of; else None."""
    while isinstance(function, functools.partial):
        function = function.func
    owner = getattr(function, "__self__", function)
    return owner if hasattr(type(owner), "named_parameters") else None


def values_held_by(function: Any) -> list[Any]:
    """The module that it is, and the values that it names or was bound to."""
    held = [module_behind(function)]
    if isinstance(function, functools.partial):
        held += [*function.args, *function.keywords.values(), *values_held_by(function.func)]
    elif hasattr(type(function), "held_values"):
        held += [*function.held_values(), *values_held_by(function.function)]
    elif inspect.isfunction(function):
        with contextlib.suppress(ValueError):  # A cell may be empty.
            scopes = inspect.getclosurevars(function)
            held += [v for _, v in sorted({**scopes.globals, **scopes.nonlocals}.items())]
    return held


def parameters_of(function: Any) -> list[Any]:
    by_address = {}
    for value in values_held_by(function):
        if hasattr(type(value), "named_parameters"):
            by_address.update({id(each): each for each in value.parameters()})
        elif type(value).__name__ == "Parameter":
            by_address[id(value)] = value
    return list(by_address.values())


def trainable_parameters(function: Any) -> list[Any]:
    return [each for each in parameters_of(function) if each.requires_grad]
