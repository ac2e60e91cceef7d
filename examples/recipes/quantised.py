"""Dequantises int8 weights with a scale for each group. It forgets the scales' strides."""

from __future__ import annotations

import torch
import triton
import triton.language as tl


def quantise(rows: int, groups: int, group_size: int) -> dict[str, torch.Tensor]:
    """The builder: codes and scales that belong together."""
    weight = torch.randn(rows, groups, group_size)
    scales = weight.abs().amax(2, keepdim=True) / 127
    return {"codes": (weight / scales).round().flatten(1).to(torch.int8), "scales": scales[..., 0]}


@triton.jit
def _dequantise(codes, scales, out, GROUP: tl.constexpr):
    places = tl.program_id(0).to(tl.int64) * GROUP + tl.arange(0, GROUP)
    tl.store(out + places, tl.load(codes + places) * tl.load(scales + tl.program_id(0)))


def dequantise(codes: torch.Tensor, scales: torch.Tensor, group_size: int) -> torch.Tensor:
    out = scales.new_empty(codes.shape)
    _dequantise[(scales.numel(),)](codes.contiguous(), scales, out, group_size)
    return out
