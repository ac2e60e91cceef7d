"""Chunked gated linear attention. The fault (overflow): the decay between two tokens is factored as
exp(G_i) * exp(-G_j), and exp(-G_j) is inf once the log decays of a chunk add up to less than -88.

Models https://github.com/pytorch/executorch/pull/21417
"""

import torch

CHUNK = 32


def run(q, k, v, log_decay, repaired):
    wide = torch.promote_types(q.dtype, torch.float32)
    out = v.new_empty(v.shape)
    state = q.new_zeros((q.size(1), v.size(1)), dtype=wide)
    for start in range(0, q.size(0), CHUNK):
        qc, kc, vc, g = (t[start : start + CHUNK].to(wide) for t in (q, k, v, log_decay))
        total = g.cumsum(0)
        if repaired:
            # Entry (i, j) sums g over j+1..i directly, so no exponent is positive.
            decay = g[:, None].expand(-1, len(g)).tril(-1).cumsum(0).exp()
        else:
            decay = total.exp()[:, None] * (-total).exp()[None, :]
        out[start : start + CHUNK] = (qc @ kc.T * decay).tril() @ vc + (
            qc * total.exp()[:, None]
        ) @ state
        state = state * total[-1].exp() + (kc * decay[-1][:, None]).T @ vc
    return out


def faulty(q, k, v, log_decay):
    return run(q, k, v, log_decay, False)


def fixed(q, k, v, log_decay):
    return run(q, k, v, log_decay, True)


def reference(q, k, v, log_decay):
    out = v.new_empty(v.shape)
    q, k, v, decay = q.double(), k.double(), v.double(), log_decay.double().exp()
    state = q.new_zeros(q.size(1), v.size(1))
    for t in range(q.size(0)):
        state = state * decay[t] + torch.outer(k[t], v[t])
        out[t] = q[t] @ state
    return out
