"""Batch norm as a custom operator that also returns its statistics. The fault: the fake kernel
gives them the input's dtype, and the real one gives them the weight's, float32.

https://github.com/pytorch/pytorch/pull/179306
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def reference(x, weight, bias):
    variance, mean = torch.var_mean(wide(x), (0, 2), correction=0)
    rstd = torch.rsqrt(variance + 1e-5)
    out = (wide(x) - mean[:, None]) * rstd[:, None] * weight[:, None] + bias[:, None]
    return out.to(x.dtype), mean.to(weight.dtype), rstd.to(weight.dtype)


def run(x, weight, bias):
    return tuple(t.new_empty(t.shape).copy_(t) for t in reference(x.contiguous(), weight, bias))


@torch.library.custom_op("blind::batch_norm_stats_faulty", mutates_args=())
def faulty(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    return run(x, weight, bias)


@torch.library.custom_op("blind::batch_norm_stats_fixed", mutates_args=())
def fixed(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    return run(x, weight, bias)


def promise(x, like):
    return x.new_empty(x.shape), like.new_empty(x.size(1)), like.new_empty(x.size(1))


faulty.register_fake(lambda x, weight, bias: promise(x, x))
fixed.register_fake(lambda x, weight, bias: promise(x, weight))
