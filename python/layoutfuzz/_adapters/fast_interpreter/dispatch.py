"""Sends each call of one of Triton's builtins to the replay for its types and constants."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import triton.language as tl

from layoutfuzz._adapters.fast_interpreter.keys import NoKeyError, key_of
from layoutfuzz._adapters.fast_interpreter.replay import Replay, replay_of
from layoutfuzz._adapters.fast_interpreter.tracing import Tracer, Untraceable

_CALLS_BEFORE_TRACING = 3  # A trace costs several calls, and a constant may never come again.
_MOST_KEYS = 20_000
_CONTEXT = ("_semantic", "_builder")  # One builtin passes it to another. The interpreter drops it.


class Dispatcher:
    def __init__(self, builder: Any) -> None:
        self.traces = 0
        self._builder, self._tracer = builder, Tracer(builder)
        self._replays: dict[tuple[Any, ...], Replay] = {}
        self._calls: dict[tuple[Any, ...], int] = {}

    def _call_unknown(
        self, builtin: Callable[..., Any], key: tuple[Any, ...], args: Any, kwargs: Any
    ) -> Any:
        if len(self._calls) > _MOST_KEYS:
            self._calls.clear()
            self._replays.clear()
        self._calls[key] = self._calls.get(key, 0) + 1
        if self._calls[key] < _CALLS_BEFORE_TRACING:
            return builtin(*args, **kwargs)
        try:
            trace = self._tracer.trace(builtin, args, kwargs)
            self._replays[key] = replay_of(trace, self._builder, keeps_unused=key[1])
            self.traces += 1
        except Untraceable:
            self._replays[key] = lambda args, kwargs: builtin(*args, **kwargs)
        return self._replays[key](args, kwargs)

    def wrap(self, builtin: Callable[..., Any]) -> Callable[..., Any]:
        """`builtin` is one that the interpreter has bound to its builder."""
        tracer, overrides, tensor = self._tracer, vars(self._builder), tl.tensor
        find_replay, call_unknown = self._replays.get, self._call_unknown

        def call(*args: Any, **kwargs: Any) -> Any:
            if tracer.is_active:
                return builtin(*args, **kwargs)
            # The watch for wrapped offsets counts every operation, used or not.
            parts = [builtin, "create_add" in overrides]
            try:
                for value in args:
                    is_tensor = type(value) is tensor
                    known = is_tensor and getattr(value.type, "layoutfuzz_key", None)
                    parts.append(known or key_of(value))
                for name in kwargs:
                    if name not in _CONTEXT:
                        parts.append((name, key_of(kwargs[name])))
            except NoKeyError:
                parts.clear()
            if not parts:
                return builtin(*args, **kwargs)
            key = tuple(parts)
            replay = find_replay(key)
            return replay(args, kwargs) if replay else call_unknown(builtin, key, args, kwargs)

        return call
