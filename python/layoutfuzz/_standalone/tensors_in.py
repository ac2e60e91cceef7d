"""The tensors in whatever a kernel returns."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def tensors_in(value: Any, depth: int = 6) -> list[torch.Tensor]:
    """Looks into lists, dicts and objects, in their own order."""
    if isinstance(value, torch.Tensor):
        return [value]
    if not isinstance(value, (list, tuple)):
        fields = {} if callable(value) else getattr(value, "__dict__", {})
        value = (value if isinstance(value, dict) else fields).values()
    return [tensor for item in value if depth for tensor in tensors_in(item, depth - 1)]
