"""Lets tests that were written for a GPU run under Triton's interpreter, as `run` will."""

import contextlib
import functools
import os

from layoutfuzz._standalone.pin_autotuning import pin_autotuning


def is_interpreted() -> bool:
    return os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "yes", "y")


@functools.cache
def _repair() -> None:
    from layoutfuzz._standalone.repair_interpreter import repair_language  # Imports Triton.

    pin_autotuning(lambda: 0)  # Timing a configuration needs a GPU.
    repair_language()


def prepare_interpreter() -> None:
    """Call it once Triton is imported. A Triton that it does not fit is `run`'s to report."""
    if is_interpreted():
        with contextlib.suppress(Exception):
            _repair()
