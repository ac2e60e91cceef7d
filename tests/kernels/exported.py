"""Faults of the kinds that the zoo lacks, for the tests of exported scripts. Any device will do."""

import ctypes
import itertools

import torch

_calls = itertools.count()


def _words_from(tensor, start, count):
    """Elements at any distance from the data pointer, with no bounds check."""
    address = tensor.data_ptr() + start * tensor.itemsize
    storage = torch._C._construct_storage_from_data_pointer(
        address, tensor.device, count * tensor.itemsize
    )
    return tensor.new_empty(0).set_(storage)


def overruns_own_output(x):
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device).copy_(x.neg())
    if x.numel() % 2:
        _words_from(out, x.numel(), 1).zero_()
    return out


def overruns_input(x):
    if x.numel() % 2 and x.is_contiguous():
        _words_from(x, -1, 1).fill_(3)
    return x.neg()


def skips_last(x):
    out = torch.empty(x.numel(), dtype=x.dtype, device=x.device)
    count = x.numel() - (x.numel() > 2)
    out[:count] = x.neg().reshape(-1)[:count]
    return out.view(x.shape)


def skips_last_after_resizing(x):
    """As PyTorch's own kernels do, it allocates without the dispatcher."""
    out = x.new_empty(0).resize_(x.numel())
    count = x.numel() - (x.numel() > 2)
    out[:count] = x.neg().reshape(-1)[:count]
    return out.view(x.shape)


def faults_past_the_end(x):
    if x.numel() % 2 and x.is_contiguous():
        if x.is_cpu:
            ctypes.string_at(x.data_ptr() + x.nbytes, 1)
        else:
            _words_from(x, x.numel(), 1).neg()
    return x.neg()


def views_blindly(x):
    return x.view(-1).neg().view(x.shape)


def flattens(x):
    return x.neg() if x.is_contiguous() else x.neg().reshape(1, -1, 1)


def sometimes_wrong(x):
    return x.neg() + (not x.is_contiguous() and hash((next(_calls), 1)) % 3 == 0)


class _ForgetsGradientStrides(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x.neg()

    @staticmethod
    def backward(_, grad):
        return grad.neg() if grad.is_contiguous() else grad.neg() + 1


def wrong_backward(x):
    return _ForgetsGradientStrides.apply(x)


def faulty_neg(x, fault):
    """One target for many faults, so that one campaign finds them all."""
    return globals()[fault](x)


def neg(x, fault):
    return x.neg()


def clone_or_sort(x, dim=None, descending=False, *, memory_format=None):
    """On a view, the clone is an alias and the sort repeats an index."""
    if dim is None:
        return x.clone() if x.is_contiguous() else x
    values, indices = torch.sort(x, dim=dim, descending=descending)
    return values, indices if x.is_contiguous() else indices * 0
