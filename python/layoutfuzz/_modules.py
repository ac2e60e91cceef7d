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


def named_parameters(function: Any) -> dict[str, Any]:
    """Empty unless it holds just one module."""
    modules = [each for each in values_held_by(function) if hasattr(type(each), "named_parameters")]
    return dict(modules[0].named_parameters()) if len(modules) == 1 else {}


def trainable_parameters(function: Any) -> list[Any]:
    return [each for each in parameters_of(function) if each.requires_grad]


def counterparts(kernel: Any, reference: Any) -> list[Any]:
    """For each trainable parameter of the kernel, the reference's; None where that is uncertain."""
    ours, theirs = parameters_of(kernel), parameters_of(reference)
    names = {id(each): name for name, each in named_parameters(kernel).items()}
    by_name: dict[Any, Any] = named_parameters(reference)

    def is_copy(one: Any, other: Any) -> bool:
        """The kernel's may have been cast down."""
        is_like = other.is_floating_point() or other.dtype == one.dtype
        return bool(is_like and one.cpu().equal(other.detach().cpu().to(one.dtype)))

    def counterpart(parameter: Any) -> Any:
        if any(other is parameter for other in theirs):
            return parameter
        namesake = by_name.get(names.get(id(parameter)))
        if namesake is not None and is_copy(parameter, namesake):
            return namesake
        copies = [other for other in theirs if is_copy(parameter, other)]
        is_unique = len(copies) == 1 and sum(is_copy(each, copies[0]) for each in ours) == 1
        return copies[0] if is_unique else None

    return [counterpart(each) for each in ours if each.requires_grad]


def thawed(parameters: list[Any]) -> list[Any]:
    return [each.requires_grad_() for each in parameters if each is not None]


def in_kernels_order(
    gradients: list[Any], ours: list[Any], theirs: list[Any], own: Callable[[], list[Any]]
) -> list[Any]:
    """A reference's gradients, which end in those of the counterparts `theirs`, as the kernel gives
    them. A parameter without one gets the kernel's `own` gradient on the same packed inputs."""
    first = len(gradients) - len(thawed(theirs))
    known = iter(gradients[first:])
    others = own() if any(each is None for each in theirs) else []
    others += [None] * (first + len(ours) - len(others))
    return gradients[:first] + [
        others[first + index] if theirs[index] is None else next(known).to(each.dtype)
        for index, each in enumerate(ours)
    ]
