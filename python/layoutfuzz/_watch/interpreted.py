"""Watches the kernels that Triton's interpreter runs."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

from layoutfuzz._standalone.watching_interpreter import ACCESSES, kernel_frame, lanes_of
from layoutfuzz._watch.trace import Launch, Trace
from layoutfuzz._worker.reply import Site


def _within_tensors(launch: Launch, addresses: Any) -> Any:
    inside = addresses != addresses
    for tensor in launch.tensors:
        inside |= (addresses >= tensor.storage) & (
            addresses < tensor.storage + tensor.storage_bytes
        )
    return inside


@contextlib.contextmanager
def watching_interpreted(trace: Trace, may_fault: bool) -> Iterator[None]:
    """With `may_fault`, an access outside every tensor is noted but not made."""
    interpreter: Any = importlib.import_module("triton.runtime.interpreter")
    builder, execute = interpreter.interpreter_builder, interpreter.GridExecutor.__call__

    def launch(executor: Any, *args: Any, **kwargs: Any) -> Any:
        named = dict(zip(executor.arg_names, args, strict=False)) | kwargs
        trace.launches.append(Launch(executor.fn.__name__, named.items()))
        try:
            return execute(executor, *args, **kwargs)
        finally:
            trace.launches[-1].read_values()

    def watched(name: str) -> Any:
        operation, (mask_at, is_store) = getattr(builder, name), ACCESSES[name]

        def access(*given: Any, **named: Any) -> Any:
            operands, frame = list(given), kernel_frame()
            pointers = operands[1 if name == "create_atomic_rmw" else 0].data.astype("int64")
            mask = lanes_of(operands[mask_at]).reshape(pointers.shape)
            site = Site(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
            trace.add(site, is_store, (pointers * mask).flatten())
            if may_fault:
                mask &= _within_tensors(trace.launches[-1], pointers)
                operands[mask_at] = interpreter.TensorHandle(mask, interpreter.tl.int1)
            return operation(*operands, **named)

        return access

    vars(builder).update({name: watched(name) for name in ACCESSES})
    interpreter.GridExecutor.__call__ = launch
    try:
        yield
    finally:
        interpreter.GridExecutor.__call__ = execute
        for name in ACCESSES:
            delattr(builder, name)
