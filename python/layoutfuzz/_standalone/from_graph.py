"""Shows work that a CUDA graph does not capture, or captures with its values."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._standalone.side_stream import copy_all, side_stream, storages_in, warm_up


# Exported scripts carry the rest of this file.
class UnjoinedStreamError(AssertionError):
    """The kernel returned with work on a stream that the caller's does not wait for."""


def capture(work: Callable[[], Any], pool: Any) -> tuple[Any, Any]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(side_stream()):
        graph.capture_begin(pool=pool, capture_error_mode="thread_local")
        try:
            results = work()
        finally:
            try:
                graph.capture_end()
            except RuntimeError:  # PyTorch then leaves its allocator and generator capturing.
                end = getattr(torch._C, "_cuda_endAllocateToPool", None)  # From PyTorch 2.8.
                with contextlib.suppress(RuntimeError):
                    (end or torch._C._cuda_endAllocateCurrentStreamToPool)(
                        torch.cuda.current_device(), pool
                    )
                graph_of_pool.cache_clear()
                graph_of_pool()
                raise
    return graph, results


@functools.cache
def graph_of_pool() -> tuple[Any, Any]:
    """It keeps one pool of memory alive for all graphs."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(side_stream()):
        graph.capture_begin(capture_error_mode="thread_local")
        kept = torch.zeros(1, device="cuda")
        graph.capture_end()
    return graph, kept


def from_graph(kernel: Any, on_refusal: Callable[[Exception], None] = print) -> Any:
    """Captures it on other values, and replays it twice. Where that fails, calls it plainly."""

    def call(*args: Any, **kwargs: Any) -> Any:
        storages = storages_in([args, kwargs])
        values = [each.clone() for each in storages]
        try:
            torch.cuda.set_sync_debug_mode("error")  # Cheaper than a capture that fails.
            try:
                # It may move a storage by resizing it, and the old memory must stay as it was.
                warm_up(kernel, args, kwargs)
                torch.cuda.current_stream().wait_stream(side_stream())
                for each, own in zip(storages, values, strict=True):
                    each.copy_(own / 2 if own.is_floating_point() and own.itemsize > 1 else own)
                warm_up(kernel, args, kwargs)
            finally:
                torch.cuda.set_sync_debug_mode("default")
                torch.cuda.synchronize()
            for each in storages:
                each.zero_()
            pool = graph_of_pool()[0].pool()
            torch.cuda.synchronize()
            graph, results = capture(lambda: kernel(*args, **kwargs), pool)
        except Exception as error:
            if "unjoined work" in str(error) and error.__context__ is None:
                raise UnjoinedStreamError(str(error).splitlines()[0]) from None
            on_refusal(error)
            with contextlib.suppress(Exception):  # A library may still hold the capture's error.
                copy_all(storages, values)
                warm_up(kernel, args, kwargs)
            torch.cuda.synchronize()
            copy_all(storages, values)
            return kernel(*args, **kwargs)
        for _ in range(2):
            torch.cuda.synchronize()
            copy_all(storages, values)
            graph.replay()
        torch.cuda.synchronize()
        return results

    return call
