"""Each token times its expert's matrix. The fault: the int32 expert id is multiplied by the expert
stride in 32 bits.

Models https://github.com/linkedin/Liger-Kernel/issues/1296
"""

import torch
import triton
import triton.language as tl


@triton.jit
def expert_gemv(
    x,
    w,
    experts,
    out,
    N,
    K,
    stride_e,
    stride_n,
    stride_k,
    FIXED: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
):
    token = tl.program_id(0).to(tl.int64)
    n = tl.program_id(1).to(tl.int64) * BN + tl.arange(0, BN)
    expert = tl.load(experts + token)
    if FIXED:
        expert = expert.to(tl.int64)
    matrix = w + expert * stride_e
    acc = tl.zeros([BN], tl.float32)
    done = tl.zeros([], tl.int64)
    while done < K:
        k = done + tl.arange(0, BK)
        row = tl.load(x + token * K + k, mask=k < K, other=0.0).to(tl.float32)
        mask = (n < N)[:, None] & (k < K)[None, :]
        tile = tl.load(matrix + n[:, None] * stride_n + k[None, :] * stride_k, mask=mask, other=0.0)
        acc += tl.sum(tile.to(tl.float32) * row[None, :], axis=1)
        done += BK
    tl.store(out + token * N + n, acc, mask=n < N)


def run(x, w, experts, repaired):
    (M, K), (E, N, _) = x.shape, w.shape
    if w.shape[2] != K or experts.shape != (M,):
        raise ValueError("expected x [M, K], w [E, N, K] and experts [M]")
    if ((experts < 0) | (experts >= E)).any():
        raise ValueError("expert id out of range")
    out = x.new_empty(M, N)
    if out.numel():
        expert_gemv[(M, triton.cdiv(N, 64))](
            x.contiguous(), w, experts.contiguous(), out, N, K, *w.stride(), repaired, 64, 64
        )
    return out


def faulty(x, w, experts):
    return run(x, w, experts, False)


def fixed(x, w, experts):
    return run(x, w, experts, True)


def reference(x, w, experts):
    return torch.einsum("mk,mnk->mn", x.double(), w[experts.long()].double()).to(x.dtype)
