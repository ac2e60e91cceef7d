"""Tells the supervisor that a slow call is compiling or importing, and so does not hang."""

import sys
from collections.abc import Callable


class Progress:
    def __init__(self) -> None:
        self.publish: Callable[[bool], None] = lambda compiling: None  # The core replaces it.
        self.in_triton_compiler = False
        self._torch_compiles = 0

    def report(self, compiling: bool) -> None:
        self.publish(compiling or self._torch_compiles > 0)

    def begin_torch_compile(self, *_: object) -> None:
        self._torch_compiles += 1
        self.report(False)

    def end_torch_compile(self, *_: object) -> None:
        self._torch_compiles -= 1
        self.report(False)


class _ImportReporter:
    """A finder that only observes."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._seen: set[str] = set()

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name not in self._seen:
            self._seen.add(name)
            self._progress.report(self._progress.in_triton_compiler)


def report_imports(progress: Progress) -> None:
    """A kernel's first call may import for seconds, which must not count as a hang."""
    sys.meta_path.insert(0, _ImportReporter(progress))
