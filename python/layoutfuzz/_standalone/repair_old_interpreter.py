"""Mends what Triton's interpreter got wrong before 3.6."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import triton
from triton.runtime import autotuner, interpreter


# Exported scripts carry the rest of this file.
def _in_own_width(operation: Any) -> Any:
    """NumPy widens some results, and a store of one would then write past its element."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = operation(*args, **kwargs)
        handle = getattr(result, "handle", result)
        dtype = np.dtype(interpreter._get_np_dtype(handle.dtype))
        if handle.data.itemsize > dtype.itemsize:
            handle.data = handle.data.astype(dtype)
        return result

    return call


def repair_old_interpreter() -> None:
    if tuple(map(int, triton.__version__.split(".")[:2])) >= (3, 6):
        return
    builder, reductions = interpreter.InterpreterBuilder, interpreter.ReduceOps
    for name in "binary_op", "ternary_op", "create_histogram":
        setattr(builder, name, _in_own_width(getattr(builder, name)))
    for owner in reductions, interpreter.ScanOps:
        owner.to_tensor = _in_own_width(owner.to_tensor)
    builder.get_int1_ty = lambda _: triton.language.int1
    builder.get_all_ones_value = lambda _, dtype: interpreter.TensorHandle(
        np.array([-1]).astype(interpreter._get_np_dtype(dtype)), dtype.scalar
    )
    launch = interpreter.GridExecutor.__call__

    def launch_without_options(executor: Any, *args: Any, **kwargs: Any) -> Any:
        """3.2 passes on to the kernel the compiler's options that it does not know."""
        own = {k: v for k, v in kwargs.items() if k in executor.arg_names or k == "warmup"}
        return launch(executor, *args, **own)

    interpreter.GridExecutor.__call__ = launch_without_options
    extreme, ignoring_nan = reductions.min_max, {np.max: np.nanmax, np.min: np.nanmin}

    def as_compiled(self: Any, values: Any, val_reduce_op: Any, idx_reduce_op: Any = None) -> Any:
        plain = val_reduce_op if idx_reduce_op else ignoring_nan.get(val_reduce_op, val_reduce_op)
        return extreme(self, values, plain, idx_reduce_op)

    reductions.min_max = as_compiled
    # Defining an autotuned kernel asks for a GPU's timer, which a pinned one never uses.
    autotuner.driver = SimpleNamespace(active=SimpleNamespace(get_benchmarker=lambda: None))
