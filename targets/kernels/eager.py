"""layoutfuzz::relu_permute in eager PyTorch, which the fused kernels are timed beside."""

import torch


def relu_permute(x0, x1, axes, copy):
    y = (x0 if x1 is None else x0 + x1).contiguous().permute(axes)
    y = y.contiguous() if copy else y
    return torch.where(y > 0, y, 0)
