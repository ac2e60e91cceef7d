"""Places a storage next to a guard page."""

from typing import Any

import torch

from layoutfuzz._standalone.blocks import BLOCKS


# Exported scripts carry the rest of this file.
def at_edge(buffer: torch.Tensor, slot: int, poison: Any, memory: Any, edge: str) -> torch.Tensor:
    """The same buffer, flush against memory that faults: "before" or "after" it."""
    block = BLOCKS[slot] = memory(((buffer.nbytes >> 21) + 2) << 21, buffer.device)
    block.view(buffer.dtype).copy_(torch.tensor(poison, dtype=buffer.dtype))
    start = len(block) - buffer.nbytes if edge == "after" else 0
    storage = block.untyped_storage()[start : start + buffer.nbytes]
    return buffer.new_empty(0).set_(storage, 0, buffer.shape).copy_(buffer)
