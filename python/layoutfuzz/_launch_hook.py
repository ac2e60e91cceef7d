"""Tells of every `kernel[grid]`, be the Triton kernel compiled, tuned or interpreted."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from layoutfuzz._import_hooks import after_import


def _hook(owner: Any, report: Callable[[], None]) -> None:
    with_grid = vars(owner).get("__getitem__") if owner else None

    def reporting(kernel: Any, grid: Any) -> Any:
        report()
        return with_grid(kernel, grid)  # type: ignore[misc]

    if with_grid:
        owner.__getitem__ = reporting


def before_launches(report: Callable[[], None]) -> None:
    """Before 3.6, an interpreted kernel has its own __getitem__. A missing class is skipped."""
    for module, name in [
        ("triton.runtime.jit", "KernelInterface"),
        ("triton.runtime.interpreter", "InterpretedFunction"),
    ]:

        def hook(module: str = module, name: str = name) -> None:
            _hook(getattr(sys.modules[module], name, None), report)

        after_import(module, hook)
