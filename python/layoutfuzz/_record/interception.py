"""Wraps a package's functions, and the methods of its classes, as its modules are imported.

A profile hook would need no wrappers, but makes all other Python several times slower.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

from layoutfuzz._record.entry_points import EntryPoint, Kind

Observer = Callable[[EntryPoint, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]


def is_traced() -> bool:
    """torch.compile takes this for a constant, and so sees through a wrapper."""
    torch = sys.modules["torch"]
    return bool(torch.compiler.is_compiling() or torch.jit.is_tracing())


class _WrappingLoader:
    """Stands in for a module's loader until that has run."""

    def __init__(self, loader: Any, interceptor: Interceptor) -> None:
        self._loader, self._interceptor = loader, interceptor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._interceptor.import_and_wrap(module, self._loader)


class Interceptor:
    def __init__(self, packages: Sequence[str], observe: Observer) -> None:
        self._packages, self._observe = packages, observe
        self._wrappers: dict[int, tuple[Any, Any]] = {}  # By the original's address.
        self._members: dict[tuple[type, str], Any] = {}  # The originals.
        self._import_depth = 0
        self._waiting: list[ModuleType] = []  # For torch, without which no class can be judged.
        self.is_active = False
        self.imported: list[str] = []  # From outside the packages; these import the rest.

    def package_of(self, module: object) -> str | None:
        if not isinstance(module, str):
            return None
        return next((p for p in self._packages if f"{module}.".startswith(f"{p}.")), None)

    def install(self) -> None:
        self.is_active = True
        sys.meta_path.insert(0, self)
        for name, module in list(sys.modules.items()):
            if self.package_of(name) and isinstance(module, ModuleType):
                self.imported.append(name)
                self._waiting.append(module)
        self.wrap_waiting_modules()

    def wrap_waiting_modules(self) -> None:
        """Call it again once torch is imported."""
        waiting, self._waiting = self._waiting, []
        for module in waiting:
            self._wrap_module(module)
        self._rebind({address: pair[1] for address, pair in self._wrappers.items()})

    def remove(self) -> None:
        self.is_active = False
        sys.meta_path.remove(self)
        self._rebind({id(wrapper): original for original, wrapper in self._wrappers.values()})
        for (owner, name), member in self._members.items():
            type.__setattr__(owner, name, member)

    @staticmethod
    def _rebind(replacements: dict[int, Any]) -> None:
        """For the names that `from package import name` has made."""
        for module in list(sys.modules.values()) if replacements else []:
            scope = vars(module) if type(module) is ModuleType else {}
            scope.update(
                {k: replacements[id(v)] for k, v in scope.items() if id(v) in replacements}
            )

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path if self.package_of(name) else []:
            find = None if finder is self else getattr(finder, "find_spec", None)
            spec: Any = find and find(name, path, target)
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _WrappingLoader(spec.loader, self)
                return spec  # type: ignore[no-any-return]
        return None

    def import_and_wrap(self, module: ModuleType, loader: Any) -> None:
        self._import_depth += 1
        try:
            loader.exec_module(module)
        finally:
            self._import_depth -= 1
        if self._import_depth == 0:
            self.imported.append(module.__name__)
        if self.is_active:
            self._wrap_module(module)

    def _wrap_module(self, module: ModuleType) -> None:
        if "torch" not in sys.modules:
            self._waiting.append(module)
            return
        home, scope = module.__name__, vars(module)
        for name, value in list(scope.items()):
            # By type alone: a lazy object may import or fail when it is asked anything.
            is_class = issubclass(type(value), type)
            if not (is_class or _is_function(value)):
                continue
            if id(value) in self._wrappers:
                scope[name] = self._wrappers[id(value)][1]
            elif value.__module__ == home and is_class:
                self._wrap_class(value, home, name)
            elif value.__module__ == home and not name.startswith("__"):
                entry = EntryPoint(Kind.FUNCTION, None, home, name, self.package_of(home) or "")
                scope[name] = entry.owner = self._wrapped(entry, value)
                self._wrappers[id(value)] = value, entry.owner

    def _wrap_class(self, owner: Any, home: str, name: str) -> None:
        for key, member in list(vars(owner).items()):
            is_decorated = type(member) in (staticmethod, classmethod)
            original = member.__func__ if is_decorated else member
            is_method = type(original) is FunctionType and _is_function(original)
            kind = _kind_of(owner, key, member) if is_method else None
            if kind is None or (owner, key) in self._members:
                continue
            entry = EntryPoint(kind, owner, home, name, self.package_of(home) or "")
            if kind is Kind.METHOD:
                entry.member = f"{key}.__func__" if type(member) is classmethod else key
            wrapper = self._wrapped(entry, original)
            with contextlib.suppress(TypeError):  # The class may allow no change.
                type.__setattr__(owner, key, type(member)(wrapper) if is_decorated else wrapper)
                self._members[owner, key] = member

    def _wrapped(self, entry: EntryPoint, function: Any) -> Any:
        entry.function = function

        @functools.wraps(function)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if is_traced() or not self.is_active:
                return function(*args, **kwargs)
            return self._observe(entry, function, args, kwargs)

        # TorchScript reads the source, and looks its names up in the function's own module.
        vars(recorded)["__prepare_scriptable__"] = lambda: function
        return recorded


def _kind_of(owner: type, name: str, member: Any) -> Kind | None:
    torch = sys.modules["torch"]
    is_forward = name == "forward" and type(member) is not classmethod
    if issubclass(owner, torch.autograd.Function):
        return Kind.AUTOGRAD_FUNCTION if is_forward else None
    if issubclass(owner, torch.nn.Module) and is_forward:
        return Kind.MODULE
    return Kind.METHOD if name == "__call__" or not name.startswith("_") else None


def _is_function(value: Any) -> bool:
    """One written in Python that returns at once, or one of an extension module."""
    if type(value) is type(len):
        return True
    return type(value) is FunctionType and not (
        inspect.isgeneratorfunction(value) or inspect.iscoroutinefunction(value)
    )
