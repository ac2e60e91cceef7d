"""Decode attention over splits of 128 keys, merged by their log-sum-exps. The fault: one lane
computes each split's weight, so splits past the 32nd are weighted by unwritten scratch.

https://github.com/flashinfer-ai/flashinfer/pull/4573 (review)
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(q, k, v, repaired):
    query = wide(q) * q.size(1) ** -0.5
    parts, tops, totals = [], [], []
    for keys, values in zip(k.split(128), v.split(128), strict=False):
        scores = query @ wide(keys).T
        top = scores.amax(1, keepdim=True).clamp(min=torch.finfo(scores.dtype).min)
        p = torch.exp(scores - top)
        total = p.sum(1, keepdim=True)
        parts.append(p / total.clamp(min=1) @ wide(values))
        tops.append(top)
        totals.append(total)
    parts, tops, totals = torch.stack(parts), torch.stack(tops), torch.stack(totals)
    lanes = slice(None if repaired else 32)
    weights = torch.empty_like(tops)
    weights[lanes] = torch.softmax(tops[lanes] - tops[lanes].amax(0) + totals[lanes].log(), 0)
    return (weights * parts).sum(0).to(q.dtype)


def faulty(q, k, v):
    return run(q, k, v, False)


def fixed(q, k, v):
    return run(q, k, v, True)


def reference(q, k, v):
    scores = wide(q) * q.size(1) ** -0.5 @ wide(k).T
    return (torch.softmax(scores, 1) @ wide(v)).to(q.dtype)
