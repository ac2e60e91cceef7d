"""What liger-kernel's functions should compute, in plain PyTorch."""

import torch
import torch.nn.functional as F


def _wide(tensor):
    """The kernels compute in float32. A float64 input stays so: it yields the error bound."""
    return None if tensor is None else tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def rms_norm(x, weight, eps, offset, casting_mode, in_place):
    normed = _wide(x) * torch.rsqrt(_wide(x).square().mean(-1, keepdim=True) + eps)
    return (normed if weight is None else normed * (offset + _wide(weight))).to(x.dtype)


def swiglu(a, b):
    return (F.silu(_wide(a)) * _wide(b)).to(a.dtype)


def rope(q, k, cos, sin):
    # A model's tables repeat their first half, and the kernel reads only that.
    half = q.shape[-1] // 2
    cos, sin = _wide(cos[:, None, :, :half]), _wide(sin[:, None, :, :half])

    def rotate(x):
        left, right = _wide(x).chunk(2, -1)
        return torch.cat([left * cos - right * sin, right * cos + left * sin], -1).to(x.dtype)

    return rotate(q), rotate(k)


def cross_entropy(logits, target, weight, ignore_index, z_scale, label_smoothing, reduction):
    loss = F.cross_entropy(
        _wide(logits),
        target,
        _wide(weight),
        ignore_index=ignore_index,
        reduction=reduction,
        label_smoothing=label_smoothing,
    )
    return loss.to(logits.dtype), None, None, None
