"""Places a storage between poisoned margins."""

from typing import Any

import torch

from layoutfuzz._standalone.blocks import BLOCKS
from layoutfuzz._standalone.plain_memory import plain_memory


# Exported scripts carry the rest of this file.
def amid_poison(
    buffer: Any, slot: int, poison: Any, margins: Any, shift: int = 0, memory: Any = plain_memory
) -> torch.Tensor:
    """The same buffer between margins, `shift` bytes past an aligned address."""
    before, after = margins  # In bytes. They lie outside its storage.
    count = (before + 256 + buffer.nbytes + after) // buffer.itemsize
    filling = torch.tensor([poison], dtype=buffer.dtype).repeat(count).view(torch.uint8)
    if slot not in BLOCKS or len(BLOCKS[slot]) < len(filling):
        BLOCKS[slot] = memory(((len(filling) >> 20) + 1) << 21, buffer.device)
    BLOCKS[slot][: len(filling)] = filling
    start = before + (shift - BLOCKS[slot].data_ptr() - before) % 256
    storage = BLOCKS[slot].untyped_storage()[start : start + buffer.nbytes]
    return buffer.new_empty(0).set_(storage, 0, buffer.shape).copy_(buffer)
