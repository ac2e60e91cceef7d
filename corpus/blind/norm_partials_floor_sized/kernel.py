"""The weight gradient of RMS norm, as one partial sum for each block of rows. The fault: the buffer
of partial sums is sized by floor division, so with many narrow rows a last, short block is written
past it and lost.

https://github.com/BobMcDear/attorch/issues/18
"""

import torch
import triton
import triton.language as tl


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def accumulator(t):
    return tl.float64 if t.dtype == torch.float64 else tl.float32


@triton.jit
def partial_sums(
    x, rstd, grad, partials, M, N, ACC: tl.constexpr, ROWS: tl.constexpr, COLS: tl.constexpr
):
    block = tl.program_id(0).to(tl.int64)
    rows = block * ROWS + tl.arange(0, ROWS)
    cols = tl.program_id(1).to(tl.int64) * COLS + tl.arange(0, COLS)
    at = rows[:, None] * N + cols[None, :]
    inside = (rows[:, None] < M) & (cols[None, :] < N)
    scale = tl.load(rstd + rows, mask=rows < M, other=0).to(ACC)
    normed = tl.load(x + at, mask=inside, other=0).to(ACC) * scale[:, None]
    terms = normed * tl.load(grad + at, mask=inside, other=0).to(ACC)
    tl.store(partials + block * N + cols, tl.sum(terms, 0), mask=cols < N)


def run(x, rstd, grad, repaired):
    M, N = x.shape
    if not x.numel():
        return x.new_zeros(N)
    rows = 16 if M >= 1024 and N < 64 else 1
    cols = min(triton.next_power_of_2(N), 4096)
    blocks = triton.cdiv(M, rows)
    dtype = torch.promote_types(x.dtype, torch.float32)
    partials = torch.empty(blocks if repaired else M // rows, N, dtype=dtype, device=x.device)
    partial_sums[(blocks, triton.cdiv(N, cols))](
        x.contiguous(),
        rstd.contiguous(),
        grad.contiguous(),
        partials,
        M,
        N,
        accumulator(x),
        rows,
        cols,
    )
    return partials.sum(0).to(x.dtype)


def faulty(x, rstd, grad):
    return run(x, rstd, grad, False)


def fixed(x, rstd, grad):
    return run(x, rstd, grad, True)


def reference(x, rstd, grad):
    return (wide(x) * wide(rstd)[:, None] * wide(grad)).sum(0).to(x.dtype)
