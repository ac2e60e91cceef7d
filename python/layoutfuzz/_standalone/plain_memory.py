"""Bytes from PyTorch's allocator."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def plain_memory(size: int, device: Any) -> torch.Tensor:
    return torch.zeros(size, dtype=torch.uint8, device=device)
