"""Kernels of a serving library whose faults have a cause other than strides or one size."""

import itertools

import torch


def spans(offsets):
    return itertools.pairwise(offsets.tolist())


def segment_sum(x, cu):
    return torch.stack([x[a:b].sum(0) for a, b in spans(cu)])


def segment_sum_skips_empty(x, cu):
    out = torch.empty(len(cu) - 1, x.size(1), dtype=x.dtype)
    for i, (a, b) in enumerate(spans(cu)):
        if b > a:
            out[i] = x[a:b].sum(0)
    return out


def segment_sum_ignores_strides(x, cu):
    return segment_sum(x, cu.as_strided(cu.shape, (1,)).clamp(0, len(x)))


def gather(table, ids):
    return table[ids.clamp(min=0)] * (ids >= 0)[:, None]


def gather_wraps(table, ids):
    return table[ids]


def activate(x, kind, negate):
    y = {"relu": torch.relu, "tanh": torch.tanh, "sigmoid": torch.sigmoid}[kind](x)
    return -y if negate else y


def activate_forgets_tanh(x, kind, negate):
    return activate(x, "sigmoid" if kind == "tanh" else kind, negate)


def activate_never_negates(x, kind, negate):
    return activate(x, kind, False)


def scores(q, k):
    return (q[:, None] * k.repeat_interleave(len(q) // len(k), 0)).sum(-1)


def scores_tiles_heads(q, k):
    return (q[:, None] * k.repeat(len(q) // len(k), 1, 1)).sum(-1)


def double(x):
    return 2 * x


def triple(x):
    return 3 * x


def step(state, x):
    state.add_(x)
    return 2 * x, state


def step_returns_nothing_more(state, x):
    return step(state, x)[0]


def step_returns_a_copy(state, x):
    return step(state, x)[0], state.clone()


def step_out_of_place(state, x):
    return 2 * x, state + x


def step_in_packed_copy(state, x):
    return step(state.contiguous(), x)


def step_with_wrong_output(state, x):
    return 3 * x, state.add_(x).clone()
