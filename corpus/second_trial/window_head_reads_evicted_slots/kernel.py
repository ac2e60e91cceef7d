"""Sliding-window decode attention over a slot table. The fault (dead elements): the first tile
starts at a tile boundary, and the values of its tokens before the window are loaded with weight 0;
their slots may hold NaN.

Models https://github.com/sgl-project/sglang/pull/32477
"""

import torch
import triton
import triton.language as tl


@triton.jit
def decode(
    q,
    k_cache,
    v_cache,
    slots,
    lengths,
    out,
    window,
    width,
    dim,
    scale,
    FIXED: tl.constexpr,
    TILE: tl.constexpr,
    DIM: tl.constexpr,
):
    b = tl.program_id(0).to(tl.int64)
    d = tl.arange(0, DIM)
    query = tl.load(q + b * dim + d, mask=d < dim, other=0).to(tl.float32) * scale
    end = tl.load(lengths + b)
    first = tl.maximum(end - window, 0)
    top = tl.full((1,), float("-inf"), tl.float32)
    total = tl.zeros((1,), tl.float32)
    acc = tl.zeros((DIM,), tl.float32)
    start = first // TILE * TILE
    while start < end:
        t = start + tl.arange(0, TILE)
        live = (t >= first) & (t < end)
        read = live if FIXED else t < end
        at = (
            tl.load(slots + b * width + t, mask=read, other=0).to(tl.int64)[:, None] * dim
            + d[None, :]
        )
        mask = read[:, None] & (d[None, :] < dim)
        k = tl.load(k_cache + at, mask=mask, other=0).to(tl.float32)
        v = tl.load(v_cache + at, mask=mask, other=0).to(tl.float32)
        scores = tl.where(live, tl.sum(k * query[None, :], 1), float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 0))
        shift = tl.where(new_top == float("-inf"), 0.0, new_top)
        p, keep = tl.exp(scores - shift), tl.exp(top - shift)
        total = total * keep + tl.sum(p, 0)
        acc = acc * keep + tl.sum(p[:, None] * v, 0)
        top = new_top
        start += TILE
    tl.store(out + b * dim + d, acc / total, mask=d < dim)


def run(q, k_cache, v_cache, slots, lengths, window, repaired):
    if q.dtype not in (torch.float16, torch.float32):
        raise ValueError("needs float16 or float32")
    if window < 1 or ((lengths < 1) | (lengths > slots.size(1))).any():
        raise ValueError(
            "the window must be positive, and each length between 1 and the table's width"
        )
    out = q.new_empty(q.shape)
    if out.numel():
        batch, dim = q.shape
        packed = (t.contiguous() for t in (q, k_cache, v_cache, slots, lengths))
        decode[(batch,)](
            *packed,
            out,
            window,
            slots.size(1),
            dim,
            dim**-0.5,
            repaired,
            32,
            triton.next_power_of_2(dim),
        )
    return out


def faulty(q, k_cache, v_cache, slots, lengths, window):
    return run(q, k_cache, v_cache, slots, lengths, window, False)


def fixed(q, k_cache, v_cache, slots, lengths, window):
    return run(q, k_cache, v_cache, slots, lengths, window, True)


def reference(q, k_cache, v_cache, slots, lengths, window):
    out = q.new_empty(q.shape)
    for b, n in enumerate(lengths.tolist()):
        live = slots[b, max(n - window, 0) : n].long()
        scores = k_cache[live].double() @ q[b].double() / q.size(1) ** 0.5
        out[b] = torch.softmax(scores, 0) @ v_cache[live].double()
    return out
