"""Names a callable so that a worker, and later a replay, can load it."""

from __future__ import annotations

import ast
import functools
import hashlib
import io
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, MethodType, ModuleType
from typing import Any

from layoutfuzz._loading import file_of, import_or_explain, is_installed, short_path
from layoutfuzz._parameters import dispatcher_overload
from layoutfuzz._results import UsageError


def depth_of_caller() -> int:
    """The `stacklevel` at which a warning names the user's line that called into this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    return depth


def _calling_module() -> ModuleType:
    name = sys._getframe(depth_of_caller() - 1).f_globals.get("__name__", "")
    return sys.modules.get(name) or ModuleType("__main__")


def _source_of(module: ModuleType) -> str | None:
    """A module's name where importing that finds it, else its file. None for a notebook."""
    file, name = file_of(module), module.__name__
    if not file:
        return None if name == "__main__" else name
    if is_installed(file) or not file.endswith(".py"):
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
        file = file_of(module)
        if file and not is_installed(file):
            yield module


@functools.cache
def _guarded_names(script: str) -> set[str]:
    """What a script binds under `if __name__ == "__main__"`, which a worker does not run."""
    guards = [
        node
        for node in ast.parse(Path(script).read_bytes()).body
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    ]
    names = set()
    for node in (inner for guard in guards for inner in ast.walk(guard)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
    return names


def _bindings_of(value: Any) -> Iterator[tuple[ModuleType, str]]:
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    for name in (getattr(value, "__qualname__", ""), getattr(value, "__name__", "")):
        found: Any = module
        for part in name.split("."):
            found = getattr(found, part, None)
        if module is not None and found is value:
            yield module, name
    for holder in [*([module] if module else []), *_own_modules()]:
        for name, held in list(vars(holder).items()):
            if held is value and name.isidentifier():
                yield holder, name


def _import_path_of(value: Any) -> tuple[str, str] | None:
    """The source and the dotted name under which an import finds this very object."""
    owner = getattr(value, "__self__", None)
    if owner is not None and not isinstance(owner, ModuleType):  # Such as Function.apply.
        path = _import_path_of(owner)
        return path and (path[0], f"{path[1]}.{value.__name__}")
    for module, name in _bindings_of(value):
        source = _source_of(module)
        is_script = source and module.__name__ == "__main__"
        if source and not (is_script and name.split(".")[0] in _guarded_names(file_of(module))):
            return source, name
    return None


def _fetch(source: str, name: str) -> Any:
    """Saved pickles call it by this name, in this module."""
    return functools.reduce(getattr, name.split(".") if name else [], import_or_explain(source))


def _pickled(function: Callable[..., Any]) -> tuple[bytes, str | None]:
    """Also names a source that must be imported first."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        """What a module holds is imported rather than copied: a Triton kernel has no pickle."""

        uses_operators = False

        def reducer_override(self, value: Any) -> Any:
            if type(value).__name__ in ("OpOverload", "OpOverloadPacket"):
                self.uses_operators = True
                return _fetch, ("torch", f"ops.{value}")
            if isinstance(value, CodeType) and "ops" in value.co_names:
                self.uses_operators = True
            if isinstance(value, ModuleType) and (source := _source_of(value)):
                return _fetch, (source, "")
            path = _import_path_of(value) if callable(value) and value is not _fetch else None
            # cloudpickle would copy an inherited method, such as Function.apply, with all it uses.
            owner = getattr(value, "__self__", None) if isinstance(value, MethodType) else None
            if not path and isinstance(owner, type) and value.__name__ not in vars(owner):
                return getattr, (owner, value.__name__)
            return (_fetch, path) if path else super().reducer_override(value)

    buffer = io.BytesIO()
    pickler = Pickler(buffer)
    try:
        pickler.dump(function)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise UsageError(
            f"{function!r} cannot be sent to a worker ({error}); "
            "define it, and what it uses, at the top level of a module"
        ) from None
    # torch.ops does not say who registered an operator, but the caller's imports have.
    return buffer.getvalue(), _source_of(_calling_module()) if pickler.uses_operators else None


def target_of(function: Callable[..., Any] | str, out: Path) -> str:
    """A lambda, a closure or a local class is pickled into `out`, beside the reproducers."""
    if isinstance(function, str):
        return function
    if not callable(function):
        raise UsageError(f"{function!r} is not callable")
    if path := _import_path_of(function):
        return "py:{}:{}".format(*path)
    data, needed = _pickled(function)
    loader = out / "callables" / f"pickled_{hashlib.sha256(data).hexdigest()[:12]}.py"
    loader.parent.mkdir(parents=True, exist_ok=True)
    loader.with_suffix(".pickle").write_bytes(data)
    first = f"layoutfuzz._loading.import_or_explain({needed!r})\n" if needed else ""
    loader.write_text(
        f"import pathlib\nimport pickle\n\nimport layoutfuzz\n\n{first}"
        'call = pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes())\n'
    )
    return f"py:{short_path(loader)}:call"


def operator_of(function: Callable[..., Any] | str) -> str | None:
    """The name of a torch.library operator, whose schema then says what it writes."""
    overload = dispatcher_overload(function)
    return None if overload is None or overload.namespace == "aten" else str(overload.name())


def label_of(function: Callable[..., Any] | str) -> str:
    """A word to name its operator by."""
    if isinstance(function, str):
        name = function.rpartition(":")[2].removesuffix(".apply")
    elif overload := dispatcher_overload(function):
        name = overload.__name__.partition(".")[0]
    elif isinstance(function, functools.partial):
        return label_of(function.func)
    else:
        owner = getattr(function, "__self__", None)
        named = owner if isinstance(owner, type) else function
        name = getattr(named, "__name__", type(named).__name__)
    return name if name.isidentifier() and name.isascii() else "kernel"
