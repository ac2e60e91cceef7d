"""A `py:` target: one Python callable, which implements whichever operator the user names."""

from __future__ import annotations

import contextlib
import difflib
import importlib
import inspect
import json
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from layoutfuzz._adapters.protocol import Context
from layoutfuzz._loading import file_named, import_or_explain, parse_target
from layoutfuzz._worker import environment
from layoutfuzz._worker.backward import BackwardCaller, ReferenceBackwardCaller
from layoutfuzz._worker.caller import Caller


def _load_callable(target: str) -> tuple[ModuleType, Callable[..., Any]]:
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


class CallableAdapter:
    def __init__(self, name: str, context: Context) -> None:
        self._name, self._context = name, context
        self.module, self.function = _load_callable(name)
        with contextlib.suppress(OSError, TypeError, ImportError):
            # A kernel may import Triton only when called, which is after the campaign is planned.
            if re.search(r"^\s+(import|from) triton\b", inspect.getsource(self.module), re.M):
                importlib.import_module("triton")
        self.compiles = "triton" in sys.modules
        self.is_interpreted = context.on_cpu and self.compiles

    @staticmethod
    def preload(name: str, device: str) -> None:
        path = file_named(parse_target(name)[0]) if device.startswith("cuda") else None
        if path and re.search(rb"^(import|from) triton\b", path.read_bytes(), re.M):
            with contextlib.suppress(ImportError):
                importlib.import_module("triton")

    def operators(self) -> list[str] | None:
        return None

    def caller(self, schema: str) -> Caller:
        parsed = json.loads(schema)
        launches, candidate = self._context.launches, self._context.candidate
        if not parsed["name"].endswith(".backward"):
            caller = Caller(self.function, parsed, launches)
        elif isinstance(candidate, CallableAdapter):
            caller = ReferenceBackwardCaller(self.function, parsed, launches, candidate.function)
        else:
            caller = BackwardCaller(self.function, parsed, launches)
        if parsed["name"].startswith("custom::") and (mistake := caller.mismatch()):
            raise ValueError(f"{parsed['name']}: args: {self._name} {mistake}")
        return caller

    def provenance(self) -> dict[str, Any] | None:
        # A wrapper, such as those of layoutfuzz.cute_dsl, carries the version of what it wraps.
        version = getattr(self.function, "__version__", None)
        return environment.provenance_of(self.module, version)
