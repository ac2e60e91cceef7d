"""Lets one worker at a time take up to half of a GPU's free memory."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator

import torch

from layoutfuzz._worker.progress import Progress


@contextlib.contextmanager
def gpu_share(input_bytes: int, progress: Progress) -> Iterator[None]:
    """The inputs come on top of what PyTorch allocates. Raises MemoryError if they are too many."""
    device = torch.cuda.get_device_properties(torch.cuda.current_device())
    name = f"layoutfuzz-{os.getuid()}-{device.uuid}.lock"
    with open(os.path.join(tempfile.gettempdir(), name), "a") as lock:
        progress.report(True)  # Waiting is no hang.
        fcntl.flock(lock, fcntl.LOCK_EX)
        progress.report(False)
        free, total = torch.cuda.mem_get_info()
        if input_bytes > free // 2:
            raise MemoryError
        allowed = torch.cuda.memory_reserved() + free // 2 - input_bytes
        fraction = torch.cuda.get_per_process_memory_fraction()
        torch.cuda.set_per_process_memory_fraction(min(allowed / total, fraction))
        try:
            yield
        finally:
            torch.cuda.set_per_process_memory_fraction(fraction)
            with contextlib.suppress(RuntimeError):  # The device may have faulted.
                torch.cuda.empty_cache()
