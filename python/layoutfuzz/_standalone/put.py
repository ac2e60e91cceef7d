"""Writes the values of a sparse or overlapping view into its buffer."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def put(buffer: torch.Tensor, sizes: Any, strides: Any, offset: int, values: Any) -> None:
    values = torch.tensor(values, dtype=buffer.dtype).view(sizes)
    once = tuple(slice(None if stride else 1) for stride in strides)
    buffer.as_strided(sizes, strides, offset)[once].copy_(values[once])
