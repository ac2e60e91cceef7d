"""Tells the supervisor that a slow call is compiling or importing, and so does not hang."""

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
