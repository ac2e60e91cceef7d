"""What a call does: its writes, whether it computes anything, and its backward pass."""

from __future__ import annotations

import re
from typing import Any

import torch

from layoutfuzz._record.arguments import Arguments
from layoutfuzz._record.entry_points import EntryPoint, Kind
from layoutfuzz._standalone.backward import is_inexact
from layoutfuzz._tensors import storage_address

_IN_PLACE_NAME = re.compile(r"_$|in_?place")
_OUTPUT_NAME = re.compile(r"(^|_)(o|out|output|dst|dest|result)(_|$)")
_SCRATCH_NAME = re.compile(r"scratch|workspace|(^|_)(tmp|temp)(_|$)")


def declared_writes(entry: EntryPoint, flat: Arguments) -> list[tuple[str, torch.Tensor]]:
    """An operator's schema tells of a write even if no byte changed."""
    arguments = entry.owner._schema.arguments if entry.kind is Kind.OPERATOR else []
    names = {each.name for each in arguments if each.alias_info and each.alias_info.is_write}
    return [(name, tensor) for name, tensor in flat.tensors if name in names]


def roles_of(
    entry: EntryPoint, written: list[tuple[str, torch.Tensor]], results: list[torch.Tensor]
) -> dict[str, str]:
    """A write is promised, and so compared, unless the kernel only seems to borrow the memory.

    One that writes into `x.contiguous()` and returns that, or keeps a gradient in an activation,
    rightly leaves a strided `x` alone.
    """
    returned = {storage_address(result) for result in results}
    roles = {}
    for name, tensor in written:
        is_promised = (
            not results
            or entry.kind is Kind.OPERATOR
            or _IN_PLACE_NAME.search(entry.name.lower())
            or _OUTPUT_NAME.search(name)
            or not (tensor.requires_grad or storage_address(tensor) in returned)
        )
        roles[name] = "mutated" if is_promised and not _SCRATCH_NAME.search(name) else "scratch"
    return roles


def computes_nothing(entry: EntryPoint) -> bool:
    """For an operator of ATen: it only makes a view, or allocates."""
    overload = entry.owner
    is_view = overload.is_view or torch.Tag.inplace_view in overload.tags
    return bool(is_view) or "empty" in entry.name or entry.name in ("_unsafe_view", "record_stream")


def is_view_of_input(result: torch.Tensor, flat: Arguments) -> bool:
    return any(storage_address(tensor) == storage_address(result) for _, tensor in flat.tensors)


def is_vacuous(tensors: list[torch.Tensor]) -> bool:
    """All zero or NaN, as when every label is ignored: no wrong address would show."""
    floating = [t.detach() for t in tensors if t.is_floating_point() and t.itemsize > 1]
    return len(floating) == len(tensors) and not any((t.abs() > 0).any() for t in floating)


def defines_backward(entry: EntryPoint) -> bool:
    base = torch.autograd.Function
    return entry.kind is Kind.AUTOGRAD_FUNCTION and (
        entry.owner.backward is not base.backward or entry.owner.vjp is not base.vjp
    )


def backward_of(
    entry: EntryPoint, flat: Arguments, results: list[torch.Tensor], has_own_backward: bool
) -> dict[str, Any] | None:
    """Which arguments to differentiate, and which floating results take a gradient."""
    floating = [result for result in results if is_inexact(result)]
    inputs = [(name, tensor) for name, tensor in flat.tensors if is_inexact(tensor)]
    wrt = [name for name, tensor in inputs if tensor.requires_grad]
    flags = [result.requires_grad for result in floating]
    is_seen = bool(wrt) and (any(flags) or has_own_backward)
    if not any(flags) and has_own_backward:
        flags = [True] * len(floating)
    # A model's backward pass calls PyTorch's operators, which are recorded as they are.
    if entry.is_aten or not any(flags) or not inputs:
        return None
    names = wrt or [name for name, _ in inputs]
    return {"wrt": list(dict.fromkeys(names)), "results": flags, "seen": is_seen}
