"""The sum of each token's expert outputs. The fault: the accumulator has the input's dtype, so
half precision rounds after every expert.

https://github.com/vllm-project/vllm/issues/15045
"""

import torch


def run(x, repaired):
    dtype = torch.promote_types(x.dtype, torch.float32) if repaired else x.dtype
    acc = x.new_zeros(x.size(0), x.size(2), dtype=dtype)
    for expert in x.unbind(1):
        acc += expert
    return acc.to(x.dtype)


def faulty(x):
    return run(x, False)


def fixed(x):
    return run(x, True)


def reference(x):
    return x.double().sum(1).to(x.dtype)
