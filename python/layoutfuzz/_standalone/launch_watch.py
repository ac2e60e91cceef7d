"""What Triton's launches show of 32-bit offsets, and how a GPU's are watched."""

import contextlib
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError


# Exported scripts carry the rest of this file.
class WrappedOffset(NamedTuple):
    exact: int
    wrapped: int
    arithmetic_line: int
    is_store: bool = False
    file: str = ""
    line: int = 0
    function: str = ""


class LaunchWatch:
    def __init__(self, wide_counts: bool) -> None:
        self.wide_counts = wide_counts
        self.has_launched = False
        self.is_suspect = False  # A 32-bit product reaches an address.
        self.wrap: WrappedOffset | None = None

    def check_counts(self, arguments: Any) -> None:
        """Nearly every flat kernel stops at 2^31 elements, and is told that it has so many."""
        is_wide = any(type(each) is int and 1 << 31 <= each < 1 << 40 for each in arguments)
        if is_wide and not self.wide_counts:
            raise InterpreterLimitError(
                "the kernel is handed a count beyond int32 (--large tries it)"
            )


def has_narrow_address(ttir: str) -> bool:
    """Whether a 32-bit product flows into pointer arithmetic, or through a loop that may."""
    narrow: set[str] = set()
    for line in ttir.splitlines():
        left, _, right = line.partition(" = ") if line.lstrip().startswith("%") else ("", "", line)
        operation = (right.split() or [""])[0]
        is_fed = not narrow.isdisjoint(re.findall(r"%[\w.]+", right))
        if is_fed and operation in ("tt.addptr", "scf.yield", "scf.for", "scf.while"):
            return True
        is_product = operation in ("arith.muli", "arith.shli") and re.search(r"[ x]i32\b", right)
        if is_product or (is_fed and operation != "arith.cmpi"):
            narrow.update(re.findall(r"%[\w.]+", left))
    return False


@contextlib.contextmanager
def watching_compiled_launches(watch: LaunchWatch) -> Iterator[None]:
    if "triton.compiler" not in sys.modules:
        yield
        return
    kernel_class: Any = sys.modules["triton.compiler"].CompiledKernel
    describe = kernel_class.launch_metadata  # Every way of launching calls it first.

    def watched(kernel: Any, grid: Any, stream: Any, *args: Any) -> Any:
        watch.has_launched = True
        if "ttir" not in kernel.asm or has_narrow_address(kernel.asm["ttir"]):
            watch.is_suspect = True
            watch.check_counts(args)
        return describe(kernel, grid, stream, *args)

    kernel_class.launch_metadata = watched
    try:
        yield
    finally:
        kernel_class.launch_metadata = describe
