"""Paged decode attention.

The fault: slots past a sequence's end get weight 0 but are still multiplied in, and 0 * NaN is
NaN.
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(q, k_cache, v_cache, table, lengths, repaired):
    out = torch.empty(q.shape, dtype=q.dtype)
    for b, n in enumerate(lengths.tolist()):
        pages = table[b, : -(-n // k_cache.size(1))].long()
        k, v = (wide(c[pages]).flatten(0, 1) for c in (k_cache, v_cache))
        live = torch.arange(k.size(0)) < n
        scores = torch.where(live, k @ wide(q[b]) / q.size(1) ** 0.5, -torch.inf)
        if repaired:
            v = torch.where(live[:, None], v, 0)
        out[b] = torch.softmax(scores, 0) @ v
    return out


def faulty(q, k_cache, v_cache, table, lengths):
    return run(q, k_cache, v_cache, table, lengths, False)


def fixed(q, k_cache, v_cache, table, lengths):
    return run(q, k_cache, v_cache, table, lengths, True)


def reference(q, k_cache, v_cache, table, lengths):
    rows = []
    for b, n in enumerate(lengths.tolist()):
        k, v = (wide(c[table[b].long()]).flatten(0, 1)[:n] for c in (k_cache, v_cache))
        rows.append(torch.softmax(k @ wide(q[b]) / q.size(1) ** 0.5, 0) @ v)
    return torch.stack(rows).to(q.dtype)
