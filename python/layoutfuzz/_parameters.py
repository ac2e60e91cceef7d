"""What a kernel calls its parameters, however it is wrapped."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

_Parameter = inspect.Parameter


def dispatcher_overload(function: Any) -> Any:
    """The OpOverload behind a torch.library operator or a member of torch.ops, else None."""
    kind = type(function).__name__
    if kind == "CustomOpDef":
        return function._opoverload
    if kind == "OpOverloadPacket":
        return function.default if function.overloads() == ["default"] else None
    return function if kind == "OpOverload" else None


def parameter_names(function: Callable[..., Any]) -> tuple[list[str], list[str]]:
    """The positional and the keyword-only ones, as far as they can be told."""
    if overload := dispatcher_overload(function):
        arguments = overload._schema.arguments
        return (
            [each.name for each in arguments if not each.kwarg_only],
            [each.name for each in arguments if each.kwarg_only],
        )
    owner = getattr(function, "__self__", None)
    is_apply = isinstance(owner, type) and function.__name__ == "apply"
    try:
        forward = getattr(owner if is_apply else function, "forward", function)
        parameters = inspect.signature(forward).parameters.values()
    except (TypeError, ValueError):
        return [], []
    positional = [p.name for p in parameters if p.kind <= _Parameter.POSITIONAL_OR_KEYWORD]
    if is_apply and positional[:1] == ["ctx"]:
        del positional[0]
    return positional, [p.name for p in parameters if p.kind == _Parameter.KEYWORD_ONLY]


def misplaced(function: Callable[..., Any], names: Sequence[str]) -> str | None:
    """Why `names`, passed in order, would miss the parameters of the very same names."""
    positional, keywords = parameter_names(function)
    if not set(names) <= {*positional, *keywords}:
        return None
    for index, name in enumerate(names):
        if name in keywords:
            return f"takes '{name}' only by keyword"
        if name != positional[index]:
            return f"would get '{name}' as its '{positional[index]}'"
    return None
