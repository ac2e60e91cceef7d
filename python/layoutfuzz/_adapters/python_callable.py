"""A `py:` target: one Python callable, which implements whichever operator the user names."""

from __future__ import annotations

import contextlib
import difflib
import importlib
import inspect
import itertools
import json
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from layoutfuzz._adapters.protocol import Context
from layoutfuzz._loading import file_named, import_or_explain, parse_target
from layoutfuzz._standalone.bound import bound
from layoutfuzz._worker import environment
from layoutfuzz._worker.backward import BackwardCaller, ReferenceBackwardCaller
from layoutfuzz._worker.builder import Builder
from layoutfuzz._worker.caller import Caller
from layoutfuzz._worker.launches import Launches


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


def _as_bound(function: Callable[..., Any], schema: dict[str, Any]) -> Callable[..., Any]:
    if schema["binding"] is None:
        return function
    names = [each["name"] for each in schema["parameters"]]
    count = names.index("wrt") if schema["name"].endswith(".backward") else len(names)
    leading = itertools.takewhile(lambda p: not p.get("keyword_only"), schema["parameters"][:count])
    return bound(function, [each["name"] for each in leading], schema["binding"])


def caller_of(function: Callable[..., Any], schema: dict[str, Any], launches: Launches) -> Caller:
    if schema["builds"]:
        return Caller(Builder(function, schema), schema, launches)
    kind = BackwardCaller if schema["name"].endswith(".backward") else Caller
    return kind(_as_bound(function, schema), schema, launches)


class CallableAdapter:
    may_call_custom_ops = True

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
        is_backward = parsed["name"].endswith(".backward") and not parsed["builds"]
        if is_backward and isinstance(candidate, CallableAdapter) and candidate is not self:
            own, kernel = _as_bound(self.function, parsed), _as_bound(candidate.function, parsed)
            caller: Caller = ReferenceBackwardCaller(own, parsed, launches, kernel)
        else:
            caller = caller_of(self.function, parsed, launches)
        is_custom = parsed["name"].startswith("custom::") and not parsed["builds"]
        if is_custom and (mistake := self._mismatch(parsed, caller)):
            raise ValueError(f"{parsed['name']}: args: {self._name} {mistake}")
        return caller

    def _mismatch(self, schema: dict[str, Any], caller: Caller) -> str | None:
        """A bound function takes any arguments, so this checks the function that it wraps."""
        if schema["binding"] is None:
            return caller.mismatch()
        hidden = schema["binding"].get("hidden", [])
        passed = [each for each in schema["parameters"] if each["name"] not in hidden]
        unbound = {**schema, "parameters": passed, "binding": None}
        return caller_of(self.function, unbound, self._context.launches).mismatch()

    def provenance(self) -> dict[str, Any] | None:
        # A wrapper, such as those of layoutfuzz.cute_dsl, carries the version of what it wraps.
        version = getattr(self.function, "__version__", None)
        return environment.provenance_of(self.module, version)
