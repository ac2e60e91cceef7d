"""Kernels for `layoutfuzz env --device`, each of which stands for aten::clone."""

from typing import Any

import torch


def right(self: torch.Tensor, memory_format: Any = None) -> torch.Tensor:
    return self.clone(memory_format=memory_format)


def on_default_stream(self: torch.Tensor, memory_format: Any = None) -> torch.Tensor:
    with torch.cuda.stream(torch.cuda.default_stream()):
        return right(self, memory_format)
