"""Imports the user's code. ImportError means "cannot test", and ValueError "bad usage".

The loaders of pickled kernels, which are saved beside reproducers, call import_or_explain by name.
"""

from __future__ import annotations

import importlib
import itertools
import os
import site
import sys
import sysconfig
import traceback
from pathlib import Path
from types import ModuleType

from layoutfuzz._standalone.import_file import import_file

EARLIER_CALLS = "LAYOUTFUZZ_EARLIER_CALLS"
CPP_STACK = "\nException raised from "  # Starts the C++ stack that PyTorch adds to an error's text.
_files_being_loaded: list[Path] = []
_calls_skipped = itertools.count()
_failed_preloads: dict[str, ImportError] = {}


class _ReachedApiCall(BaseException):
    """Stops a script that is being loaded, at the call that started this worker."""


def is_rerun() -> bool:
    """A script that calls the API at its top level is run again by the worker that loads its
    kernel. Its earlier calls do nothing, and the call that started the worker ends the script."""
    if _files_being_loaded:
        if next(_calls_skipped) < int(os.environ.get(EARLIER_CALLS, "0")):
            return True
        raise _ReachedApiCall
    if os.environ.get("LAYOUTFUZZ_IN_WORKER"):
        raise RuntimeError("importing it starts a search; move that call into a function")
    return False


def is_installed(path: str) -> bool:
    roots = [*site.getsitepackages(), site.getusersitepackages(), os.path.dirname(os.__file__)]
    return any(Path(path).is_relative_to(root) for root in roots)


def added_search_path() -> list[Path]:
    """What pytest or the user has added to sys.path."""
    ours = Path(__file__).absolute().parent.parent, Path(sysconfig.get_path("scripts"))
    folders = [Path(each).absolute() for each in sys.path]
    return [f for f in folders if f.is_dir() and not is_installed(str(f)) and f not in ours]


def file_of(module: ModuleType) -> str:
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and os.path.isfile(file) else ""


def short_path(path: str | Path) -> str:
    """Relative where possible, so that a reproducer replays in another checkout."""
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)


def _explain(name: str, error: BaseException) -> ImportError:
    """One message that points at the user's own line, without our frames."""
    ours = __file__, import_file.__code__.co_filename
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "importlib" not in frame.filename and frame.filename not in ours
    ]
    place = f" ({short_path(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    cause = str(error).partition(CPP_STACK)[0]
    return ImportError(f"cannot import {name}: {type(error).__name__}: {cause}{place}")


def _forget(path: Path) -> None:
    """As a failed `import` does, or the next attempt would return a half-defined module."""
    for name, module in list(sys.modules.items()):
        if file_of(module) == str(path):
            del sys.modules[name]


def _import_until_api_call(path: Path) -> ModuleType:
    _files_being_loaded.append(path)
    try:
        module: ModuleType = import_file(str(path))
    except _ReachedApiCall:
        module = import_file(str(path))  # It is in sys.modules now, with what it had defined.
    except BaseException:
        _forget(path)
        raise
    finally:
        _files_being_loaded.pop()
    return module


def file_named(source: str) -> Path | None:
    """None for the name of a module."""
    if not source.endswith(".py") and os.sep not in source:
        return None
    # A pickled kernel names files from where it was found, which a replay puts on the search path.
    for folder in ["", *(sys.path if _files_being_loaded else [])]:
        if (path := Path(folder, Path(source).expanduser())).is_file():
            return path.resolve()
    raise ImportError(f"cannot load {source}: there is no such file")


def import_or_explain(name: str) -> ModuleType:
    """A module by name, or by path when the name ends in .py."""
    if name in _failed_preloads:
        raise _failed_preloads[name]
    path = file_named(name)
    try:
        return _import_until_api_call(path) if path else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise _explain(name, error) from None


def preload(name: str) -> ModuleType | None:
    """Keeps the error for whoever needs the module. A second attempt would meet what the first
    left behind, such as CUDA half initialised before a fork, and so hide the cause."""
    try:
        return import_or_explain(name)
    except ImportError as error:
        _failed_preloads[name] = error
        return None


def parse_target(target: str) -> tuple[str, str]:
    """The source and the name in py:FILE.py:NAME or py:module:NAME. NAME may have dots."""
    source, _, name = target.removeprefix("py:").rpartition(":")
    if not source or not name:
        raise ValueError(f"the target '{target}' should read py:FILE.py:NAME or py:module:NAME")
    file_named(source)
    return source, name
