"""The Triton launches of the call in progress."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from layoutfuzz._worker.reply import LaunchMode


class NotCompiledError(BaseException):
    """Ends a call that may not compile. A library's `except Exception` must let it through."""


class Launches:
    """A Caller resets it, and the hooks into Triton and FlagGems fill it in."""

    def __init__(self) -> None:
        self.are_interpreted = False
        self.count = 0
        self.was_attempted = False  # Even if the launch failed, and its caller went on.
        # Why Triton's kernels cannot be judged, given whether the device can still run a test.
        self.obstacle: Callable[[bool], str | None] = lambda is_device_sound: None
        self.tuning = 0  # The number of the autotune configuration that the case asks for.
        self.call_mode = "plain"  # As generators/case/call_mode.h names them.
        self.combines_masks = False
        self._configs: dict[str, Any] = {}
        # As in oracles/check/compiling.h.
        self.allows_generic, self.may_compile = False, True
        self.has_compiled = self.has_launched_generic = False
        self.lacks_kernel = False  # Even if the kernel's caller swallowed NotCompiledError.

    def set_compiling(self, allows_generic: bool, may_compile: bool) -> tuple[bool, bool]:
        """Returns what has happened since it was last called."""
        since = self.has_compiled, self.has_launched_generic
        self.allows_generic, self.may_compile = allows_generic, may_compile
        self.has_compiled = self.has_launched_generic = False
        return since

    def begin_call(self, tuning: int) -> None:
        self.count, self.tuning, self._configs = 0, tuning, {}
        self.combines_masks = self.was_attempted = self.lacks_kernel = False

    @contextlib.contextmanager
    def set_aside(self) -> Iterator[None]:
        """For launches of the harness's own."""
        before = dict(vars(self))
        self.set_compiling(allows_generic=False, may_compile=True)
        try:
            yield
        finally:
            vars(self).update(before)

    def record_attempt(self) -> None:
        self.was_attempted = True

    def record_launch(self, *_: object) -> None:
        self.count += 1

    def record_config(self, kernel: str, config: Any) -> None:
        self._configs[kernel] = config

    def mode(self) -> LaunchMode:
        is_interpreted = self.are_interpreted and self.count > 0
        return LaunchMode(is_interpreted, bool(self._configs), self.combines_masks)

    def remarks(self) -> list[str]:
        found = [f"autotune: {name} ran with {config}" for name, config in self._configs.items()]
        if self.mode().is_interpreted:
            found.append("interpreted: found under Triton's interpreter, not on a GPU")
        return found
