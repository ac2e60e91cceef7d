"""Hooks into the work that PyTorch defers to a kernel's first call, such as compiling it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._import_hooks import after_import
from layoutfuzz._worker.limits import Limits
from layoutfuzz._worker.progress import Progress


def _hook_dynamo(progress: Progress) -> None:
    dynamo = sys.modules["torch._dynamo"]
    dynamo.callback.on_compile_start(progress.begin_torch_compile)
    dynamo.callback.on_compile_end(progress.end_torch_compile)
    # Past these limits torch.compile runs the eager code, and a pass would prove nothing.
    dynamo.config.recompile_limit = dynamo.config.accumulated_recompile_limit = 1 << 20


def _hook_extensions(progress: Progress) -> None:
    extensions: Any = sys.modules["torch.utils.cpp_extension"]
    build = extensions._jit_compile

    @functools.wraps(build)
    def build_and_report(*args: Any, **kwargs: Any) -> Any:
        progress.begin_torch_compile()
        try:
            return build(*args, **kwargs)
        finally:
            progress.end_torch_compile()

    extensions._jit_compile = build_and_report


def _avoid_importing_dynamo() -> None:
    """A torch.library.custom_op imports Dynamo at its first call, only to switch it off. That
    would cost every fresh worker seconds."""
    disable = torch._disable_dynamo

    def disable_if_loaded(fn: Callable[..., Any] | None = None, recursive: bool = True) -> Any:
        disabled = disable(fn, recursive)
        if fn is None:
            return disabled

        @functools.wraps(fn)
        def call(*args: Any, **kwargs: Any) -> Any:
            return (disabled if "torch._dynamo" in sys.modules else fn)(*args, **kwargs)

        return call

    torch._disable_dynamo = disable_if_loaded


def hook_torch(progress: Progress, limits: Limits) -> None:
    """A hook that fails must not do so inside the user's import."""
    library = f"PyTorch {torch.__version__}"

    def hook_after(module: str, feature: str, hook: Callable[[Progress], None]) -> None:
        def attempt() -> None:
            with limits.optional(feature, library):
                hook(progress)

        after_import(module, attempt)

    hook_after("torch._dynamo", "dynamo", _hook_dynamo)
    hook_after("torch.utils.cpp_extension", "extension_progress", _hook_extensions)
    if hasattr(torch, "_disable_dynamo"):
        _avoid_importing_dynamo()
