"""Decides whether layoutfuzz can work with the Triton that is installed, before any verdict.

Its hooks patch Triton's internals, which a fork or a release may change. So their errors never
reach the user's `import triton`, where a library could swallow them and fall back to PyTorch.
"""

from __future__ import annotations

import importlib
import mmap
import os
import sys
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any

from layoutfuzz._adapters import triton_hooks
from layoutfuzz._import_hooks import after_import
from layoutfuzz._launch_hook import before_launches
from layoutfuzz._worker.error_text import first_line_of
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.limits import Limits
from layoutfuzz._worker.progress import Progress

_OLDEST = (3, 2)
_HOOKS, _WRAPPER = range(2)  # The self-tests.


def library_uses_triton() -> bool:
    """That Triton is imported says nothing: PyTorch's compiler imports it too."""
    modules = {
        id(sys.modules[name]) for name in ("triton", "triton.language") if name in sys.modules
    }
    return bool(modules) and any(
        id(value) in modules
        for name, module in reversed(list(sys.modules.items()))  # The library came last.
        if name.partition(".")[0] not in ("torch", "triton", "layoutfuzz")
        and type(module) is ModuleType
        for value in vars(module).values()
    )


def _version() -> str:
    return str(getattr(sys.modules["triton"], "__version__", "of no version"))


class TritonSupport:
    """Create it before the user's imports, which may define the kernels."""

    def __init__(
        self, settings: dict[str, Any], launches: Launches, progress: Progress, limits: Limits
    ) -> None:
        self._launches, self._progress, self._limits = launches, progress, limits
        self._device: str = settings["device"]
        self._on_cpu = self._device == "cpu"
        self._is_pinned = self._on_cpu or settings["autotune"] == "pinned"
        self._is_tested = False
        # Shared with all forks: on a device, what one worker has passed the next need not repeat.
        self._passed = mmap.mmap(-1, 2)
        self._mismatch: str | None = None
        self._broken_toolchain: str | None = None
        before_launches(launches.record_attempt)
        after_import("triton", self._hook)
        launches.obstacle = self._obstacle

    def _optional(self, feature: str) -> AbstractContextManager[None]:
        return self._limits.optional(feature, f"Triton {_version()}")

    def _note_mismatch(self, cause: str) -> None:
        self._mismatch = (
            f"layoutfuzz cannot work with this Triton {_version()}, which differs from the "
            f"releases in docs/install.md: {cause}"
        )

    def _hook(self) -> None:
        try:
            if tuple(map(int, _version().split(".")[:2])) < _OLDEST:
                oldest = ".".join(map(str, _OLDEST))
                self._mismatch = f"layoutfuzz needs Triton {oldest} or newer, not {_version()}"
                return
            triton_hooks.hook_launches(self._launches, self._progress, self._on_cpu)
            if self._is_pinned:
                triton_hooks.hook_autotuning(self._launches)
        except Exception as error:
            self._note_mismatch(first_line_of(error))
        if not self._on_cpu:
            with self._optional("triton_progress"):
                triton_hooks.hook_compiler(self._progress)
            with self._optional("rationing"):
                triton_hooks.hook_rationing(self._launches)

    def prepare_forks(self) -> None:
        if "triton" in sys.modules and not self._on_cpu:
            triton_hooks.warm_up_compiler()

    def _test_once(self) -> None:
        if self._is_tested or self._mismatch:
            return
        self._is_tested = True
        if not self._passed[_HOOKS]:
            with self._launches.set_aside():
                self._test()
            is_flawed = self._mismatch or self._broken_toolchain or self._limits.described()
            self._passed[_HOOKS] = not is_flawed
        if self._on_cpu and not self._mismatch:
            self._speed_up_interpreter()

    def _speed_up_interpreter(self) -> None:
        """Each worker needs it, even one that skips the test."""
        if os.environ.get("LAYOUTFUZZ_PLAIN_INTERPRETER"):
            return
        with self._optional("fast_interpreter"):
            fast = importlib.import_module("layoutfuzz._adapters.fast_interpreter.self_check")
            with self._launches.set_aside():
                fast.speed_up_interpreter()

    def _test(self) -> None:
        device = self._device
        try:
            tests = importlib.import_module("layoutfuzz._adapters.triton_self_test")
            failure = tests.why_nothing_runs(device)
            if not failure:
                tests.check_hooks(self._launches, device, self._is_pinned)
        except Exception as error:
            self._note_mismatch(first_line_of(error))
            return
        if failure and self._on_cpu:
            self._note_mismatch(failure)
        elif failure:  # A library's other kernels may still run on that device.
            self._broken_toolchain = failure
        elif self._on_cpu or device.startswith("cuda"):
            for feature, check in tests.OPTIONAL.items():
                with self._optional(feature):
                    check(device)
            with self._optional("rationing"):
                tests.check_generic_kernels(self._launches, device)

    def open_device(self, name: str) -> None:
        self._device = name

    def require(self) -> None:
        """Call it once a target is loaded. Raises ImportError if its kernels cannot be judged."""
        if self._is_tested and not self._mismatch:
            return
        # On a device the test costs a second, so there it waits for a sign that it is needed.
        is_used = library_uses_triton()
        if is_used or (self._on_cpu and "triton" in sys.modules):
            self._test_once()
        if is_used and self._mismatch:
            raise ImportError(self._mismatch)

    def require_wrapper(self, library: str, wrap: Any) -> None:
        """As require(), for a library that launches its kernels through the decorator `wrap`."""
        self.require()
        if self._broken_toolchain or self._passed[_WRAPPER]:
            return
        try:
            tests = importlib.import_module("layoutfuzz._adapters.triton_self_test")
            with self._launches.set_aside():
                tests.check_wrapper(self._launches, self._device, wrap)
        except Exception as error:
            raise ImportError(
                f"{library} cannot run a trivial kernel under layoutfuzz, with Triton "
                f"{_version()}: {first_line_of(error)}"
            ) from None
        self._passed[_WRAPPER] = True

    def _obstacle(self, is_device_sound: bool) -> str | None:
        """Why a launch cannot be judged. A target may import Triton only when it is called."""
        if self._on_cpu or is_device_sound:
            self._test_once()
        return self._mismatch or self._broken_toolchain
