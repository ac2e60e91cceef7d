"""Tells calls apart, so that the few that are kept differ as much as they can."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import torch

from layoutfuzz._record.arguments import Arguments
from layoutfuzz._record.folder import digest_of
from layoutfuzz._tensors import dtype_name

_MOST_SIGHTED_INTEGERS = 1 << 16
_MOST_FIELDS = 16


@dataclass(frozen=True)
class Form:
    """Calls of one form differ only in their sizes, their numbers and their main dtype."""

    key: str
    structure: str  # Forms that share it link their sizes alike.
    features: frozenset[str]
    dtype: str


def _members(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _structure_of(value: Any, flat: Arguments) -> Any:
    if isinstance(value, list):
        return [_structure_of(member, flat) for member in value]
    if isinstance(value, torch.Tensor):
        return "".join("1" if size == 1 else "n" for size in value.shape)
    if isinstance(value, str) and (value in flat.objects or hasattr(torch, value)):
        return "object"
    return type(value).__name__ if type(value) in (int, float) else value


def _features_of(value: Any, dtype: str, sizes: set[int]) -> list[str]:
    if isinstance(value, torch.Tensor):
        own = dtype_name(value.dtype)
        traits = {
            "tensor": True,
            f"rank {value.dim()}": True,
            own: own != dtype,
            "strided": not value.is_contiguous(),
            "odd size": any(size & (size - 1) for size in value.shape),
            "broadcast": value.dim() > 0 and value.numel() == 1,
            "differentiated": value.requires_grad,
        }
        return [trait for trait, holds in traits.items() if holds]
    if type(value) is float:
        return ["zero" if value == 0 else "number"]
    # Sizes and lengths differ in every call, and flags and small counts choose a path.
    if type(value) is int and (value > 16 or (value > 1 and value in sizes)):
        return ["number"]
    return ["main dtype" if value == dtype else repr(value)]


def form_of(flat: Arguments, context: dict[str, Any]) -> Form:
    tensors = [tensor for _, tensor in flat.tensors]
    dtype = dtype_name(max(tensors, key=torch.is_floating_point).dtype)
    sizes = {size for tensor in tensors for size in tensor.shape}
    features = {
        f"{name}: {feature}"
        for name, value in flat.values.items()
        for member in _members(value)
        for feature in _features_of(member, dtype, sizes)
    }
    structure = json.dumps({name: _structure_of(v, flat) for name, v in flat.values.items()})
    key = json.dumps([structure, sorted(features), context])
    return Form(digest_of(key.encode()), digest_of(structure.encode()), frozenset(features), dtype)


def sizes_of(flat: Arguments) -> dict[str, Any]:
    """The shapes and whole numbers of a call."""

    def measure(value: Any) -> Any:
        if isinstance(value, list):
            return [measure(member) for member in value]
        if isinstance(value, torch.Tensor):
            return list(value.shape)
        return value if type(value) is int else None

    return {name: measure(value) for name, value in flat.values.items()}


def floats_like_indices(flat: Arguments) -> list[str]:
    """Floating tensors with a column of whole numbers, like the image index among boxes."""

    def has_whole_column(tensor: torch.Tensor) -> bool:
        width = tensor.shape[-1] if tensor.dim() > 1 and tensor.shape[-1] <= _MOST_FIELDS else 1
        rows = tensor.detach().reshape(-1, width).float()
        return bool((rows == rows.floor()).all(0).any())

    return [
        name
        for name, tensor in flat.tensors
        if tensor.is_floating_point()
        and 0 < tensor.numel() <= _MOST_SIGHTED_INTEGERS
        and has_whole_column(tensor)
    ]


def largest_indices(flat: Arguments) -> dict[str, int]:
    """It waits for the device, so it is asked only for a call with new sizes."""
    return {
        name: int(tensor.max())
        for name, tensor in flat.tensors
        if tensor.dtype in (torch.int32, torch.int64)
        and 0 < tensor.numel() <= _MOST_SIGHTED_INTEGERS
    }
