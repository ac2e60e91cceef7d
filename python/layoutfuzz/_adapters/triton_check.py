"""Tells a broken Triton from a broken kernel, by running one that cannot be wrong."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import tempfile

import torch
import triton
import triton.language as tl

from layoutfuzz._worker.caller import synchronize
from layoutfuzz._worker.error_text import describe


@triton.jit
def store_one(target):  # type: ignore[no-untyped-def]
    tl.store(target, 1)


@functools.cache
def _error_of_trivial_kernel(device: str) -> Exception | None:
    from unittest import mock  # It imports asyncio.

    # In an empty cache, or what was compiled before the toolchain broke would still run.
    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.dict(os.environ, TRITON_CACHE_DIR=empty),
    ):
        try:
            triton.jit(store_one.fn)[(1,)](torch.empty(1, dtype=torch.int32, device=device))
        except Exception as error:
            return error
    return None


def trivial_failure(error: Exception) -> str:
    cause = re.sub(rf"{re.escape(tempfile.gettempdir())}/[\w./-]+", "...", describe(error))
    return f"Triton cannot run even a trivial kernel: {cause}"


def toolchain_failure(error: BaseException, device: str) -> str | None:
    """What is wrong with Triton, if a trivial kernel fails as this one did."""
    trivial = None
    with contextlib.suppress(Exception):
        synchronize(device)  # A device that this kernel has broken would fail any other.
        trivial = _error_of_trivial_kernel(device)
    if trivial is None or type(trivial) is not type(error):
        return None
    return trivial_failure(trivial)
