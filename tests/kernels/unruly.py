"""Kernels for aten::neg that try a campaign's patience."""

import os
import time
from pathlib import Path

import torch

_hoard = []


def leaks(x):
    _hoard.append(b"x" * (16 << 20))
    return -x


def devours(x):
    while not x.is_contiguous():
        _hoard.append(b"x" * (16 << 20))
    return -x


def hangs(x):
    Path(os.environ["PID_FILE"]).write_text(f"{os.getpid()} {os.getppid()}")
    time.sleep(1000)


def three_bugs(x):
    """Rare enough that they are found far apart, and slow enough to be killed in between."""
    time.sleep(0.001)
    if x.dim() == 3 and x.dtype == torch.float64:
        raise IndexError("lost a dimension")
    if 0 in x.stride() and x.numel() > 1 and x.dtype == torch.float32:
        os.abort()
    return -x + (x.storage_offset() > 0 and x.dtype == torch.int64)
