"""A right Triton kernel for `layoutfuzz env --device`. It stands for aten::clone of a vector."""

from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit
def _copy(source, target, stride):  # type: ignore[no-untyped-def]
    tl.store(target + tl.program_id(0), tl.load(source + tl.program_id(0) * stride))


def right(self: torch.Tensor, memory_format: Any = None) -> torch.Tensor:
    result = torch.empty(len(self), dtype=self.dtype, device=self.device)
    _copy[(len(self),)](self, result, self.stride(0))
    return result
