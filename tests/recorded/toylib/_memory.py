import ctypes

import torch


def raw(tensor, *sizes, strides=None):
    """Memory from the tensor's address on, read as packed unless strides are given."""
    sizes = sizes or tensor.shape
    strides = strides or torch.empty(sizes, device="meta").stride()
    span = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    memory = (ctypes.c_byte * (span * tensor.itemsize)).from_address(tensor.data_ptr())
    return torch.frombuffer(memory, dtype=tensor.dtype).as_strided(sizes, strides)
