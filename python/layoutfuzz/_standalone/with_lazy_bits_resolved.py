"""Calls a kernel with the tensors that the dispatcher would hand it."""

from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._standalone.resolve_lazy_bits import resolve_lazy_bits


# Exported scripts carry the rest of this file.
def with_lazy_bits_resolved(function: Callable[..., Any], op: str) -> Callable[..., Any]:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    passes = has_kernel(op, "Conjugate"), has_kernel(op, "Negative")

    def call(*args: Any, **kwargs: Any) -> Any:
        kwargs = {name: resolve_lazy_bits(value, *passes) for name, value in kwargs.items()}
        return function(*resolve_lazy_bits(list(args), *passes), **kwargs)

    return call
