"""Decode attention whose value heads may be narrower than its key heads. The fault: values and
outputs use the keys' column mask, so each head spills into the next and the last past the end.

https://github.com/ROCm/aiter/pull/3698
"""

import torch
import triton
import triton.language as tl


@triton.jit
def decode(
    q, k, v, out, S, H, DK, DV, scale, FIXED: tl.constexpr, KEYS: tl.constexpr, COLS: tl.constexpr
):
    head = tl.program_id(0).to(tl.int64)
    cols = tl.arange(0, COLS)
    in_key = cols < DK
    in_value = cols < DK
    if FIXED:
        in_value = cols < DV
    query = tl.load(q + head * DK + cols, mask=in_key, other=0).to(tl.float32) * scale
    top = tl.full([1], -3.4028234e38, tl.float32)
    total = tl.zeros([1], tl.float32)
    acc = tl.zeros([COLS], tl.float32)
    start = tl.full([], 0, tl.int64)
    while start < S:
        steps = start + tl.arange(0, KEYS)
        live = steps < S
        rows = (steps * H + head)[:, None]
        keys = tl.load(k + rows * DK + cols[None, :], mask=live[:, None] & in_key[None, :], other=0)
        values = tl.load(
            v + rows * DV + cols[None, :], mask=live[:, None] & in_value[None, :], other=0
        )
        scores = tl.where(live, tl.sum(keys.to(tl.float32) * query[None, :], 1), float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 0))
        decay, p = tl.exp(top - new_top), tl.exp(scores - new_top)
        total = total * decay + tl.sum(p, 0)
        acc = acc * decay + tl.sum(p[:, None] * values.to(tl.float32), 0)
        top = new_top
        start += KEYS
    tl.store(out + head * DV + cols, (acc / total).to(out.dtype.element_ty), mask=in_value)


def run(q, k, v, repaired):
    if q.shape != k.shape[1:] or k.shape[:2] != v.shape[:2]:
        raise ValueError("the shapes of q, k and v do not agree")
    (S, H, DK), DV = k.shape, v.size(2)
    out = q.new_zeros(H, DV)
    if S and out.numel():
        packed = [t.contiguous() for t in (q, k, v)]
        decode[(H,)](
            *packed, out, S, H, DK, DV, DK**-0.5, repaired, 64, triton.next_power_of_2(max(DK, DV))
        )
    return out


def faulty(q, k, v):
    return run(q, k, v, False)


def fixed(q, k, v):
    return run(q, k, v, True)


def reference(q, k, v):
    scores = torch.einsum("hd,shd->hs", q.float() * q.size(1) ** -0.5, k.float())
    return torch.einsum("hs,shd->hd", torch.softmax(scores, 1), v.float()).to(q.dtype)
