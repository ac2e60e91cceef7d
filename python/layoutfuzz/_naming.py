"""Names a callable so that a worker, and later a replay, can load it."""

from __future__ import annotations

import functools
import hashlib
import io
import os
import pickle
import site
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from layoutfuzz._loading import import_or_explain, short_path
from layoutfuzz._results import UsageError


def _is_installed(path: str) -> bool:
    roots = [*site.getsitepackages(), site.getusersitepackages(), os.path.dirname(os.__file__)]
    return any(Path(path).is_relative_to(root) for root in roots)


def search_path() -> str:
    """What pytest or the user has added to sys.path."""
    ours = Path(__file__).parent.parent
    added = [p for p in sys.path if Path(p).is_dir() and not _is_installed(p) and Path(p) != ours]
    return os.pathsep.join(dict.fromkeys(map(short_path, added)))


def _file_of(module: ModuleType) -> str:
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and os.path.isfile(file) else ""


def _source_of(module: ModuleType) -> str | None:
    """A module's name where importing that finds it, else its file. None for a notebook."""
    file, name = _file_of(module), module.__name__
    if not file:
        return None if name == "__main__" else name
    if _is_installed(file) or not file.endswith(".py"):
        return name
    stem = Path(*name.split("."))
    is_importable = any(
        Path(root).absolute() / stem in (Path(file).with_suffix(""), Path(file).parent)
        for root in sys.path
    )
    return (
        name
        if is_importable and ("." in name or file.endswith("__init__.py"))
        else short_path(file)
    )


def _own_modules() -> Iterator[ModuleType]:
    for module in list(sys.modules.values()):
        file = _file_of(module)
        if file and not _is_installed(file):
            yield module


def _home_of(value: Any) -> tuple[str, str] | None:
    """The source and the dotted name under which an import finds this very object."""
    owner = getattr(value, "__self__", None)
    if owner is not None and not isinstance(owner, ModuleType):  # Such as Function.apply.
        home = _home_of(owner)
        return home and (home[0], f"{home[1]}.{value.__name__}")
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    if module is not None and (source := _source_of(module)):
        for name in (getattr(value, "__qualname__", ""), getattr(value, "__name__", "")):
            found = functools.reduce(
                lambda at, part: getattr(at, part, None), name.split("."), module
            )  # type: ignore[arg-type]
            if found is value:
                return source, name
    for holder in [*([module] if module else []), *_own_modules()]:
        for name, held in vars(holder).items():
            if held is value and name.isidentifier() and (source := _source_of(holder)):
                return source, name
    return None


def _fetch(source: str, name: str) -> Any:
    return functools.reduce(getattr, name.split(".") if name else [], import_or_explain(source))


def _pickled(function: Callable[..., Any]) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        """What a module holds is imported rather than copied: a Triton kernel has no pickle."""

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, ModuleType) and (source := _source_of(value)):
                return _fetch, (source, "")
            home = _home_of(value) if callable(value) and value is not _fetch else None
            return (_fetch, home) if home else super().reducer_override(value)

    buffer = io.BytesIO()
    try:
        Pickler(buffer).dump(function)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise UsageError(
            f"{function!r} cannot be sent to a worker ({error}); "
            "define it, and what it uses, at the top level of a module"
        ) from None
    return buffer.getvalue()


def target_of(function: Callable[..., Any] | str, out: Path) -> str:
    """A lambda, a closure or a local class is pickled into `out`, beside the reproducers."""
    if isinstance(function, str):
        return function
    if not callable(function):
        raise UsageError(f"{function!r} is not callable")
    if home := _home_of(function):
        return "py:{}:{}".format(*home)
    data = _pickled(function)
    loader = out / "callables" / f"pickled_{hashlib.sha256(data).hexdigest()[:12]}.py"
    loader.parent.mkdir(parents=True, exist_ok=True)
    loader.with_suffix(".pickle").write_bytes(data)
    loader.write_text(
        "import pathlib\nimport pickle\n\n"
        'call = pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes())\n'
    )
    return f"py:{short_path(loader)}:call"


def label_of(function: Callable[..., Any] | str) -> str:
    """A word to name its operator by."""
    if isinstance(function, str):
        name = function.rpartition(":")[2].removesuffix(".apply")
    elif isinstance(function, functools.partial):
        return label_of(function.func)
    else:
        owner = getattr(function, "__self__", None)
        named = owner if isinstance(owner, type) else function
        name = getattr(named, "__name__", type(named).__name__)
    return name if name.isidentifier() and name.isascii() else "kernel"
