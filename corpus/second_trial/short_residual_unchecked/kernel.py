"""Gemma RMSNorm of x + residual. The fault: the residual's shape is not checked, so one with fewer
rows than x, which the reference refuses, is read past its end.

Models https://github.com/vllm-project/vllm/pull/55311
"""

import torch
import triton
import triton.language as tl


@triton.jit
def add_rms_norm(x, residual, weight, out, N, eps, BLOCK: tl.constexpr):
    cols = tl.arange(0, BLOCK)
    mask = cols < N
    place = tl.program_id(0).to(tl.int64) * N + cols
    h = tl.load(x + place, mask=mask, other=0.0).to(tl.float32)
    h += tl.load(residual + place, mask=mask, other=0.0).to(tl.float32)
    scale = 1 + tl.load(weight + cols, mask=mask, other=0.0).to(tl.float32)
    tl.store(out + place, h / tl.sqrt(tl.sum(h * h, axis=0) / N + eps) * scale, mask=mask)


def run(x, residual, weight, repaired):
    M, N = x.shape
    if weight.shape != (N,) or N > 2**20:
        raise ValueError("expected weight [N], with N at most 2**20")
    if repaired and residual.shape != x.shape:
        raise ValueError("residual must have the shape of x")
    out = x.new_empty(M, N)
    if out.numel():
        add_rms_norm[(M,)](
            x.contiguous(),
            residual.contiguous(),
            weight.contiguous(),
            out,
            N,
            1e-5,
            triton.next_power_of_2(N),
        )
    return out


def faulty(x, residual, weight):
    return run(x, residual, weight, False)


def fixed(x, residual, weight):
    return run(x, residual, weight, True)


def reference(x, residual, weight):
    if residual.shape != x.shape:
        raise ValueError("residual must have the shape of x")
    h = x.float() + residual.float()
    return (h * torch.rsqrt(h.square().mean(-1, keepdim=True) + 1e-5) * (1 + weight.float())).to(
        x.dtype
    )
