"""Max unpooling along one dim. The fault: an index past the output's length is accepted, and its
value lands in the next channel or is lost.

https://github.com/pytorch/pytorch/issues/163035
"""

import torch


def run(x, indices, length, repaired):
    if indices.shape != x.shape:
        raise ValueError("the indices must have the shape of the input")
    if repaired and ((indices < 0) | (indices >= length)).any():
        raise ValueError("an index lies outside the output")
    out = x.new_zeros(x.size(0), length)
    at = indices + length * torch.arange(x.size(0), device=x.device)[:, None]
    kept = (at >= 0) & (at < out.numel())  # Stands for writes that miss the buffer.
    out.view(-1)[at[kept]] = x[kept]
    return out


def faulty(x, indices, length):
    return run(x, indices, length, False)


def fixed(x, indices, length):
    return run(x, indices, length, True)


def reference(x, indices, length):
    return torch.ops.aten.max_unpool2d(x[..., None], indices[..., None], [length, 1])[..., 0]
