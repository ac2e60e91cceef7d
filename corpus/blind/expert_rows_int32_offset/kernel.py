"""SwiGLU with a bias for each expert, over rows sorted by expert. The fault: row numbers come from
an int32 table and are multiplied by the row stride in 32 bits.

https://github.com/linkedin/Liger-Kernel/pull/1248
"""

import torch
import triton
import triton.language as tl


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def accumulator(t):
    return tl.float64 if t.dtype == torch.float64 else tl.float32


@triton.jit
def expert_swiglu(
    pre,
    bias,
    starts,
    out,
    row_stride,
    col_stride,
    N,
    FIXED: tl.constexpr,
    ACC: tl.constexpr,
    ROWS: tl.constexpr,
    COLS: tl.constexpr,
):
    expert = tl.program_id(0).to(tl.int64)
    cols = tl.program_id(1).to(tl.int64) * COLS + tl.arange(0, COLS)
    shift = tl.load(bias + expert * N + cols, mask=cols < N, other=0).to(ACC)
    start, end = tl.load(starts + expert), tl.load(starts + expert + 1)
    if FIXED:
        start = start.to(tl.int64)
    while start < end:
        rows = start + tl.arange(0, ROWS)
        inside = (rows[:, None] < end) & (cols[None, :] < N)
        base = pre + rows[:, None] * row_stride
        gate = tl.load(base + cols[None, :] * col_stride, mask=inside, other=0).to(ACC)
        up = tl.load(base + (cols[None, :] + N) * col_stride, mask=inside, other=0).to(ACC)
        gate += shift[None, :]
        result = gate / (1 + tl.exp(-gate)) * up
        tl.store(out + rows[:, None] * N + cols[None, :], result, mask=inside)
        start += ROWS


def run(pre, bias, starts, repaired):
    experts, N = bias.shape
    out = pre.new_empty(pre.size(0), N)
    if out.numel():
        expert_swiglu[(experts, triton.cdiv(N, 128))](
            pre,
            bias.contiguous(),
            starts.contiguous(),
            out,
            *pre.stride(),
            N,
            repaired,
            accumulator(pre),
            32,
            128,
        )
    return out


def faulty(pre, bias, starts):
    return run(pre, bias, starts, False)


def fixed(pre, bias, starts):
    return run(pre, bias, starts, True)


def reference(pre, bias, starts):
    N = bias.size(1)
    gate = wide(pre[:, :N]) + wide(bias).repeat_interleave(starts.diff().long(), 0)
    return (torch.nn.functional.silu(gate) * wide(pre[:, N:])).to(pre.dtype)
