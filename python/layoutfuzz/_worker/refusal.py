"""Classifies a kernel's exception by type and place. oracles/verdict/refusal.h reads its text."""

from __future__ import annotations

import contextlib
import dis
import importlib
import itertools
import sys
import traceback
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

import torch

from layoutfuzz._loading import CPP_STACK
from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError
from layoutfuzz._worker.compile_error import line_being_compiled
from layoutfuzz._worker.error_text import describe, place_of, site_of, text_of, user_traceback
from layoutfuzz._worker.reply import Ending, Form, Reply, Site

_FRAMEWORKS = ("torch", "triton", "numpy", "layoutfuzz")
_CALLERS = ("layoutfuzz._worker.caller", "layoutfuzz._standalone.bound")
_OPERATOR_CALLERS = ("torch._ops", "layoutfuzz._standalone.beside_fake_kernels")
_REFUSAL_TYPES = (AssertionError, ValueError, TypeError, IndexError, KeyError)
_MAX_CAUSES = 16  # A chain of causes may be cyclic.
# By call site, because finding out costs a second call of the kernel.
_COMPILED_CHECKS: dict[tuple[CodeType, int], bool] = {}


class SpecMismatchError(Exception):
    """The kernel cannot be tested as it is described."""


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
    is_raise = dis.opname[frame.f_code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and _package(frame) not in (*_FRAMEWORKS, "stdlib")


def _is_framework_check(error: BaseException) -> bool:
    """torch._check, torch._assert, tl.static_assert and TensorDescriptor check for their caller."""
    entry = _innermost(error)
    if entry is None:
        return False
    frame = entry.tb_frame
    is_descriptor = type(frame.f_locals.get("self")).__name__ == "TensorDescriptor"
    if is_descriptor and _package(frame) == "triton":
        return isinstance(error, AssertionError)
    return frame.f_code.co_name in ("_check_with", "_assert", "_new_static_assert")


def _is_own_compiled_check(error: BaseException, call_again: Callable[[], Any]) -> bool:
    """Whether the error is a TORCH_CHECK in the target's extension rather than in PyTorch."""
    entry = _innermost(error)
    is_check = type(error) in (RuntimeError, ValueError) or CPP_STACK in text_of(error)
    if entry is None or not is_check:
        return False
    frame = entry.tb_frame
    if frame.f_globals.get("__name__") in _OPERATOR_CALLERS:
        operator = frame.f_locals.get("self", frame.f_locals.get("op"))
        name = getattr(operator, "_qualified_op_name", None) or getattr(operator, "_name", "aten::")
        return not name.startswith("aten::")
    is_called_directly = frame.f_globals.get("__name__") in _CALLERS
    if _package(frame) in _FRAMEWORKS and not is_called_directly:
        return False
    place = (frame.f_code, entry.tb_lasti)
    if place not in _COMPILED_CHECKS or is_called_directly:
        # Only a profile hook sees which compiled function raised.
        raisers: list[Any] = []
        sys.setprofile(
            lambda _, event, arg: raisers.append(arg) if event == "c_exception" else None
        )
        with contextlib.suppress(BaseException):
            call_again()
        sys.setprofile(None)
        module = getattr(raisers[-1], "__module__", None) if raisers else None
        package = (module or "torch").partition(".")[0]
        _COMPILED_CHECKS[place] = package not in (*_FRAMEWORKS, *sys.stdlib_module_names)
    return _COMPILED_CHECKS[place]


def _own_frame_of(causes: list[BaseException]) -> Site | None:
    """The innermost line of the user's own code."""
    for error in causes:
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if _package(frame) not in (*_FRAMEWORKS, "stdlib"):
                return site_of(frame.f_code, frame.f_globals, line)
    return None


def _form_of(error: BaseException, call_again: Callable[[], Any]) -> Form:
    if isinstance(error, NotImplementedError) or _is_framework_check(error):
        return Form.REFUSAL
    if _is_own_raise(error):
        return Form.REFUSAL if isinstance(error, _REFUSAL_TYPES) else Form.OWN_RAISE
    if _is_own_compiled_check(error, call_again):
        return Form.REFUSAL if isinstance(error, _REFUSAL_TYPES) else Form.COMPILED_CHECK
    return Form.ACCIDENT


def _is_missing_from_framework(error: BaseException) -> bool:
    """Whether the harness itself asked PyTorch or Triton for a name that this release lacks."""
    entry = _innermost(error)
    if (
        not isinstance(error, AttributeError)
        or not entry
        or _package(entry.tb_frame) != "layoutfuzz"
    ):
        return False
    is_module = isinstance(error.obj, ModuleType)
    owner = getattr(error.obj, "__name__" if is_module else "__module__", "")
    return str(owner).partition(".")[0] in ("torch", "triton")


def classify(error: BaseException, call_again: Callable[[], Any], device: str) -> Reply:
    causes = list(itertools.islice(_causes(error), _MAX_CAUSES))
    root, names = causes[-1], {type(cause).__name__ for cause in causes}
    in_kernel = next(filter(None, map(line_being_compiled, causes)), None)
    if "InterpreterError" in names or "CompilationError" in names:
        causes.reverse()  # Triton only wraps what the kernel raised.
    raised, frame = causes[0], in_kernel or _own_frame_of(causes)
    origin = place_of(frame)
    if isinstance(root, (InterpreterLimitError, SpecMismatchError)):
        return Reply(Ending.CANNOT_RUN, [], str(root))
    if _is_missing_from_framework(root):
        return Reply(Ending.CANNOT_RUN, [], f"this check needs what is missing here: {root}")
    if "OutOfResources" in names or isinstance(error, torch.OutOfMemoryError):
        return Reply(Ending.CANNOT_RUN, [], describe(error))  # An autotuner would skip it too.
    if isinstance(root, KeyError) and "complex" in text_of(root):
        return Reply(Ending.DECLINED, [], "Triton has no complex types", origin=origin)
    if "CompileTimeAssertionFailure" in names:
        return Reply(Ending.DECLINED, [], describe(raised), origin=origin)
    if isinstance(raised, ImportError):
        return Reply(Ending.BROKEN, [], describe(raised))
    packages = {_package(each) for each, _ in traceback.walk_tb(error.__traceback__)}
    if "triton" in packages and "CompilationError" not in names:  # That needs no toolchain.
        check = importlib.import_module("layoutfuzz._adapters.triton_check")
        if failure := check.toolchain_failure(error, device):
            return Reply(Ending.BROKEN, [], failure)
    is_interpreted = "InterpreterError" in names
    form = _form_of(raised, (lambda: None) if is_interpreted else call_again)
    if is_interpreted and form is Form.ACCIDENT:
        return Reply(Ending.CANNOT_RUN, [], f"Triton's interpreter stopped at {describe(root)}")
    # The kernel may have wrapped a device error in its own, so the causes' texts count too.
    relevant = causes if form is Form.OWN_RAISE else [raised]
    text = "\n".join(map(text_of, relevant))
    log = user_traceback(error)
    return Reply(Ending.RAISED, [], describe(raised), log, origin, form, text, frame=frame)
