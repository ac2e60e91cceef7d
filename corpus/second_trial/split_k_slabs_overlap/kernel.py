"""A split-K matmul that stores whole tiles of partial sums. The fault: each split's slab has M
rows, not the padded tile grid's, so the last tile row zeroes the head of the next slab. In the
interpreter's order of programs it takes K >= 512 and M > 64, not a multiple of 64.

Models https://github.com/facebookexperimental/triton/pull/3401
"""

import torch
import triton
import triton.language as tl


@triton.jit
def partial_products(a, b, work, M, N, K, splits, span, slab, BLOCK: tl.constexpr):
    pid = tl.program_id(0).to(tl.int64)
    split = pid % splits
    m = (pid // splits) * BLOCK + tl.arange(0, BLOCK)
    n = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    done = split * span
    end = tl.minimum(done + span, K)
    acc = tl.zeros([BLOCK, BLOCK], tl.float32)
    while done < end:
        k = done + tl.arange(0, BLOCK)
        left = tl.load(
            a + m[:, None] * K + k[None, :], mask=(m < M)[:, None] & (k < end)[None, :], other=0.0
        )
        right = tl.load(
            b + k[:, None] * N + n[None, :], mask=(k < end)[:, None] & (n < N)[None, :], other=0.0
        )
        acc += tl.dot(left.to(tl.float32), right.to(tl.float32), input_precision="ieee")
        done += BLOCK
    # As with a tensor descriptor, the store is clipped only at the edges of the whole workspace.
    rows = split * slab + m
    mask = (rows < tl.cast(splits, tl.int64) * slab)[:, None] & (n < N)[None, :]
    tl.store(work + rows[:, None] * N + n[None, :], acc, mask=mask)


def run(a, b, repaired):
    if a.dim() != 2 or b.dim() != 2 or a.shape[1] != b.shape[0] or a.dtype != b.dtype:
        raise ValueError("expected a [M, K] and b [K, N] of one dtype")
    (M, K), N = a.shape, b.shape[1]
    if M == 0 or N == 0 or K == 0:
        return a.new_zeros(M, N)
    splits = max(1, min(4, K // 256))
    span = triton.cdiv(K, splits * 64) * 64
    tiles_m = triton.cdiv(M, 64)
    slab = tiles_m * 64 if repaired else M
    work = a.new_empty(splits, slab, N, dtype=torch.float32)
    grid = (tiles_m * splits, triton.cdiv(N, 64))
    partial_products[grid](a.contiguous(), b.contiguous(), work, M, N, K, splits, span, slab, 64)
    return work[:, :M].sum(0).to(a.dtype)


def faulty(a, b):
    return run(a, b, False)


def fixed(a, b):
    return run(a, b, True)


def reference(a, b):
    return (a.double() @ b.double()).to(a.dtype)
