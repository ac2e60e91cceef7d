"""The targets `recorded:DIR` and `specs`, whose operators each name a target of their own."""

from __future__ import annotations

import contextlib
import importlib
import json
import sys
from typing import Any

from layoutfuzz._adapters.protocol import Context
from layoutfuzz._adapters.triton_support import library_uses_triton
from layoutfuzz._loading import preload
from layoutfuzz._worker import environment
from layoutfuzz._worker.caller import Caller

_NOT_THE_LIBRARY = {"torch", *sys.stdlib_module_names}


class CollectionAdapter:
    """It calls nothing itself. A module that does not import fails only its own operators."""

    may_call_custom_ops = True

    def __init__(self, name: str, context: Context) -> None:
        # All at once, so that a spare worker is ready when a crash calls for it.
        modules = filter(None, map(preload, context.preloads))
        own = [each for each in modules if each.__name__.partition(".")[0] not in _NOT_THE_LIBRARY]
        self.module = next(iter(own), None)
        self.compiles = not context.on_cpu or library_uses_triton()
        self.is_interpreted = context.on_cpu and self.compiles

    @staticmethod
    def preload(name: str, device: str) -> None:
        """Most libraries import these. They take seconds, and leave the device alone."""
        for module in "triton", "torch._dynamo":
            with contextlib.suppress(ImportError):
                importlib.import_module(module)

    def operators(self) -> list[str] | None:
        return []

    def caller(self, schema: str) -> Caller:
        raise ValueError(f'the spec of {json.loads(schema)["name"]} names no "callable"')

    def provenance(self) -> dict[str, Any] | None:
        return environment.provenance_of(self.module, None) if self.module else None
