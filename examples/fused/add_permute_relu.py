"""One Triton kernel for a three-operator program.

python examples/fused/add_permute_relu.py [DEVICE]
"""

import sys

import torch
import triton
import triton.language as tl

import layoutfuzz


@triton.jit
def kernel(a, a_row, a_col, b, b_row, b_col, out, rows, count, BLOCK: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    row, col = at % rows, at // rows
    left = tl.load(a + row * a_row + col * a_col, at < count).to(tl.float32)
    right = tl.load(b + row * b_row + col * b_col, at < count).to(tl.float32)
    tl.store(out + at, tl.where(left + right < 0, 0, left + right), at < count)


def fused(a, b):
    rows, cols = a.shape
    out = a.new_empty(cols, rows)
    grid = (triton.cdiv(a.numel(), 128),)
    # The bug: having the same shape, b is taken to have the same strides.
    kernel[grid](a, *a.stride(), b, *a.stride(), out, rows, a.numel(), BLOCK=128)
    return out


def program(a, b):
    return torch.relu((a + b).permute(1, 0))


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    shapes = {"a": "[size(1), size(1)]", "b": "a"}
    print(layoutfuzz.fuzz(fused, shapes, reference=program, device=device, fail_fast=True).text)
