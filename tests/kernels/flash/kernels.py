"""Flash attention as it is commonly written, with the scale folded into a base-2 exponent."""

import torch
import triton
import triton.language as tl

LOG2E = tl.constexpr(1.44269504)


@triton.jit(do_not_specialize=["M", "N"])
def forward(q, k, v, bias, out, M, N, scale, D: tl.constexpr, BLOCK: tl.constexpr):
    rows = (tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK))[:, None]
    dims = tl.arange(0, D)[None, :]
    queries = tl.load(q + rows * D + dims, rows < M, 0)
    peak = tl.full([BLOCK], float("-inf"), tl.float32)
    total, acc = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK, D], tl.float32)
    for start in range(0, N, BLOCK):
        cols = start + tl.arange(0, BLOCK).to(tl.int64)
        keys = tl.load(k + cols[:, None] * D + dims, cols[:, None] < N, 0)
        values = tl.load(v + cols[:, None] * D + dims, cols[:, None] < N, 0)
        scores = tl.where(cols[None, :] < N, tl.dot(queries, tl.trans(keys)), float("-inf"))
        if bias is not None:
            is_there = (rows < M) & (cols[None, :] < N)
            scores += tl.load(bias + rows * N + cols[None, :], is_there, 0).to(tl.float32) / scale
        raised = tl.maximum(peak, tl.max(scores, 1) * (scale * LOG2E))
        shift = tl.where(raised == float("-inf"), 0, raised)
        weights = tl.exp2(scores * (scale * LOG2E) - shift[:, None])
        shrink = tl.exp2(peak - shift)
        total = total * shrink + tl.sum(weights, 1)
        acc = acc * shrink[:, None] + tl.dot(weights.to(values.dtype), values)
        peak = raised
    tl.store(out + rows * D + dims, acc / total[:, None], rows < M)


def attention(q, k, v, bias=None):
    out = q.new_empty(q.shape)
    packed = [None if each is None else each.contiguous() for each in (q, k, v, bias)]
    width = q.size(1)
    forward[(triton.cdiv(len(q), 64),)](*packed, out, len(q), len(k), width**-0.5, width, 64)
    return out


def reference(q, k, v, bias=None):
    scores = q.double() @ k.double().T * q.size(1) ** -0.5
    return (torch.softmax(scores if bias is None else scores + bias, 1) @ v.double()).to(q.dtype)
