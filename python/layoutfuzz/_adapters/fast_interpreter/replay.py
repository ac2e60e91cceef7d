"""Turns a trace into a Python function that makes the same builder calls on real tensors."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import triton.language as tl

from layoutfuzz._adapters.fast_interpreter.tracing import (
    Operand,
    Return,
    Step,
    Symbol,
    Trace,
    Untraceable,
)

Replay = Callable[[tuple[Any, ...], dict[str, Any]], Any]

# These only compute their result. Triton's check for overflow is made of them, and is then unused.
_PURE = re.compile(r"get_\w+|create_(add|sub|mul|and|int_cast|splat|broadcast|icmp\w+)")


class _Writer:
    """Constants become parameters, so traces that differ only in those share their code."""

    def __init__(self, keeps_unused: bool) -> None:
        self.constants: list[Any] = []
        self._keeps_unused = keeps_unused
        self._used: set[str] = set()

    def _expression(self, value: Any) -> str:
        kind = type(value)
        if kind is Symbol:
            self._used.add(value.layoutfuzz_name)
            return str(value.layoutfuzz_name)
        if kind is list or kind is tuple:
            items = "".join(f"{self._expression(item)}, " for item in value)
            return f"[{items}]" if kind is list else f"({items})"
        if _holds_values(value):
            raise Untraceable
        self.constants.append(value)
        return f"constant{len(self.constants) - 1}"

    def _tensor(self, tensor: Any) -> list[str]:
        """Lines that leave it in `result`."""
        if tensor is None or type(tensor) is Operand:
            return [f"result = {tensor and tensor.path}"]
        fields = [f"result.{name} = {self._expression(x)}" for name, x in vars(tensor).items()]
        return ["result = new(tensor)", *fields]

    def _call(self, step: Step) -> str:
        named = [f"{name}={self._expression(value)}" for name, value in step.kwargs.items()]
        arguments = ", ".join([*map(self._expression, step.args), *named])
        return f"{step.result} = builder.{step.method}({arguments})"

    def lines(self, trace: Trace) -> list[str]:
        """From the end backwards, to know which results are used."""
        end = trace.end
        if isinstance(end, Return):
            lines = [*self._tensor(end.value), "return result"]
        else:
            if_true = [f"    {line}" for line in self.lines(end.if_true)]
            lines = [*self._tensor(end.tensor), "if result:", *if_true, *self.lines(end.if_false)]
        for step in reversed(trace.steps):
            if self._keeps_unused or step.result in self._used or not _PURE.fullmatch(step.method):
                lines.insert(0, self._call(step))
        return lines


def _holds_values(value: Any) -> bool:
    if type(value) in (Symbol, tl.tensor, dict):
        return True
    is_sequence = type(value) is getattr(tl, "tuple", None) or isinstance(value, (list, tuple))
    return is_sequence and any(map(_holds_values, value))


@functools.cache
def _compiled(body: str, constants: int) -> Callable[..., Replay]:
    names = "".join(f", constant{index}" for index in range(constants))
    source = f"def bind(builder{names}):\n  def replay(args, kwargs):\n{body}\n  return replay"
    scope: dict[str, Any] = {"__name__": __name__, "new": object.__new__, "tensor": tl.tensor}
    exec(compile(source, __file__, "exec"), scope)
    return scope["bind"]  # type: ignore[no-any-return]


def replay_of(trace: Trace, builder: Any, keeps_unused: bool) -> Replay:
    """It looks each method up as it calls it, so that watches and the budget see the call."""
    writer = _Writer(keeps_unused)
    body = "\n".join(f"    {line}" for line in writer.lines(trace))
    return _compiled(body, len(writer.constants))(builder, *writer.constants)
