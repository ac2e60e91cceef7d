"""Kernels for aten::neg that try a campaign's patience."""

import importlib
import itertools
import os
import subprocess
import time
from pathlib import Path

import torch

from layoutfuzz._worker.launches import Launches

_hoard = []
_calls = itertools.count()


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


def builds_on_first_use(x):
    if next(_calls) == 0:
        subprocess.run([os.environ["COMPILER"], "3"], check=True)
        for number in range(30):
            importlib.import_module(f"slow{number}")
    return -x


def builds_for_ever(x):
    if next(_calls) == 8:
        subprocess.run([os.environ["COMPILER"], "1000"], check=True)
    return -x


def stalls_once(x):
    stalled = Path(os.environ["STALL_FILE"])
    if not stalled.exists():
        stalled.touch()
        time.sleep(1000)
    return -x


def corrupts_its_worker(x):
    """As a wild write does, it breaks the harness for a later call."""
    if next(_calls) == 20:
        Launches.begin_call = lambda *_: int("corrupted")
    return -x


def corrupts_the_reference(x):
    if next(_calls) == 20:
        os.environ["IS_CORRUPTED"] = "1"
    return -x


def fragile_reference(x):
    return os.abort() if "IS_CORRUPTED" in os.environ else -x


def three_bugs(x):
    """Rare enough that they are found far apart, and slow enough to be killed in between."""
    time.sleep(0.001)
    if x.dim() == 3 and x.dtype == torch.float64:
        x.view(-1, x.numel() + 1)
    if x.dtype == torch.float32 and any(
        n > 1 and s == 0 for n, s in zip(x.shape, x.stride(), strict=True)
    ):
        os.abort()
    return -x + (x.storage_offset() > 0 and x.dtype == torch.int64)
