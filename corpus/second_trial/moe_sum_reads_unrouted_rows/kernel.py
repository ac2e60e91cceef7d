"""The weighted sum of expert outputs. The fault (dead elements): a slot with expert id -1 was never
written, but its row is still read. The report adds such rows outright; here they get weight 0, so
only NaN and inf leak.

Models https://github.com/vllm-project/vllm/pull/52380
"""

import torch
import triton
import triton.language as tl


@triton.jit
def combine(
    rows,
    weights,
    ids,
    out,
    topk,
    hidden,
    FIXED: tl.constexpr,
    SLOTS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    token = tl.program_id(0).to(tl.int64)
    h = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    s = tl.arange(0, SLOTS)
    slot = token * topk + s
    routed = tl.load(ids + slot, mask=s < topk, other=-1) >= 0
    w = tl.load(weights + slot, mask=routed, other=0).to(tl.float32)
    read = routed if FIXED else s < topk
    x = tl.load(
        rows + slot[:, None] * hidden + h[None, :],
        mask=read[:, None] & (h[None, :] < hidden),
        other=0,
    )
    tl.store(out + token * hidden + h, tl.sum(x.to(tl.float32) * w[:, None], 0), mask=h < hidden)


def run(expert_out, weights, expert_ids, repaired):
    tokens, topk, hidden = expert_out.shape
    if expert_out.dtype not in (torch.float16, torch.float32):
        raise ValueError("needs float16 or float32")
    assert weights.shape == expert_ids.shape == (tokens, topk)
    out = expert_out.new_zeros(tokens, hidden)
    if expert_out.numel():
        packed = (t.contiguous() for t in (expert_out, weights, expert_ids))
        combine[(tokens, triton.cdiv(hidden, 256))](
            *packed, out, topk, hidden, repaired, triton.next_power_of_2(topk), 256
        )
    return out


def faulty(expert_out, weights, expert_ids):
    return run(expert_out, weights, expert_ids, False)


def fixed(expert_out, weights, expert_ids):
    return run(expert_out, weights, expert_ids, True)


def reference(expert_out, weights, expert_ids):
    token, slot = (expert_ids >= 0).nonzero(as_tuple=True)
    terms = expert_out[token, slot].double() * weights[token, slot].double()[:, None]
    return (
        terms.new_zeros(expert_out.size(0), expert_out.size(2))
        .index_add_(0, token, terms)
        .to(expert_out.dtype)
    )
