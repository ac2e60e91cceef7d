"""A batched transpose whose tiles are swizzled 2 x 2 when there are several both ways. The fault:
the kernel pads each matrix's tile grid to the swizzle and the host does not, so the last tiles are
never launched.

Models https://github.com/NVIDIA/cutlass/issues/3497
"""

import torch
import triton
import triton.language as tl


@triton.jit
def transpose(x, out, M, N, BLOCK: tl.constexpr, SWIZZLE: tl.constexpr):
    pid = tl.program_id(0).to(tl.int64)
    patches_m, patches_n = tl.cdiv(M, BLOCK * SWIZZLE), tl.cdiv(N, BLOCK * SWIZZLE)
    patch, inner = pid // (SWIZZLE * SWIZZLE), pid % (SWIZZLE * SWIZZLE)
    base = patch // patches_n // patches_m * M * N
    m = (patch // patches_n % patches_m * SWIZZLE + inner % SWIZZLE) * BLOCK + tl.arange(0, BLOCK)
    n = (patch % patches_n * SWIZZLE + inner // SWIZZLE) * BLOCK + tl.arange(0, BLOCK)
    mask = (m < M)[:, None] & (n < N)[None, :]
    tile = tl.load(x + base + m[:, None] * N + n[None, :], mask=mask)
    tl.store(out + base + n[None, :] * M + m[:, None], tile, mask=mask)


def run(x, repaired):
    B, M, N = x.shape
    out = x.new_empty(B, N, M)
    if out.numel():
        tiles = [triton.cdiv(M, 64), triton.cdiv(N, 64)]
        swizzle = 2 if min(tiles) >= 2 else 1
        if repaired:
            tiles = [triton.cdiv(t, swizzle) * swizzle for t in tiles]
        transpose[(B * tiles[0] * tiles[1],)](x.contiguous(), out, M, N, 64, swizzle)
    return out


def faulty(x):
    return run(x, False)


def fixed(x):
    return run(x, True)


def reference(x):
    return x.transpose(1, 2).clone(memory_format=torch.contiguous_format)
