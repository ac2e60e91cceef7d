"""CUDA memory in which an overrun faults."""

import ctypes
from typing import Any

import torch


# Exported scripts carry the rest of this file.
def fenced_cuda_memory(size: int, device: Any, fence: int = 1 << 30) -> torch.Tensor:
    """Bytes with unmapped addresses on either side. ROCm gets plain ones."""
    if torch.version.hip:
        return torch.empty(size, dtype=torch.uint8, device=device)
    index = torch.zeros(1, device=device).device.index
    cuda, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64
    base, handle, zero = word(), word(), word(0)
    on_device = (ctypes.c_int * 8)(1, 0, 1, index)  # CUmemAllocationProp
    read_write = (ctypes.c_int * 3)(1, index, 3)  # CUmemAccessDesc
    failed = cuda.cuMemAddressReserve(ctypes.byref(base), word(size + 2 * fence), zero, zero, zero)
    start = base.value + fence
    failed |= cuda.cuMemCreate(ctypes.byref(handle), word(size), on_device, zero)
    failed |= cuda.cuMemMap(word(start), word(size), zero, handle, zero)
    failed |= cuda.cuMemRelease(handle)  # The mapping keeps it alive.
    failed |= cuda.cuMemSetAccess(word(start), word(size), read_write, word(1))
    if failed:
        raise OSError("the CUDA driver cannot map memory between unmapped addresses")
    device = torch.device("cuda", index)
    storage = torch._C._construct_storage_from_data_pointer(start, device, size)
    return torch.empty(0, dtype=torch.uint8, device=device).set_(storage)
