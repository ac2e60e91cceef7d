"""libdevice for Triton's interpreter, which has none. A function missing here stops the launch."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.language.extra import libdevice as generic
from triton.language.extra.cuda import libdevice as cuda
from triton.runtime.interpreter import TensorHandle

from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError

# Exported scripts carry the rest of this file.
_AS_IN_NUMPY = (
    "ceil copysign cos cosh exp exp2 expm1 floor fmod hypot isinf isnan log log10 log1p log2 rint "
    "sin sinh sqrt tan tanh trunc"
)
_RENAMED = (
    "acos:arccos acosh:arccosh asin:arcsin asinh:arcsinh atan:arctan atan2:arctan2 atanh:arctanh "
    "div_rn:divide finitef:isfinite isfinited:isfinite nearbyint:rint pow:power"
)
_AS_IN_TORCH = "erf erfc erfinv lgamma rsqrt"


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*operands: Any) -> Any:
        first = next(operand for operand in operands if isinstance(operand, tl.tensor))
        # libdevice has no overloads for other types, so the compiler would refuse them.
        if first.dtype not in (tl.float32, tl.float64):
            raise InterpreterLimitError(f"libdevice takes no {first.dtype}")
        arrays = [
            x.handle.data if isinstance(x, tl.tensor) else getattr(x, "value", x) for x in operands
        ]
        result = np.asarray(function(*arrays))
        dtype = tl.int1 if result.dtype == np.bool_ else first.dtype
        data = result if result.dtype == np.bool_ else result.astype(first.handle.data.dtype)
        is_block = any(isinstance(x, tl.tensor) and x.type.is_block() for x in operands)
        block = tl.block_type(dtype, list(data.shape)) if is_block else dtype
        return tl.tensor(TensorHandle(data, dtype), block)

    return call


def _through_torch(name: str) -> Callable[..., Any]:
    return lambda array: getattr(torch, name)(torch.from_numpy(array.copy())).numpy()


def _missing(name: str) -> Callable[..., Any]:
    def refuse(*_: Any) -> Any:
        raise InterpreterLimitError(f"Triton's interpreter lacks libdevice.{name}")

    return refuse


def provide_libdevice() -> None:
    known = {name: getattr(np, name) for name in _AS_IN_NUMPY.split()}
    known |= {pair.split(":")[0]: getattr(np, pair.split(":")[1]) for pair in _RENAMED.split()}
    known |= {name: _through_torch(name) for name in _AS_IN_TORCH.split()}
    for module in (generic, cuda):
        for name, _ in inspect.getmembers(module, inspect.isfunction):
            setattr(module, name, _interpreted(known[name]) if name in known else _missing(name))
