"""Host memory in which an overrun faults."""

import ctypes
import mmap
from typing import Any

import torch


# Exported scripts carry the rest of this file.
def fenced_host_memory(size: int, _device: Any) -> torch.Tensor:
    """Bytes with inaccessible memory on either side."""
    fence = 1 << 28
    memory = torch.frombuffer(mmap.mmap(-1, size + 2 * fence), dtype=torch.uint8)
    for address in memory.data_ptr(), memory.data_ptr() + fence + size:
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), ctypes.c_size_t(fence), 0)
    return memory.new_empty(0).set_(memory.untyped_storage()[fence : fence + size])
