"""Matches a kernel's torch.nn parameters with those of its reference."""

from collections.abc import Callable
from typing import Any

from layoutfuzz._standalone.module_parameters import parameters_of, values_held_by


# Exported scripts carry the rest of this file.
def _named_parameters(function: Any) -> dict[str, Any]:
    """Empty unless it holds just one module."""
    modules = [each for each in values_held_by(function) if hasattr(type(each), "named_parameters")]
    return dict(modules[0].named_parameters()) if len(modules) == 1 else {}


def counterparts(kernel: Any, reference: Any) -> list[Any]:
    """For each trainable parameter of the kernel, the reference's; None where that is uncertain."""
    ours, theirs = parameters_of(kernel), parameters_of(reference)
    names = {id(each): name for name, each in _named_parameters(kernel).items()}
    by_name: dict[Any, Any] = _named_parameters(reference)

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


def unfrozen(parameters: list[Any]) -> list[Any]:
    return [each.requires_grad_() for each in parameters if each is not None]


def in_kernels_order(
    gradients: list[Any], ours: list[Any], theirs: list[Any], own: Callable[[], list[Any]]
) -> list[Any]:
    """Reorders a reference's gradients, which end in those of `theirs`, to match the kernel's.
    A parameter with no counterpart gets the kernel's `own` gradient on the same packed inputs."""
    first = len(gradients) - len(unfrozen(theirs))
    known = iter(gradients[first:])
    others = own() if any(each is None for each in theirs) else []
    others += [None] * (first + len(ours) - len(others))
    return gradients[:first] + [
        others[first + index] if theirs[index] is None else next(known).to(each.dtype)
        for index, each in enumerate(ours)
    ]
