"""The value gradient of packed attention.

The fault: a sequence without queries leaves its rows of dv unwritten.
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def segment(q, k, grad):
    return torch.softmax(wide(q) @ wide(k).T / q.size(1) ** 0.5, -1).T @ wide(grad)


def run(q, k, grad, cu_q, cu_k, repaired):
    dv = torch.empty(k.shape, dtype=k.dtype)
    qs, ks = cu_q.tolist(), cu_k.tolist()
    for q0, q1, k0, k1 in zip(qs, qs[1:], ks, ks[1:], strict=False):
        if q1 > q0:
            dv[k0:k1] = segment(q[q0:q1], k[k0:k1], grad[q0:q1])
        elif repaired:
            dv[k0:k1] = 0
    return dv


def faulty(q, k, grad, cu_q, cu_k):
    return run(q, k, grad, cu_q, cu_k, False)


def fixed(q, k, grad, cu_q, cu_k):
    return run(q, k, grad, cu_q, cu_k, True)


def reference(q, k, grad, cu_q, cu_k):
    qs, ks = cu_q.tolist(), cu_k.tolist()
    parts = [
        segment(q[a:b], k[c:d], grad[a:b])
        for a, b, c, d in zip(qs, qs[1:], ks, ks[1:], strict=False)
    ]
    return torch.cat(parts).to(k.dtype)
