"""RMS norm. The fault: a weight whose length is not the hidden size is accepted, and is cut short
or read past its end.

https://github.com/vllm-project/vllm/issues/16329
"""

import torch
import triton
import triton.language as tl


@triton.jit
def rms_norm(x, weight, out, N, eps, BLOCK: tl.constexpr):
    cols = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * N + cols
    h = tl.load(x + at, mask=cols < N, other=0).to(tl.float32)
    w = tl.load(weight + cols, mask=cols < N, other=0).to(tl.float32)
    y = h * tl.rsqrt(tl.sum(h * h, 0) / N + eps) * w
    tl.store(out + at, y.to(out.dtype.element_ty), mask=cols < N)


def run(x, weight, eps, repaired):
    if repaired and weight.shape != x.shape[-1:]:
        raise ValueError("the weight must have the hidden size")
    out, N = x.new_empty(x.shape), x.size(-1)
    if out.numel():
        block = triton.next_power_of_2(N)
        rms_norm[(x.numel() // N,)](x.contiguous(), weight.contiguous(), out, N, eps, block)
    return out


def faulty(x, weight, eps):
    return run(x, weight, eps, False)


def fixed(x, weight, eps):
    return run(x, weight, eps, True)


def reference(x, weight, eps):
    return torch.nn.functional.rms_norm(x.float(), x.shape[-1:], weight.float(), eps).to(x.dtype)
