"""Watches Triton: counts launches, reports compiling, and pins autotune configurations."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any


class LaunchState:
    """About the call in progress."""

    def __init__(self) -> None:
        self.report_progress: Callable[[bool], None] = lambda compiling: None
        self.compiling = False
        self.interpreted = False
        self.launches = 0
        self.tuning = 0
        self.configs: dict[str, Any] = {}

    def begin_call(self, tuning: int) -> None:
        self.launches, self.tuning, self.configs = 0, tuning, {}

    def count_launch(self, *_: object) -> None:
        self.launches += 1

    def remarks(self) -> list[str]:
        found = [f"autotune: {kernel} ran with {config}" for kernel, config in self.configs.items()]
        if self.interpreted and self.launches:
            found.append("interpreted: found under Triton's interpreter, not on a GPU")
        return found


state = LaunchState()


class ImportWatcher:
    """A finder that finds nothing. A first call may import for seconds, and that is no hang."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name not in self._seen:
            self._seen.add(name)
            state.report_progress(state.compiling)


def _report_as_compiling(owner: Any, name: str, is_needed: Callable[[Any], bool]) -> None:
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def reporting(self: Any, *args: Any, **kwargs: Any) -> Any:
        if state.compiling or not is_needed(self):
            return original(self, *args, **kwargs)
        state.compiling = True
        state.report_progress(True)
        try:
            return original(self, *args, **kwargs)
        finally:
            state.compiling = False
            state.report_progress(False)

    setattr(owner, name, reporting)


def _pin(tuner: Any) -> None:
    """Makes the case choose the configuration: benchmarking all costs seconds and tests one."""
    configs, run = tuner.configs, tuner.run

    def run_pinned(*args: Any, **kwargs: Any) -> Any:
        allowed = configs
        if tuner.early_config_prune and len(configs) > 1:
            named = dict(zip(tuner.arg_names, args, strict=False))
            allowed = list(tuner.early_config_prune(configs, named, **kwargs)) or configs
        tuner.configs = [allowed[state.tuning % len(allowed)]]
        if len(configs) > 1:
            state.configs[tuner.base_fn.__name__] = tuner.configs[0]
        try:
            return run(*args, **kwargs)
        finally:
            tuner.configs = configs

    tuner.run = run_pinned


def watch(pin_configs: bool) -> None:
    triton = importlib.import_module("triton")
    triton.knobs.runtime.launch_enter_hook.add(state.count_launch)
    _report_as_compiling(triton.runtime.JITFunction, "_do_compile", lambda _: True)
    compiled = importlib.import_module("triton.compiler").CompiledKernel
    _report_as_compiling(compiled, "_init_handles", lambda kernel: kernel.module is None)
    # Loading a module waits for the kernels before it, and one of those may hang.
    triton.knobs.runtime.kernel_load_start_hook.add(lambda *_: state.report_progress(False))
    tuner_class = triton.runtime.Autotuner
    _report_as_compiling(tuner_class, "_bench", lambda _: True)
    if not (pin_configs or state.interpreted):
        return
    initialise = tuner_class.__init__

    def initialise_pinned(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        _pin(self)

    tuner_class.__init__ = initialise_pinned
