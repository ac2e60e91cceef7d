"""Shows work that is queued on another stream than the caller's, without waiting for it."""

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
def with_late_inputs(kernel: Any) -> Any:
    """Calls it on a side stream. Until that stream gets to them, the inputs are zero."""

    def call(*args: Any, **kwargs: Any) -> Any:
        storages = storages_in([args, kwargs])
        values = [each.clone() for each in storages]
        started = time.perf_counter()
        warm_up(kernel, args, kwargs)
        delay = min(0.003 + 3 * (time.perf_counter() - started), 0.05)
        torch.cuda.synchronize()
        for each in storages:
            each.zero_()
        torch.cuda.synchronize()
        try:
            with torch.cuda.stream(side_stream()):
                hold_up_stream(delay)
                copy_all(storages, values)
                return kernel(*args, **kwargs)
        finally:
            torch.cuda.synchronize()

    return call
