"""Layer norm. The fault: the variance is E[x^2] - E[x]^2, which cancels when a row's mean is large
beside its spread.

https://github.com/ml-explore/mlx/issues/2238
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(x, weight, bias, eps, repaired):
    rows = wide(x)
    mean = rows.mean(-1, keepdim=True)
    centred = rows - mean
    centred = centred - centred.mean(-1, keepdim=True)  # Removes the rounding of the mean.
    if repaired:
        variance = centred.square().mean(-1, keepdim=True)
    else:
        variance = rows.square().mean(-1, keepdim=True) - mean.square()
    return (centred * torch.rsqrt(variance + eps) * wide(weight) + wide(bias)).to(x.dtype)


def faulty(x, weight, bias, eps):
    return run(x, weight, bias, eps, False)


def fixed(x, weight, bias, eps):
    return run(x, weight, bias, eps, True)


def reference(x, weight, bias, eps):
    out = torch.nn.functional.layer_norm(wide(x), x.shape[-1:], wide(weight), wide(bias), eps)
    return out.to(x.dtype)
