"""Leaves out default arguments, as PyTorch's dispatcher does for a Python kernel."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def without_defaults(args: Any, kwargs: Any, defaults: dict[int | str, Any]) -> tuple[Any, Any]:
    """`defaults` is keyed by position, or by name for a keyword-only parameter."""

    def is_default(key: int | str, value: Any) -> bool:
        return key in defaults and not isinstance(value, torch.Tensor) and value == defaults[key]

    while args and is_default(len(args) - 1, args[-1]):
        args = args[:-1]
    return args, {name: value for name, value in kwargs.items() if not is_default(name, value)}
