"""Watches calls of dispatcher operators: a package's own, and with "aten" PyTorch's."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from layoutfuzz._record.entry_points import EntryPoint, Kind
from layoutfuzz._record.interception import Interceptor, Observer, is_traced

_PYTORCHS_OWN = {"aten", "prim", "prims", "profiler", "c10d", "_c10d_functional", "inductor"}


def _entry_point(overload: Any, imports: list[str]) -> EntryPoint:
    namespace, _, name = overload.name().partition("::")
    return EntryPoint(Kind.OPERATOR, overload, namespace, name, imports=imports)


class _AtenMode(TorchDispatchMode):  # type: ignore[misc]
    """It sees what a backward pass calls too, which never goes through Python."""

    def __init__(self, observe: Observer) -> None:
        super().__init__()
        self._observe = observe
        self._entries: dict[Any, EntryPoint] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or the first call would import it.

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "namespace", "") != "aten":
            return func(*args, **kwargs or {})
        if func not in self._entries:
            self._entries[func] = _entry_point(func, [])
        return self._observe(self._entries[func], func, args, kwargs or {})


class OperatorWatcher:
    """A dispatch mode slows every operator, so only ATen gets one. Others' calls are wrapped."""

    def __init__(self, packages: list[str], interceptor: Interceptor, observe: Observer) -> None:
        self._packages, self._interceptor, self._observe = packages, interceptor, observe
        self._entries: dict[Any, EntryPoint] = {}
        self._undo = contextlib.ExitStack()

    def install(self) -> None:
        for owner in torch._ops.OpOverload, torch._ops.OpOverloadPacket:
            self._undo.callback(setattr, owner, "__call__", owner.__call__)
            owner.__call__ = self._watched(owner.__call__)
        if "aten" in self._packages:
            self._undo.enter_context(_AtenMode(self._observe))

    def remove(self) -> None:
        self._undo.close()

    def _watched(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def watched(op: Any, /, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            entry = None if is_traced() else self._entry_of(op, args, kwargs)
            if entry is None:
                return call(op, *args, **kwargs)
            return self._observe(entry, lambda *a, **k: call(op, *a, **k), args, kwargs)

        return watched

    def _entry_of(self, op: Any, args: Any, kwargs: Any) -> EntryPoint | None:
        is_packet = isinstance(op, torch._ops.OpOverloadPacket)
        name = op._qualified_op_name if is_packet else op._schema.name
        if name.partition("::")[0] in _PYTORCHS_OWN:
            return None
        try:
            if is_packet:
                op = getattr(op, torch._C._jit_resolve_packet(name, *args, **kwargs) or "default")
        except RuntimeError:
            return None  # The call itself will say what is wrong with it.
        if op not in self._entries and (imports := self._imports_for(name)) is not None:
            self._entries[op] = _entry_point(op, imports)
        return self._entries.get(op)

    def _imports_for(self, name: str) -> list[str] | None:
        """The modules that register an operator of the packages; None for anyone else's."""
        definition = torch._library.custom_ops.OPDEFS.get(name)
        definer = getattr(getattr(definition, "_init_fn", None), "__module__", "")
        caller = sys._getframe(3).f_globals.get("__name__", "")
        homes = [each for each in (definer, caller) if self._interceptor.package_of(each)]
        roots = {package.partition(".")[0] for package in self._packages}
        if not homes and name.partition("::")[0] not in roots:
            return None
        own = [definer] if definer else self._interceptor.imported or [caller]
        return [each for each in dict.fromkeys([*own, *homes]) if each and each != "__main__"]
