"""What targets/python/triton_watch.cpp asks for."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._watch.compiled import watching_compiled
from layoutfuzz._watch.interpreted import watching_interpreted
from layoutfuzz._watch.trace import Launch, Trace
from layoutfuzz._worker.reply import Site


class Watch:
    def __init__(self, on_cpu: bool) -> None:
        self._on_cpu = on_cpu
        self._places: dict[Site, int] = {}

    def observe(self, call: Callable[[], None], may_fault: bool) -> list[Launch]:
        trace = Trace(self._places)
        with contextlib.ExitStack() as stack:
            if self._on_cpu:
                stack.enter_context(watching_interpreted(trace, may_fault))
            elif "triton" in sys.modules:
                stack.enter_context(watching_compiled(trace))
            call()
        return trace.launches

    def site_of(self, place: int) -> Site | None:
        site = list(self._places)[place]
        return site if site.line > 0 else None

    def profile(self, call: Callable[[], None]) -> list[str]:
        """The kernels that a GPU runs, whatever they are written in."""
        if self._on_cpu:
            return []
        # torch.profiler would import PyTorch's compiler, which takes seconds.
        profiler: Any = torch.autograd.profiler
        with profiler.profile(use_cpu=False, use_device="cuda", use_kineto=True) as profile:
            call()
        events = profile.function_events
        names = [event.name for event in events if event.device_type.name == "CUDA"]
        return [name for name in names if not name.startswith(("Memcpy", "Memset"))]
