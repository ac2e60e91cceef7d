"""Decode attention by online softmax. The fault: the weighted sum of values is held in the input's
dtype before it is divided, so float16 overflows although the result fits.

https://github.com/ggml-org/llama.cpp/pull/17746
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(q, k, v, repaired):
    query = wide(q) * q.size(1) ** -0.5
    top = query.new_full((q.size(0), 1), torch.finfo(query.dtype).min)
    total = torch.zeros_like(top)
    acc = query.new_zeros(q.shape, dtype=query.dtype if repaired else q.dtype)
    for keys, values in zip(k.split(256), v.split(256), strict=False):
        scores = query @ wide(keys).T
        new_top = torch.maximum(top, scores.amax(1, keepdim=True))
        decay, p = torch.exp(top - new_top), torch.exp(scores - new_top)
        total = total * decay + p.sum(1, keepdim=True)
        acc = (wide(acc) * decay + p @ wide(values)).to(acc.dtype)
        top = new_top
    return (wide(acc) / total).to(q.dtype)


def faulty(q, k, v):
    return run(q, k, v, False)


def fixed(q, k, v):
    return run(q, k, v, True)


def reference(q, k, v):
    scores = wide(q) * q.size(1) ** -0.5 @ wide(k).T
    return (torch.softmax(scores, 1) @ wide(v)).to(q.dtype)
