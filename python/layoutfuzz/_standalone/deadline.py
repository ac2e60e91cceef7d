"""Ends a script whose kernel hangs."""

import contextlib
import faulthandler
import sys
from collections.abc import Iterator


# Exported scripts carry the rest of this file.
@contextlib.contextmanager
def deadline(seconds: float, device: str) -> Iterator[None]:
    """Prints where the kernel hangs, and exits with 1."""
    compiles = "triton" in sys.modules and device != "cpu"
    faulthandler.dump_traceback_later(seconds + 30 * compiles, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
