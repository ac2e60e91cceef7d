"""Running sums of time steps inside each chunk of a sequence. The fault: a chunk's start, chunk *
size * stride, is formed in 32 bits, and wraps when dt is a slice of a wide projection.

https://github.com/state-spaces/mamba/pull/987
"""

import torch
import triton
import triton.language as tl


@triton.jit
def chunk_sums(
    dt,
    out,
    L,
    H,
    step_stride,
    head_stride,
    FIXED: tl.constexpr,
    CHUNK: tl.constexpr,
    HEADS: tl.constexpr,
):
    chunk = tl.program_id(0)
    first = chunk.to(tl.int64) * CHUNK
    if FIXED:
        dt += first * step_stride
    else:
        dt += chunk * CHUNK * step_stride
    steps = tl.arange(0, CHUNK).to(tl.int64)[:, None]
    heads = (tl.program_id(1).to(tl.int64) * HEADS + tl.arange(0, HEADS))[None, :]
    live = (first + steps < L) & (heads < H)
    x = tl.load(dt + steps * step_stride + heads * head_stride, mask=live, other=0)
    tl.store(out + (first + steps) * H + heads, tl.cumsum(x.to(tl.float32), 0), mask=live)


def run(dt, chunk_size, repaired):
    L, H = dt.shape
    out = dt.new_empty(L, H, dtype=torch.float32)
    if out.numel():
        grid = triton.cdiv(L, chunk_size), triton.cdiv(H, 32)
        chunk_sums[grid](dt, out, L, H, *dt.stride(), repaired, chunk_size, 32)
    return out


def faulty(dt, chunk_size):
    return run(dt, chunk_size, False)


def fixed(dt, chunk_size):
    return run(dt, chunk_size, True)


def reference(dt, chunk_size):
    return torch.cat([part.cumsum(0) for part in dt.float().split(chunk_size)])
