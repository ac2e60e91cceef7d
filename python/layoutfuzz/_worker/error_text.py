"""Puts an exception, and the place that it came from, into words. It imports no torch."""

from __future__ import annotations

import os
import traceback
from types import CodeType
from typing import Any

from layoutfuzz._loading import CPP_STACK, short_path
from layoutfuzz._worker.reply import Site

_MAX_TEXT_LENGTH = 4000


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def text_of(error: BaseException) -> str:
    try:
        text = str(error)
    except BaseException:
        return "(its text cannot be printed)"
    half = _MAX_TEXT_LENGTH // 2
    return _encodable(text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:half]}...{text[-half:]}")


def first_line_of(error: BaseException) -> str:
    """Of the innermost cause: Triton wraps what its interpreter raises."""
    error = error.__cause__ or error
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


def describe(error: BaseException) -> str:
    lines = [line for line in text_of(error).partition(CPP_STACK)[0].splitlines() if line.strip()]
    # Triton's compiler quotes the kernel first and gives the cause last.
    is_quoting = str(type(error).__module__).startswith("triton.compiler")
    name = _encodable(type(error).__name__)
    return f"{name}: {(lines[-1] if is_quoting else lines[0]) if lines else ''}"


def site_of(code: CodeType, scope: dict[str, Any], line: int) -> Site:
    """Pickled code has lost its file's name."""
    file = code.co_filename
    file = str(scope.get("__file__") or file) if file.startswith("<") else file
    return Site(_encodable(file), line, _encodable(code.co_name))


def place_of(site: Site | None) -> str:
    """Cut to what identifies the file."""
    if site is None:
        return ""
    _, folder, inside = site.file.rpartition("site-packages/")
    return f"{inside if folder else short_path(site.file)}:{site.line}"


def user_traceback(error: BaseException) -> str:
    """The last frames that are not ours."""
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    return _encodable(
        "".join(
            f"{frame.filename.rpartition('site-packages/')[2]}:{frame.lineno} in {frame.name}: "
            f"{frame.line}\n"
            for frame in frames[-8:]
        )
    )
