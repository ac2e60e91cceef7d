"""Keeps the fast interpreter only if, on this Triton, it does what the plain one does."""

from __future__ import annotations

import contextlib

import torch
import triton
import triton.language as tl

from layoutfuzz._adapters.fast_interpreter.install import fast_interpreter

_ROWS = 4  # Enough programs for every operation to be traced, and then replayed.
_KEPT = contextlib.ExitStack()


@triton.jit  # type: ignore[untyped-decorator]
def _mixed(source, target, count, stride, scale, LANES: tl.constexpr = 4):  # type: ignore[no-untyped-def]
    row, lanes = tl.program_id(0), tl.arange(0, LANES)
    values = tl.load(source + row + lanes * stride, mask=lanes < count, other=-1.5)
    first = tl.load(source + row, mask=row > 1, other=2.0)
    table = values.to(tl.float32)[:, None] * scale - lanes[None, :] // 2
    totals = tl.sum(tl.where(table > first, table, 0.25), 1)
    tl.store(target + row * LANES + lanes, totals, mask=lanes != row)


def _result() -> list[float]:
    source = torch.arange(16, dtype=torch.float16, device="cpu")
    target = torch.zeros(16, dtype=torch.float32, device="cpu")
    _mixed[(_ROWS,)](source, target, 3, scale=0.7, stride=2)
    return list(target.tolist())


def speed_up_interpreter() -> None:
    """For the rest of the process. Raises, and leaves the interpreter as it was, if it cannot."""
    expected = _result()
    with contextlib.ExitStack() as stack:
        dispatcher = stack.enter_context(fast_interpreter())
        if _result() != expected:
            raise RuntimeError("a replayed kernel has another result")
        if not dispatcher.traces:
            raise RuntimeError("no operation could be traced")
        _KEPT.push(stack.pop_all())
