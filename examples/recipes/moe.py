"""Scales each token by its expert's weights, in blocks. It forgets the weights' row stride."""

from __future__ import annotations

import torch
import triton
import triton.language as tl

BLOCK = 4


def route(x: torch.Tensor, weights: torch.Tensor) -> dict[str, torch.Tensor]:
    """The builder: tokens sorted by a random expert, and padded to whole blocks with len(x)."""
    choices = torch.randint(len(weights), (len(x),))
    groups = [(choices == expert).nonzero().flatten() for expert in range(len(weights))]
    padded = [torch.cat([each, each.new_full((-len(each) % BLOCK,), len(x))]) for each in groups]
    blocks = torch.tensor([len(each) // BLOCK for each in padded])
    return {"sorted_tokens": torch.cat(padded), "block_experts": torch.repeat_interleave(blocks)}


@triton.jit
def _scale(
    x, weights, tokens, experts, out, count, width, BLOCK: tl.constexpr, WIDTH: tl.constexpr
):
    block, columns = tl.program_id(0), tl.arange(0, WIDTH)[None, :]
    rows = tl.load(tokens + block * BLOCK + tl.arange(0, BLOCK)).to(tl.int64)[:, None]
    expert = tl.load(experts + block).to(tl.int64)
    scale = tl.load(weights + expert * width + columns, mask=columns < width)
    mask = (rows < count) & (columns < width)
    tl.store(out + rows * width + columns, tl.load(x + rows * width + columns, mask) * scale, mask)


def scale_by_expert(
    x: torch.Tensor, weights: torch.Tensor, sorted_tokens: torch.Tensor, block_experts: torch.Tensor
) -> torch.Tensor:
    assert weights.stride(1) == 1, "the weights' rows must be contiguous"
    out = x.new_empty(x.shape)
    routing = sorted_tokens.contiguous(), block_experts.contiguous()
    width = triton.next_power_of_2(x.shape[1])
    _scale[(len(block_experts),)](x.contiguous(), weights, *routing, out, *x.shape, BLOCK, width)
    return out
