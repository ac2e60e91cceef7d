"""A matmul in grouped tile order. The fault: the last, partial group of tile rows is decoded at
full width, so some of its tiles are never computed. It takes over 8 tile rows, not a multiple of 8,
and over one tile column.

Models https://github.com/ROCm/FlyDSL/pull/979
"""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, M, N, K, FIXED: tl.constexpr, BLOCK: tl.constexpr, GROUP: tl.constexpr):
    pid = tl.program_id(0).to(tl.int64)
    tiles_m, tiles_n = tl.cdiv(M, BLOCK), tl.cdiv(N, BLOCK)
    first = pid // (GROUP * tiles_n) * GROUP
    local = pid % (GROUP * tiles_n)
    width = tl.minimum(tiles_m - first, GROUP) if FIXED else tl.minimum(tiles_m, GROUP)
    m = (first + local % width) * BLOCK + tl.arange(0, BLOCK)
    n = (local // width) * BLOCK + tl.arange(0, BLOCK)
    done = tl.zeros([], tl.int64)
    acc = tl.zeros([BLOCK, BLOCK], tl.float32)
    while done < K:
        k = done + tl.arange(0, BLOCK)
        left = tl.load(
            a + m[:, None] * K + k[None, :], mask=(m < M)[:, None] & (k < K)[None, :], other=0.0
        )
        right = tl.load(
            b + k[:, None] * N + n[None, :], mask=(k < K)[:, None] & (n < N)[None, :], other=0.0
        )
        acc += tl.dot(left.to(tl.float32), right.to(tl.float32), input_precision="ieee")
        done += BLOCK
    tl.store(c + m[:, None] * N + n[None, :], acc, mask=(m < M)[:, None] & (n < N)[None, :])


def run(a, b, repaired):
    if a.dim() != 2 or b.dim() != 2 or a.shape[1] != b.shape[0] or a.dtype != b.dtype:
        raise ValueError("expected a [M, K] and b [K, N] of one dtype")
    (M, K), N = a.shape, b.shape[1]
    c = a.new_empty(M, N)
    if c.numel():
        grid = (triton.cdiv(M, 64) * triton.cdiv(N, 64),)
        matmul[grid](a.contiguous(), b.contiguous(), c, M, N, K, repaired, 64, 8)
    return c


def faulty(a, b):
    return run(a, b, False)


def fixed(a, b):
    return run(a, b, True)


def reference(a, b):
    return (a.double() @ b.double()).to(a.dtype)
