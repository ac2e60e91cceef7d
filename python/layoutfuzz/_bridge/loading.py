"""Loads the bridge that fits: one of the package's own, else one from the cache."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import platform
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from layoutfuzz._bridge.compiler import compile_bridge, find_compiler, sources_in
from layoutfuzz._bridge.libtorch import LibTorch, digest_of
from layoutfuzz._cache import cache_root

_PACKAGE = Path(__file__).parent.parent
_SOURCES = _PACKAGE / "bridge-sources"


class Bridge(NamedTuple):
    table: int  # Its address.
    name: str
    is_prebuilt: bool


def _table_in(library: Path) -> int:
    entry = ctypes.CDLL(str(library)).layoutfuzz_bridge
    entry.restype = ctypes.c_void_p
    return int(entry())


def _cache_folder() -> Path:
    """Machines that share a home share it only where a library of one would load on the other."""
    system = "-".join([platform.machine(), *platform.libc_ver()])
    return cache_root() / f"bridges-{digest_of(sources_in(_SOURCES))}-{system}"


def _compile_once(torch: LibTorch, library: Path, notify: Callable[[str], None]) -> int:
    library.parent.mkdir(parents=True, exist_ok=True)
    # The system releases the lock of a process that is killed.
    with library.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            notify("Waiting for another run, which is compiling the bridge")
            fcntl.flock(lock, fcntl.LOCK_EX)
        with contextlib.suppress(OSError):
            return _table_in(library)
        for abandoned in library.parent.glob(f"{library.name}-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        notify(f"Compiling the bridge to PyTorch {torch.release}, once; it takes up to a minute")
        compile_bridge(torch, _SOURCES, library, notify)
    try:
        return _table_in(library)
    except OSError as error:
        raise ImportError(f"the bridge compiled, but does not load: {error}") from None


def load_bridge(package: Path, notify: Callable[[str], None]) -> Bridge:
    """`package` is the folder of the torch that is imported. Raises ImportError."""
    torch = LibTorch(package)
    name = torch.bridge_name
    with contextlib.suppress(OSError):
        return Bridge(_table_in(_PACKAGE / "bridges" / name), name, True)
    library = _cache_folder() / name
    with contextlib.suppress(OSError):
        return Bridge(_table_in(library), name, False)
    find_compiler(torch)
    try:
        return Bridge(_compile_once(torch, library, notify), name, False)
    except OSError as error:
        raise ImportError(
            f"cannot keep the bridge to PyTorch in its cache: {error}; "
            "name another folder in LAYOUTFUZZ_CACHE_DIR"
        ) from None
