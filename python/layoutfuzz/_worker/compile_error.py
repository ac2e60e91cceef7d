"""Finds the line of a Triton kernel that does not compile. No frame is on it, as it never ran."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import traceback
from typing import Any

from layoutfuzz._worker.error_text import site_of
from layoutfuzz._worker.reply import Site


def _kernel_with(source: str, error: BaseException) -> Any:
    """Triton drops its code generator's frames, but those that call it still hold the kernel."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        kernel = getattr(frame.f_locals.get("self"), "fn", None)
        if getattr(kernel, "src", None) == source:
            return kernel
    return None


def _site_in(function: Any, line: int) -> Site:
    """`line` counts from the `def`, below any decorators."""
    lines, start = inspect.getsourcelines(function)
    decorators = next(i for i, text in enumerate(lines) if text.lstrip().startswith("def "))
    return site_of(function.__code__, function.__globals__, start + decorators + line - 1)


def line_being_compiled(error: Any) -> Site | None:
    """Each error is in one function, and its cause is in the function which that line calls."""
    if not str(type(error).__module__).startswith("triton.compiler"):
        return None
    site = None
    # The chain ends at a builtin, or at a call that is not made by name.
    with contextlib.suppress(AttributeError, KeyError, OSError, StopIteration):
        kernel = _kernel_with(error.src, error)
        while kernel.src == error.src and not kernel.fn.__module__.startswith("triton."):
            site = _site_in(kernel.fn, error.node.lineno)
            first, *members = ast.unparse(error.node.func).split(".")
            kernel = functools.reduce(getattr, members, kernel.fn.__globals__[first])
            error = error.__cause__
    return site
