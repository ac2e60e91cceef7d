"""A cumulative sum along one dim of a packed tensor. The fault: the dim's stride is taken for the
number of elements behind it, but a dim of size one may have any stride, and then output stays
unwritten.

https://github.com/ml-explore/mlx/pull/4139
"""

import math

import torch
import triton
import triton.language as tl


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def accumulator(t):
    return tl.float64 if t.dtype == torch.float64 else tl.float32


@triton.jit
def scan(x, out, length, inner, tiles, ACC: tl.constexpr, STEPS: tl.constexpr, LANES: tl.constexpr):
    program = tl.program_id(0).to(tl.int64)
    lanes = program % tiles * LANES + tl.arange(0, LANES)[None, :]
    base = program // tiles * length * inner
    carry = tl.zeros((1, LANES), ACC)
    start = program * 0
    while start < length:
        steps = start + tl.arange(0, STEPS)[:, None]
        at = base + steps * inner + lanes
        inside = (steps < length) & (lanes < inner)
        terms = tl.load(x + at, mask=inside, other=0).to(ACC)
        tl.store(out + at, carry + tl.cumsum(terms, 0), mask=inside)
        carry += tl.sum(terms, 0)[None, :]
        start += STEPS


def run(x, dim, repaired):
    x = x.contiguous()
    length = x.size(dim)
    out = x.new_empty(x.shape)
    if not out.numel():
        return out
    inner = math.prod(x.shape[dim:][1:]) if repaired else max(x.stride(dim), 1)
    outer, tiles = x.numel() // length // inner, triton.cdiv(inner, 32)
    if outer:
        scan[(outer * tiles,)](x, out, length, inner, tiles, accumulator(x), 64, 32)
    return out


def faulty(x, dim):
    return run(x, dim, False)


def fixed(x, dim):
    return run(x, dim, True)


def reference(x, dim):
    return wide(x).cumsum(dim).to(x.dtype)
