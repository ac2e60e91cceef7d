"""Memory for tensors of several GiB, from which a 32-bit offset that wraps leads nowhere."""

import contextlib
import ctypes
import mmap
from collections.abc import Iterator
from typing import Any

import torch

from layoutfuzz._standalone.fenced_cuda_memory import fenced_cuda_memory

# Exported scripts carry the rest of this file.
VAST_BYTES = 1 << 27
VAST_FENCE = 1 << 35
VAST_SLACK = 1 << 21  # An over-read that is masked afterwards must not fault.


def lazy_host_memory(size: int) -> torch.Tensor:
    """Zeros that cost nothing until they are written."""
    size = -(-size // VAST_SLACK) * VAST_SLACK
    no_reserve = 0x4000
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve
    memory = mmap.mmap(-1, size + 2 * VAST_FENCE, flags)
    inner = torch.frombuffer(memory, dtype=torch.uint8, count=size, offset=VAST_FENCE)
    for address in inner.data_ptr() - VAST_FENCE, inner.data_ptr() + size + VAST_SLACK:
        length = ctypes.c_size_t(VAST_FENCE - VAST_SLACK)
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), length, 0)
    return inner


@contextlib.contextmanager
def vast_memory(device: torch.device) -> Iterator[Any]:
    """Gives a function from a number of bytes to that many zeros, which last as long as this."""
    mapped: list[torch.Tensor] = []

    def zeros(size: int) -> torch.Tensor:
        if size < VAST_BYTES:
            return torch.zeros(size + 1024, dtype=torch.uint8, device=device)[512:-512]
        if device.type == "cpu":
            return lazy_host_memory(size)[:size]
        rounded = (size // VAST_SLACK + 3) * VAST_SLACK
        mapped.append(fenced_cuda_memory(rounded, device, VAST_FENCE))
        return mapped[-1].zero_()[VAST_SLACK : VAST_SLACK + size]

    try:
        yield zeros
    finally:
        for block in [] if torch.version.hip else mapped:
            cuda, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64
            cuda.cuCtxSynchronize()
            cuda.cuMemUnmap(word(block.data_ptr()), word(len(block)))
            whole = word(len(block) + 2 * VAST_FENCE)
            cuda.cuMemAddressFree(word(block.data_ptr() - VAST_FENCE), whole)
