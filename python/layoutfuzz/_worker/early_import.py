"""Imports a library that asks about the GPU, without initialising CUDA.

A process that has initialised it cannot fork, so each worker would spend seconds on that import.
"""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import multiprocessing
import os
import pickle
import sys
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from layoutfuzz._worker.control import CONTROL_SOCKET

_GIVEN_UP = "LAYOUTFUZZ_NO_EARLY_IMPORT"
_NOT_INITIALISED = 3  # A CUresult.
_IDENTITY = ("uuid", "pci_bus_id", "pci_device_id", "pci_domain_id")


def _properties_of(index: int) -> dict[str, Any]:
    found = torch.cuda.get_device_properties(index)
    return {
        name: getattr(found, name)
        for name in dir(found)
        if not name.startswith("_") and name not in _IDENTITY
    }


def _ask_in_fork() -> list[dict[str, Any]]:
    """The properties of each GPU. Empty where CUDA does not work in a fork."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            found = [_properties_of(index) for index in range(torch.cuda.device_count())]
            with open(writer, "wb") as pipe:
                pickle.dump(found, pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(answer) if answer else []


def _is_driver_initialised() -> bool:
    context = ctypes.c_void_p()
    result: int = ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
    return result != _NOT_INITIALISED


def _start_again(*_: object) -> NoReturn:
    """Restarts this process without the early import: a partial import cannot be undone."""
    os.set_inheritable(CONTROL_SOCKET, True)
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, _GIVEN_UP: "1"})


def _answer(stack: contextlib.ExitStack, owner: Any, name: str, answer: Callable[..., Any]) -> None:
    """The library may keep the function, which therefore turns into the real one afterwards."""
    real, current = getattr(owner, name), [answer]
    setattr(owner, name, lambda *args, **kwargs: current[-1](*args, **kwargs))
    stack.callback(current.append, real)
    stack.callback(setattr, owner, name, real)


def import_early(load: Callable[[], object]) -> None:
    """Calls `load`, or leaves it to the workers: with GPUs that differ, or if it needs the device.

    In the last case this process starts again, so call it before anything has been sent.
    """
    is_possible = _GIVEN_UP not in os.environ and torch.version.cuda and not torch.version.hip
    gpus = _ask_in_fork() if is_possible else []
    if not gpus or any(each != gpus[0] for each in gpus):
        return
    properties = SimpleNamespace(**gpus[0])
    with contextlib.ExitStack() as stack:
        _answer(stack, torch.cuda, "is_available", lambda: True)
        _answer(stack, torch.cuda, "device_count", lambda: len(gpus))
        _answer(stack, torch.cuda, "current_device", lambda: 0)
        _answer(stack, torch.cuda, "get_device_properties", lambda device=None: properties)
        _answer(stack, torch.cuda, "_lazy_init", _start_again)
        # Forks would share such a lock, and one that is killed would hold it for good.
        _answer(stack, multiprocessing, "Lock", threading.Lock)
        try:
            driver = importlib.import_module("triton").runtime.driver.active
            _answer(stack, driver.utils, "get_device_properties", _start_again)
            load()
        except Exception:  # A worker will meet the error too if it is real, and report it.
            _start_again()
    if _is_driver_initialised() or threading.active_count() > 1:
        _start_again()
