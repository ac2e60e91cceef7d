"""Mean pooling of packed sequences. The fault (precision): tokens are added one by one into a sum
of the input's half type, which stalls on a long sequence: 4096 float16 ones have a mean of 0.5.

Models https://github.com/huggingface/candle/pull/3718
"""

import itertools

import torch


def run(hidden, cu_seqlens, repaired):
    lengths = cu_seqlens.long().diff()
    wide = torch.promote_types(hidden.dtype, torch.float32)
    sums = hidden.new_zeros(
        (len(lengths), hidden.size(1)), dtype=wide if repaired else hidden.dtype
    )
    bounds = cu_seqlens.tolist()
    for total, start, end in zip(sums, bounds, bounds[1:], strict=False):
        if repaired:
            total += hidden[start:end].sum(0, dtype=wide)
        else:
            for token in hidden[start:end]:
                total += token
    return (sums.to(wide) / lengths.clamp(min=1)[:, None]).to(hidden.dtype)


def faulty(hidden, cu_seqlens):
    return run(hidden, cu_seqlens, False)


def fixed(hidden, cu_seqlens):
    return run(hidden, cu_seqlens, True)


def reference(hidden, cu_seqlens):
    bounds = cu_seqlens.tolist()
    out = hidden.new_zeros(len(bounds) - 1, hidden.size(1))
    for i, (start, end) in enumerate(itertools.pairwise(bounds)):
        if end > start:
            out[i] = hidden[start:end].double().mean(0)
    return out
