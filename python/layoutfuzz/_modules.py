"""The parameters that a kernel holds. Exported scripts carry these functions too."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any


def module_behind(function: Any) -> Any:
    """The torch.nn.Module that it is, or is a method or a partial call of; else None."""
    while isinstance(function, functools.partial):
        function = function.func
    owner = getattr(function, "__self__", function)
    return owner if hasattr(type(owner), "named_parameters") else None


def parameters_of(function: Any) -> list[Any]:
    """Those of a module, or of the modules and parameters that a function names."""
    held = [module_behind(function)]
    if isinstance(function, functools.partial):
        held += [*function.args, *function.keywords.values(), *parameters_of(function.func)]
    elif hasattr(type(function), "held_values"):
        held += [*function.held_values(), *parameters_of(function.function)]
    elif inspect.isfunction(function):
        with contextlib.suppress(ValueError):  # A cell may be empty.
            scopes = inspect.getclosurevars(function)
            held += [v for _, v in sorted({**scopes.globals, **scopes.nonlocals}.items())]
    by_address = {}
    for value in held:
        if hasattr(type(value), "named_parameters"):
            by_address.update({id(each): each for each in value.parameters()})
        elif type(value).__name__ == "Parameter":
            by_address[id(value)] = value
    return list(by_address.values())


def trainable_parameters(function: Any) -> list[Any]:
    return [each for each in parameters_of(function) if each.requires_grad]


def counterparts(ours: list[Any], theirs: list[Any]) -> list[int | None]:
    """Where each of a kernel's parameters is among its reference's, if that is certain."""

    def is_copy(one: Any, other: Any) -> bool:
        return bool(one.dtype == other.dtype and one.cpu().equal(other.cpu()))

    def place_among(parameter: Any) -> int | None:
        same = [at for at, other in enumerate(theirs) if other is parameter]
        equal = [at for at, other in enumerate(theirs) if is_copy(parameter, other)]
        is_unique = len(equal) == 1 and sum(is_copy(parameter, other) for other in ours) == 1
        return same[0] if same else equal[0] if is_unique else None

    return [place_among(parameter) for parameter in ours]


def in_kernels_order(
    gradients: list[Any], count: int, places: list[int | None], own: Callable[[], list[Any]]
) -> list[Any]:
    """A reference's gradients, of which the last `count` are its parameters', as the kernel gives
    them. A parameter that it lacks gets the kernel's `own` gradient on the same packed inputs."""
    first = len(gradients) - count
    others = own() if None in places else []
    others += [None] * (first + len(places) - len(others))
    return gradients[:first] + [
        others[first + index] if at is None else gradients[first + at]
        for index, at in enumerate(places)
    ]
