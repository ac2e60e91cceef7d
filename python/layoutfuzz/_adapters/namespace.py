"""An `ops:` target: the operators of one torch.library namespace, called as Python calls them."""

from __future__ import annotations

import importlib.util
import json
import sys
from typing import Any

import torch

from layoutfuzz._adapters.protocol import Context
from layoutfuzz._adapters.python_callable import caller_of
from layoutfuzz._adapters.triton_support import library_uses_triton
from layoutfuzz._loading import import_or_explain
from layoutfuzz._worker import environment
from layoutfuzz._worker.caller import Caller


class NamespaceAdapter:
    may_call_custom_ops = True

    def __init__(self, name: str, context: Context) -> None:
        self._namespace, self._context = name.removeprefix("ops:"), context
        # With a candidate it serves a collection, whose specs say what to import.
        if context.candidate is None:
            for module in context.preloads:
                import_or_explain(module)
            # A package mostly has the name of its namespace.
            if not self._names() and importlib.util.find_spec(self._namespace):
                import_or_explain(self._namespace)
            if not self._names():
                raise ImportError(
                    f"PyTorch knows no operator in the namespace '{self._namespace}'; "
                    "name the module that registers them with --import"
                )
        self.module = sys.modules.get(self._namespace)
        self.compiles = library_uses_triton()
        self.is_interpreted = context.on_cpu and self.compiles

    @staticmethod
    def preload(name: str, device: str) -> None:
        pass

    def _names(self) -> list[str]:
        everything = torch._C._dispatch_get_all_op_names()
        return [name for name in everything if name.startswith(f"{self._namespace}::")]

    def operators(self) -> list[str] | None:
        return self._names()

    def caller(self, schema: str) -> Caller:
        parsed = json.loads(schema)
        for module in parsed["imports"]:
            import_or_explain(module)
        name = parsed["name"].removesuffix(".backward")
        if name not in self._names():
            raise ImportError(f"PyTorch knows no operator {name}; --import what registers it")
        base, _, overload = name.partition("::")[2].partition(".")
        packet = getattr(getattr(torch.ops, self._namespace), base)
        return caller_of(getattr(packet, overload or "default"), parsed, self._context.launches)

    def provenance(self) -> dict[str, Any] | None:
        return environment.provenance_of(self.module, None) if self.module else None
