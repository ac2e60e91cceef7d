"""Hooks into Triton: counts launches, reports compiling, and pins autotune configurations."""

from __future__ import annotations

import contextlib
import functools
import importlib
from collections.abc import Callable
from typing import Any

from layoutfuzz._adapters.generic_kernels import hook_generic_kernels
from layoutfuzz._adapters.shared_launchers import share_launchers
from layoutfuzz._standalone.pin_autotuning import pin_autotuning
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.progress import Progress


def _report_as_compiling(
    progress: Progress, owner: Any, name: str, is_needed: Callable[[Any], bool] = lambda _: True
) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def reporting(self: Any, *args: Any, **kwargs: Any) -> Any:
        if progress.in_triton_compiler or not is_needed(self):
            return original(self, *args, **kwargs)
        progress.in_triton_compiler = True
        progress.report(True)
        try:
            return original(self, *args, **kwargs)
        finally:
            progress.in_triton_compiler = False
            progress.report(False)

    setattr(owner, name, reporting)


def _hook_interpreter(launches: Launches, progress: Progress) -> None:
    from layoutfuzz._standalone.repair_interpreter import repair_interpreter  # Imports Triton.

    launches.are_interpreted = True
    repair_interpreter()
    interpreter = importlib.import_module("triton.runtime.interpreter")
    prepare_arguments = interpreter.GridExecutor._init_args_hst
    select_program = interpreter.interpreter_builder.set_grid_idx

    def count_and_prepare(*args: Any) -> Any:
        launches.record_launch()
        return prepare_arguments(*args)

    def report_and_select(*index: int) -> None:
        """The interpreter is slow, so only a single program that never ends is a hang."""
        progress.report(False)
        select_program(*index)

    def noting_masks(operation: Callable[..., Any]) -> Callable[..., Any]:
        def call(*operands: Any) -> Any:
            result = operation(*operands)
            launches.combines_masks |= bool(getattr(result, "shape", None))
            return result

        return call

    for name in "layoutfuzz_combine", "layoutfuzz_negate":
        setattr(interpreter, name, noting_masks(getattr(interpreter, name)))
    interpreter.GridExecutor._init_args_hst = count_and_prepare
    interpreter.interpreter_builder.set_grid_idx = report_and_select


def hook_launches(launches: Launches, progress: Progress, interpreted: bool) -> None:
    """Call each of these once Triton is imported, and before any kernel is defined."""
    if interpreted:
        return _hook_interpreter(launches, progress)
    knobs = getattr(importlib.import_module("triton"), "knobs", None)  # From 3.4.
    owner = knobs.runtime if knobs else importlib.import_module("triton.compiler").CompiledKernel
    if hasattr(owner.launch_enter_hook, "add"):  # From 3.5.
        owner.launch_enter_hook.add(launches.record_launch)
    else:
        owner.launch_enter_hook = launches.record_launch
    return None


def hook_autotuning(launches: Launches) -> None:
    pin_autotuning(lambda: launches.tuning, launches.record_config)


def hook_compiler(progress: Progress) -> None:
    triton, compiler = map(importlib.import_module, ["triton", "triton.compiler"])
    if hasattr(triton.runtime.JITFunction, "_do_compile"):  # From 3.5, as is the hook.
        _report_as_compiling(progress, triton.runtime.JITFunction, "_do_compile")
        # Loading a module waits for the kernels before it, and one of those may hang.
        triton.knobs.runtime.kernel_load_start_hook.add(lambda *_: progress.report(False))
    else:
        _report_as_compiling(progress, compiler, "compile")
    compiled = compiler.CompiledKernel
    _report_as_compiling(progress, compiled, "_init_handles", lambda kernel: kernel.module is None)
    _report_as_compiling(progress, triton.runtime.Autotuner, "_bench")


def hook_rationing(launches: Launches) -> None:
    """Call it after hook_compiler. Before Triton 3.5, each case compiles its real kernel."""
    if hasattr(importlib.import_module("triton").runtime.JITFunction, "_do_compile"):
        hook_generic_kernels(launches)
        share_launchers()


def warm_up_compiler() -> None:
    """What a process does once before its first kernel, such as hashing all of Triton."""
    with contextlib.suppress(ImportError, AttributeError):  # It only saves time.
        importlib.import_module("triton.compiler.code_generator")
        importlib.import_module("triton.runtime.cache").triton_key()
