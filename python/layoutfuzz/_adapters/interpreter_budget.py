"""Has Triton's interpreter give up on a large case that would take seconds.

Its time goes by operations and hardly by elements, so many large cases are cheap. The budget
counts operations, not time, so that a case ends alike on every machine.
"""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError

_MOST_STEPS = 1000
_STEPS_PER_PROGRAM = 3


@contextlib.contextmanager
def interpreter_budget() -> Iterator[None]:
    interpreter: Any = sys.modules.get("triton.runtime.interpreter")
    left = _MOST_STEPS

    def charged(operation: Any, cost: Callable[..., int]) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal left
            left -= cost(*args)
            if left < 0:
                raise InterpreterLimitError("a large case would take Triton's interpreter too long")
            return operation(*args, **kwargs)

        return call

    def per_element(_: Any, tensors: Any) -> int:
        return int(tensors[0].handle.data.size) // 8

    with contextlib.ExitStack() as stack:
        if interpreter is not None:
            builder = interpreter.InterpreterBuilder
            costs: list[tuple[Any, str, Callable[..., int]]] = [
                (builder, "set_grid_dim", lambda _, *grid: _STEPS_PER_PROGRAM * math.prod(grid)),
                (
                    builder,
                    "create_masked_load",
                    lambda _, pointers, *__: 1 + pointers.data.size // 16384,
                ),
                (interpreter.ReduceOps, "generic_reduce", per_element),
                (interpreter.ScanOps, "generic_scan", per_element),
            ]
            for owner, name, cost in costs:
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, charged(getattr(owner, name), cost))
        yield
