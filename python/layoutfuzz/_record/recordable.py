"""What a case can hold as it is."""

from __future__ import annotations

from typing import Any

import torch

from layoutfuzz._tensors import dtype_name

MAX_TENSORS = 56  # A case holds 64, and a backward pass adds gradients.
MAX_ITEMS = 1024
_DTYPES = {
    *("float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"),
    *("int64", "int32", "int16", "int8", "uint8", "bool", "complex128", "complex64", "complex32"),
}


class UnrecordableError(Exception):
    """Its text is the reason, as in "x is sparse"."""


def is_number(value: Any) -> bool:
    return (
        value is None
        or type(value) in (bool, float)
        or (type(value) is int and abs(value) < 1 << 63)
    )


def is_named_constant(value: Any) -> bool:
    return isinstance(value, (torch.dtype, torch.memory_format))


def check_tensor(name: str, tensor: torch.Tensor) -> None:
    is_wrapped = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    if is_wrapped or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise UnrecordableError(f"{name} is a {type(tensor).__name__} that stands for another")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta or tensor.dim() > 16:
        raise UnrecordableError(f"{name} is not an ordinary strided tensor")
    if dtype_name(tensor.dtype) not in _DTYPES:
        raise UnrecordableError(f"{name} has the dtype {dtype_name(tensor.dtype)}")
