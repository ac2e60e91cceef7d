"""What PyTorch puts off until a kernel is called, such as compiling it, is no hang."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._loading import after_import


class LazyWork:
    """Stands between all who report progress and the engine."""

    def __init__(self) -> None:
        self.tell_engine: Callable[[bool], None] = lambda compiling: None
        self._open_compiles = 0
        after_import("torch._dynamo", self._watch_dynamo)
        after_import("torch.utils.cpp_extension", self._watch_extensions)
        _spare_operators_dynamo()

    def report(self, compiling: bool) -> None:
        self.tell_engine(compiling or self._open_compiles > 0)

    def _count_compiles(self, change: int) -> None:
        self._open_compiles += change
        self.report(False)

    def _watch_dynamo(self) -> None:
        dynamo = sys.modules["torch._dynamo"]
        dynamo.callback.on_compile_start(lambda _: self._count_compiles(1))
        dynamo.callback.on_compile_end(lambda _: self._count_compiles(-1))
        # Past these limits torch.compile runs the eager code, and a pass would prove nothing.
        dynamo.config.recompile_limit = dynamo.config.accumulated_recompile_limit = 1 << 20

    def _watch_extensions(self) -> None:
        extensions: Any = sys.modules["torch.utils.cpp_extension"]
        build = extensions._jit_compile

        @functools.wraps(build)
        def build_and_report(*args: Any, **kwargs: Any) -> Any:
            self._count_compiles(1)
            try:
                return build(*args, **kwargs)
            finally:
                self._count_compiles(-1)

        extensions._jit_compile = build_and_report


def _spare_operators_dynamo() -> None:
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
