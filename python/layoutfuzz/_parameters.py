"""What a kernel calls its parameters, however it is wrapped."""

from __future__ import annotations

import inspect
import sys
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


def _schemas_behind(function: Any) -> list[Any]:
    """Those of a dispatcher operator, or of the one that a function such as torch.relu_ calls."""
    if overload := dispatcher_overload(function):
        return [overload._schema]
    torch, name = sys.modules.get("torch"), getattr(function, "__name__", "")
    if torch is not None and any(
        getattr(owner, name, None) is function for owner in (torch, torch.Tensor, torch._C._nn)
    ):
        function = getattr(torch.ops.aten, name, None)
    if type(function).__name__ != "OpOverloadPacket":
        return []
    return [getattr(function, each)._schema for each in function.overloads()]


def declared_writes(
    function: Any, positional: Sequence[str], keywords: Sequence[str]
) -> dict[str, str]:
    """The role of each argument that the operator's schema says it writes."""

    def roles_by(schema: Any) -> dict[str, str]:
        given = {
            **{key: each for each in schema.arguments for key in keywords if each.name == key},
            **dict(
                zip(positional, (a for a in schema.arguments if not a.kwarg_only), strict=False)
            ),
        }
        return {
            name: "output" if each.kwarg_only else "mutated"
            for name, each in given.items()
            if each.alias_info is not None and each.alias_info.is_write
        }

    fitting = [
        roles_by(schema)
        for schema in _schemas_behind(function)
        if set(keywords) <= {each.name for each in schema.arguments}
    ]
    return {name: role for roles in fitting for name, role in roles.items()}


def _overrides_setup_context(owner: Any) -> bool:
    """Only then does an autograd.Function's forward take no context."""
    import torch

    base = torch.autograd.Function
    return not issubclass(owner, base) or owner.setup_context is not base.setup_context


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
    if is_apply and not _overrides_setup_context(owner):
        del positional[:1]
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
