"""The inputs of a reference."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def packed(value: Any, device: str) -> Any:
    """Freshly allocated copies, with canonical strides at offset 0."""
    if isinstance(value, dict):
        return {name: packed(item, device) for name, item in value.items()}
    if isinstance(value, list):
        return [packed(item, device) for item in value]
    if torch.is_tensor(value):
        return torch.empty(value.shape, dtype=value.dtype, device=device).copy_(value)
    return torch.device(device) if isinstance(value, torch.device) else value
