"""Calls a kernel that lacks some of its operator's parameters."""

import inspect
from collections.abc import Callable
from typing import Any

from layoutfuzz._standalone.without_defaults import without_defaults


# Exported scripts carry the rest of this file.
def defaults_optional(function: Any, defaults: dict[int | str, Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            inspect.signature(function).bind(*args, **kwargs)
        except TypeError:
            args, kwargs = without_defaults(args, kwargs, defaults)
        except ValueError:  # It has no signature.
            pass
        return function(*args, **kwargs)

    return call
