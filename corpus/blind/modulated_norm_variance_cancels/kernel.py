"""Layer norm with a scale and a shift. The fault: the variance is the mean of squares less the
squared mean, which cancels when a row's mean is far larger than its spread.

https://github.com/flashinfer-ai/flashinfer/pull/3157 (review)
https://github.com/NVIDIA/trt-samples-for-hackathon-cn/issues/88
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(x, scale, shift, eps, repaired):
    h = wide(x)
    mean = h.mean(-1, keepdim=True)
    centred = h - mean
    centred = centred - centred.mean(-1, keepdim=True)  # Removes the rounding of the mean.
    if repaired:
        variance = centred.square().mean(-1, keepdim=True)
    else:
        variance = h.square().mean(-1, keepdim=True) - mean.square()
    return (centred * torch.rsqrt(variance + eps) * (1 + wide(scale)) + wide(shift)).to(x.dtype)


def faulty(x, scale, shift, eps):
    return run(x, scale, shift, eps, False)


def fixed(x, scale, shift, eps):
    return run(x, scale, shift, eps, True)


def reference(x, scale, shift, eps):
    y = torch.nn.functional.layer_norm(x.double(), x.shape[-1:], eps=eps)
    return (y * (1 + scale.double()) + shift.double()).to(x.dtype)
