"""Soft-capping of scores.

The fault: tanh is a ratio of exponentials, which is inf / inf for large scores.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def softcap(x, out, cap, n, FIXED: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    z = tl.load(x + i, mask=i < n, other=0).to(tl.float32) / cap
    if FIXED:
        small = tl.exp(-2 * tl.abs(z))
        tanh = tl.where(z < 0, -1.0, 1.0) * (1 - small) / (1 + small)
    else:
        up, down = tl.exp(z), tl.exp(-z)
        tanh = (up - down) / (up + down)
    tl.store(out + i, cap * tanh, mask=i < n)


def run(scores, cap, repaired):
    out = scores.new_empty(scores.shape)
    if out.numel():
        softcap[(triton.cdiv(out.numel(), 1024),)](
            scores.contiguous(), out, cap, out.numel(), repaired, 1024
        )
    return out


def faulty(scores, cap):
    return run(scores, cap, False)


def fixed(scores, cap):
    return run(scores, cap, True)


def reference(scores, cap):
    return cap * torch.tanh(scores / cap)
