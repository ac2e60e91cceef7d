"""Imports the user's code. ImportError means "cannot test", and ValueError "bad usage"."""

from __future__ import annotations

import contextlib
import difflib
import importlib
import importlib.abc
import importlib.util
import itertools
import os
import re
import site
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

EARLIER_CALLS = "LAYOUTFUZZ_EARLIER_CALLS"
_files_being_loaded: list[Path] = []
_calls_passed = itertools.count()


class _EnoughLoaded(BaseException):
    pass


def is_rerun() -> bool:
    """A script that calls the API at its top level is run again by the worker that loads its
    kernel. Its earlier calls do nothing, and the call that started the worker ends the script."""
    if _files_being_loaded:
        if next(_calls_passed) < int(os.environ.get(EARLIER_CALLS, "0")):
            return True
        raise _EnoughLoaded
    if os.environ.get("LAYOUTFUZZ_IN_WORKER"):
        raise RuntimeError("importing it starts a search; move that call into a function")
    return False


def is_installed(path: str) -> bool:
    roots = [*site.getsitepackages(), site.getusersitepackages(), os.path.dirname(os.__file__)]
    return any(Path(path).is_relative_to(root) for root in roots)


def file_of(module: ModuleType) -> str:
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and os.path.isfile(file) else ""


def short_path(path: str | Path) -> str:
    """Relative where possible, so that a reproducer replays in another checkout."""
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)


def _explain(name: str, error: BaseException) -> ImportError:
    """One message that points at the user's own line, without our frames."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "importlib" not in frame.filename and frame.filename != __file__
    ]
    place = f" ({short_path(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    cause = str(error).partition("\nException raised from ")[0]  # PyTorch's C++ stack follows.
    return ImportError(f"cannot import {name}: {type(error).__name__}: {cause}{place}")


def _import_file(path: Path) -> ModuleType:
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == str(path):
            return module
    name = path.stem if path.stem not in sys.modules else f"layoutfuzz_target_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    sys.path.insert(0, str(path.parent))  # As for a script, its siblings can be imported.
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    _files_being_loaded.append(path)
    try:
        with contextlib.suppress(_EnoughLoaded):
            spec.loader.exec_module(module)
    finally:
        _files_being_loaded.pop()
    return module


def _file_named(source: str) -> Path | None:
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
    path = _file_named(name)
    try:
        return _import_file(path) if path else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise _explain(name, error) from None


def parse_target(target: str) -> tuple[str, str]:
    """The source and the name in py:FILE.py:NAME or py:module:NAME. NAME may have dots."""
    source, _, name = target.removeprefix("py:").rpartition(":")
    if not source or not name:
        raise ValueError(f"the target '{target}' should read py:FILE.py:NAME or py:module:NAME")
    _file_named(source)
    return source, name


def names_triton(target: str) -> bool:
    """Whether the file of a py: target imports Triton at its top, without running it."""
    path = _file_named(parse_target(target)[0]) if target.startswith("py:") else None
    return bool(path and re.search(rb"^(import|from) triton\b", path.read_bytes(), re.M))


def load_callable(target: str) -> tuple[ModuleType, Callable[..., Any]]:
    source, name = parse_target(target)
    module = import_or_explain(source)
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            near = difflib.get_close_matches(part, dir(found), n=1)
            hint = f"; did you mean '{near[0]}'?" if near else ""
            raise ImportError(f"{source} has no '{name}'{hint}")
        found = getattr(found, part)
    if type(found).__module__.startswith("triton.runtime."):
        raise ValueError(
            f"'{name}' in {source} is a Triton kernel; name the function that launches it"
        )
    if not callable(found):
        raise ImportError(f"'{name}' in {source} is a {type(found).__name__}, not a callable")
    return module, found


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._name, self._action = name, action

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        sys.meta_path.insert(0, self)  # A mere lookup may never be followed by an import.
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_act(module: ModuleType) -> None:
            execute(module)
            self._action()

        spec.loader.exec_module = execute_then_act
        return spec  # type: ignore[no-any-return]


def after_import(name: str, action: Callable[[], None]) -> None:
    """Runs `action` once a module is imported, and before its importer goes on."""
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _AfterImport(name, action))
