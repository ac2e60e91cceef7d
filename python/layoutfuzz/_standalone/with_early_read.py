"""Shows a stream of the kernel's own that the caller's is not made to wait for."""

import time
from typing import Any

import torch

from layoutfuzz._standalone.side_stream import (
    copy_all,
    hold_up_stream,
    side_stream,
    storages_in,
    warm_up,
)


# Exported scripts carry the rest of this file.
def with_early_read(kernel: Any) -> Any:
    """Holds up each stream that the kernel turns to, and keeps what the caller's stream sees."""

    def call(*args: Any, **kwargs: Any) -> Any:
        inputs = storages_in([args, kwargs])
        values = [each.clone() for each in inputs]
        started = time.perf_counter()
        warm_up(kernel, args, kwargs)
        delay = min(0.003 + 3 * (time.perf_counter() - started), 0.05)
        torch.cuda.synchronize()
        copy_all(inputs, values)
        torch.cuda.synchronize()
        set_stream, seen = torch.cuda.set_stream, {side_stream()}

        def set_and_hold_up(stream: Any) -> None:
            set_stream(stream)
            if stream is not None and stream not in seen:
                seen.add(stream)
                hold_up_stream(delay)

        with torch.cuda.stream(side_stream()):
            torch.cuda.set_stream = set_and_hold_up
            try:
                results = kernel(*args, **kwargs)
                storages = storages_in([args, kwargs, results])
                # Not clone(): allocating may wait for the device.
                early = [each.cpu() for each in storages]
            finally:
                torch.cuda.set_stream = set_stream
                torch.cuda.synchronize()
        copy_all(storages, early)
        return results

    return call
