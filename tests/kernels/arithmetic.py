"""Right Triton kernels whose arithmetic the interpreter got wrong before 3.6."""

import torch
import triton
import triton.language as tl


@triton.jit
def _cumsum(x, out, length, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    at = tl.program_id(0) * length + lanes
    tl.store(
        out + at, tl.cumsum(tl.load(x + at, mask=lanes < length, other=0)), mask=lanes < length
    )


@triton.jit
def _largest(x, out, length, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * length + lanes, mask=lanes < length, other=float("nan"))
    tl.store(out + tl.program_id(0), tl.max(row))


def cumsum(x):
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    _cumsum[(len(x),)](x.contiguous(), out, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return out


def largest(x):
    out = x.new_empty(len(x))
    _largest[(len(x),)](x.contiguous(), out, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return out


def cumsum_reference(x):
    return x.cumsum(1, dtype=x.dtype)


def largest_reference(x):
    return x.masked_fill(x.isnan(), -torch.inf).amax(1).masked_fill(x.isnan().all(1), torch.nan)
