"""A tiled matrix product. The fault (precision): the accumulator of the K loop has the operands'
type, so float16 is rounded after every tile. The report has bfloat16, which the interpreter lacks.

Models https://github.com/pytorch/pytorch/pull/188998
"""

import torch
import triton
import triton.language as tl


@triton.jit
def matmul(a, b, out, M, N, K, ACC: tl.constexpr, BLOCK: tl.constexpr, BLOCK_K: tl.constexpr):
    m = (tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK))[:, None]
    n = (tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK))[None, :]
    k = tl.arange(0, BLOCK_K).to(tl.int64)
    acc = tl.zeros((BLOCK, BLOCK), ACC)
    done = 0
    while done < K:
        left = tl.load(a + m * K + k[None, :], mask=(m < M) & (k[None, :] < K), other=0)
        right = tl.load(b + k[:, None] * N + n, mask=(k[:, None] < K) & (n < N), other=0)
        acc += tl.dot(left, right, input_precision="ieee").to(ACC)
        k += BLOCK_K
        done += BLOCK_K
    tl.store(out + m * N + n, acc, mask=(m < M) & (n < N))


def run(a, b, repaired):
    if (
        a.dtype not in (torch.float16, torch.float32)
        or b.dtype != a.dtype
        or a.size(1) != b.size(0)
    ):
        raise ValueError("needs matching float16 or float32 matrices")
    (M, K), N = a.shape, b.size(1)
    out = a.new_zeros(M, N)
    if M and N and K:
        acc = tl.float32 if repaired or a.dtype == torch.float32 else tl.float16
        matmul[(triton.cdiv(M, 32), triton.cdiv(N, 32))](
            a.contiguous(), b.contiguous(), out, M, N, K, acc, 32, 32
        )
    return out


def faulty(a, b):
    return run(a, b, False)


def fixed(a, b):
    return run(a, b, True)


def reference(a, b):
    return (a.double() @ b.double()).to(a.dtype)
