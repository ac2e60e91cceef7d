"""Counts the Triton kernels that the recorded program launches."""

from __future__ import annotations

import importlib
from typing import Any

from layoutfuzz._import_hooks import after_import


class LaunchCounter:
    def __init__(self) -> None:
        self.count = 0
        after_import("triton", self._hook)

    def _hook(self) -> None:
        """`kernel[grid]` is the same for compiled, tuned and interpreted kernels."""
        kernel = importlib.import_module("triton.runtime.jit").KernelInterface
        with_grid = kernel.__getitem__

        def counted(own: Any, grid: Any) -> Any:
            self.count += 1
            return with_grid(own, grid)

        kernel.__getitem__ = counted
