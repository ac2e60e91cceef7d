"""Poisons the memory that a kernel allocates."""

import contextlib
import ctypes
import warnings
from collections.abc import Iterator
from typing import Any

import torch

from layoutfuzz._standalone.plain_memory import plain_memory


# Exported scripts carry the rest of this file.
@contextlib.contextmanager
def dirty_allocations(
    fill: int, device: str, check_bounds: bool = False, memory: Any = plain_memory
) -> Iterator[None]:
    """What the kernel allocates starts as `fill` in every byte, and so do 512 bytes around it."""
    arena = memory(32 << 20, device).fill_(fill)
    spans = [(0, 0)]

    def serve(factory: Any, *args: Any, pin_memory: Any = None, **options: Any) -> Any:
        like = factory(*args, **options | {"device": "meta"})
        start, size = (spans[-1][1] + 1535) // 512 * 512, like.untyped_storage().nbytes()
        if 0 < size < len(arena) - start - 1024:
            spans.append((start, start + size))
            storage = arena.untyped_storage()[start : start + size]
        else:
            storage = torch.UntypedStorage(size, device=device)
            arena.data.set_(storage).fill_(fill)
        return arena.view(like.dtype).data.set_(storage, 0, like.shape, like.stride())

    key = torch._C._dispatch_key_for_device(arena.device.type)
    with torch.library._scoped_library("aten", "IMPL") as library:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            library.impl("empty.memory_format", lambda *a, **k: serve(torch.empty, *a, **k), key)
            library.impl("empty_strided", lambda *a, **k: serve(torch.empty_strided, *a, **k), key)
        mallopt = ctypes.CDLL(None).mallopt  # PyTorch's own CPU kernels call malloc directly.
        mallopt(-6, 511 - fill)  # M_PERTURB fills with the complement of the low byte.
        try:
            yield
        finally:
            mallopt(-6, 0)
    for start, end in spans[1:] if check_bounds else []:
        around = torch.cat([arena[start - 512 : start], arena[end : end + 512]])
        assert (around == fill).all(), f"wrote outside {end - start} bytes that it allocated"
