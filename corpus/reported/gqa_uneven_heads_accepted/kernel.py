"""Grouped-query decode.

The fault: head counts that do not divide are accepted, and the last heads stay unwritten.
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def attend(q, k, v):
    return torch.softmax(wide(q) @ wide(k).T / q.size(-1) ** 0.5, -1) @ wide(v)


def run(q, k, v, repaired):
    if repaired and q.size(0) % k.size(0):
        raise ValueError("the query heads must be a multiple of the key heads")
    group = q.size(0) // k.size(0)
    out = torch.empty(q.shape, dtype=q.dtype)
    for kv in range(k.size(0)):
        heads = slice(kv * group, (kv + 1) * group)
        out[heads] = attend(q[heads], k[kv], v[kv])
    return out


def faulty(q, k, v):
    return run(q, k, v, False)


def fixed(q, k, v):
    return run(q, k, v, True)


def reference(q, k, v):
    k, v = (wide(t).repeat_interleave(q.size(0) // t.size(0), 0) for t in (k, v))
    return torch.nn.functional.scaled_dot_product_attention(wide(q)[:, None], k, v)[:, 0].to(
        q.dtype
    )
