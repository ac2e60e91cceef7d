"""Tells a kernel's deliberate refusal from an accident."""

from __future__ import annotations

import contextlib
import dis
import enum
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, TracebackType
from typing import Any

import torch

_FRAMEWORKS = ("torch", "triton", "numpy", "layoutfuzz")
_COMPILED_CHECKS: dict[tuple[CodeType, int], bool] = {}


class Ending(enum.IntEnum):
    """As Ending::How in oracles/verdict/observation.h."""

    RETURNED = 0
    NOT_EXERCISED = 1
    DECLINED = 2
    CANNOT_RUN = 3
    RAISED = 4


class InterpreterLimitError(Exception):
    """Triton's interpreter would not run this launch as a GPU does."""


class SpecMismatchError(Exception):
    """The spec does not describe what the kernel returns."""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _innermost(error: BaseException) -> TracebackType | None:
    entry = error.__traceback__
    while entry is not None and entry.tb_next is not None:
        entry = entry.tb_next
    return entry


def _package(frame: FrameType) -> str:
    name = str(frame.f_globals.get("__name__", "")).partition(".")[0]
    return "stdlib" if name in sys.stdlib_module_names else name


def _is_own_raise(error: BaseException) -> bool:
    entry = _innermost(error)
    if entry is None:
        return False
    frame = entry.tb_frame
    if frame.f_code.co_name in ("_check_with", "_assert", "_new_static_assert"):
        return True  # torch._check, torch._assert and tl.static_assert raise for their caller.
    is_raise = dis.opname[frame.f_code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and _package(frame) not in (*_FRAMEWORKS, "stdlib")


def _is_own_compiled_check(error: BaseException, call_again: Callable[[], Any]) -> bool:
    """Whether a RuntimeError is a TORCH_CHECK in the target's extension rather than in PyTorch."""
    entry = _innermost(error)
    if entry is None or type(error) not in (RuntimeError, ValueError) or "CUDA error" in str(error):
        return False
    frame = entry.tb_frame
    if frame.f_globals.get("__name__") == "torch._ops":
        operator = frame.f_locals.get("self")
        name = getattr(operator, "_qualified_op_name", None) or getattr(operator, "_name", "aten::")
        return not name.startswith("aten::") and "view size is not" not in str(error)
    if _package(frame) in _FRAMEWORKS:
        return False
    place = (frame.f_code, entry.tb_lasti)
    if place not in _COMPILED_CHECKS:
        # Only a profile hook sees which compiled function raised.
        raisers: list[Any] = []
        sys.setprofile(
            lambda _, event, arg: raisers.append(arg) if event == "c_exception" else None
        )
        with contextlib.suppress(Exception):
            call_again()
        sys.setprofile(None)
        module = getattr(raisers[-1], "__module__", None) if raisers else None
        package = (module or "torch").partition(".")[0]
        _COMPILED_CHECKS[place] = package not in (*_FRAMEWORKS, *sys.stdlib_module_names)
    return _COMPILED_CHECKS[place] and "view size is not" not in str(error)


def _describe(error: BaseException) -> str:
    lines = [line for line in str(error).splitlines() if line.strip()]
    # Triton's compiler quotes the kernel first and gives the cause last.
    is_quoting = type(error).__module__.startswith("triton.compiler")
    return f"{type(error).__name__}: {(lines[-1] if is_quoting else lines[0]) if lines else ''}"


def classify(error: BaseException, call_again: Callable[[], Any]) -> tuple[Ending, str]:
    causes = list(_causes(error))
    root, names = causes[-1], {type(cause).__name__ for cause in causes}
    in_triton = "InterpreterError" in names or "CompilationError" in names
    entry = _innermost(root)
    if isinstance(root, (InterpreterLimitError, SpecMismatchError)):
        return Ending.CANNOT_RUN, str(root)
    if "OutOfResources" in names or isinstance(error, torch.OutOfMemoryError):
        return Ending.CANNOT_RUN, _describe(error)  # An autotuner would pass over this launch too.
    if isinstance(root, KeyError) and "complex" in str(root) and entry is not None:
        return Ending.DECLINED, "Triton has no complex types"
    if (
        isinstance(error, NotImplementedError)
        or "CompileTimeAssertionFailure" in names
        or _is_own_raise(root if in_triton else error)
    ):
        return Ending.DECLINED, _describe(root if in_triton else error)
    if "InterpreterError" in names:
        return Ending.CANNOT_RUN, f"Triton's interpreter stopped at {_describe(root)}"
    if _is_own_compiled_check(error, call_again):
        return Ending.DECLINED, _describe(error)
    return Ending.RAISED, _describe(root if in_triton else error)


def user_traceback(error: BaseException) -> str:
    """The last frames that are not ours, with paths cut to what identifies the file."""
    ours = os.path.dirname(__file__)
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    return "".join(
        f"{frame.filename.rpartition('site-packages/')[2]}:{frame.lineno} in {frame.name}: "
        f"{frame.line}\n"
        for frame in frames[-8:]
    )
