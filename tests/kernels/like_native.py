"""Candidates that differ from PyTorch only where they may, and one that is wrong."""

import torch

aten = torch.ops.aten


def unfold_backward(grad_in, input_sizes, dim, size, step):
    return aten.unfold_backward(grad_in, input_sizes, dim, size, step)


def index_copy(self, dim, index, source):
    return aten.index_copy(self, dim, index, source)


def index_copy_backwards(self, dim, index, source):
    """Writes in the opposite order, which shows if an index ever repeats."""
    return aten.index_copy(self, dim, index.flip(0), source.flip(dim))


def index_copy_of_dense_source(self, dim, index, source):
    dense = source.as_strided(source.shape, source.new_empty(source.shape).stride())
    return aten.index_copy(self, dim, index, dense)


def mse_loss_into(self, target, reduction=1, *, out):
    """Native PyTorch grows `out` to hold every term, and then shrinks it again."""
    return out.copy_(aten.mse_loss(self, target, reduction))


def running_sum(self, *, dtype=None):
    """Rounds after every term, as atomic additions do."""
    if dtype is not None or self.numel() == 0:
        return aten.sum(self, dtype=dtype)
    terms = self.flatten().numpy()
    return torch.tensor(terms.cumsum(dtype=terms.dtype)[-1])


def variance_from_squares(self, unbiased=True):
    """Cancels badly where all values are equal."""
    values = self.flatten().numpy()
    count = values.dtype.type(values.size)
    mean = values.sum() / count
    return torch.tensor(
        ((values * values).sum() / count - mean * mean) * count / (count - unbiased)
    )


def neg_restriding_out(self, *, out):
    """As resize_ to a memory format does, packs an out that covers its memory without gaps."""
    order = sorted(range(out.dim()), key=out.stride, reverse=True)
    if out.permute(order).is_contiguous() and not out.is_set_to(self):
        out.as_strided_(out.shape, out.new_empty(out.shape).stride())
    return aten.neg.out(self, out=out)
