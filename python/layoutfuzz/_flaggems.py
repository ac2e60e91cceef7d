"""The installed FlagGems as a target.

Its functions are called directly, which leaves native PyTorch intact as the reference.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import sys
from types import SimpleNamespace
from typing import Any

import torch

from layoutfuzz._caller import Caller
from layoutfuzz._launches import state
from layoutfuzz._loading import import_or_explain


class _NoGuard(contextlib.nullcontext[None]):
    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()


def _imitate_gpu() -> None:
    """FlagGems chooses its kernels by the GPU. An Ampere gets the generic ones."""
    triton = import_or_explain("triton")
    properties = SimpleNamespace(
        name="interpreter",
        major=8,
        minor=0,
        multi_processor_count=8,
        max_threads_per_multi_processor=2048,
        warp_size=32,
        L2_cache_size=4 << 20,
        total_memory=8 << 30,
    )
    vars(torch.cuda).update(
        device=_NoGuard,
        _DeviceGuard=_NoGuard,
        current_device=lambda: 0,
        get_device_properties=lambda *_, **__: properties,
        get_device_capability=lambda *_, **__: (properties.major, properties.minor),
    )
    target = SimpleNamespace(backend="interpreter", arch=80, warp_size=32)
    triton.runtime.driver.set_active(
        SimpleNamespace(get_current_device=lambda: 0, get_current_target=lambda: target)
    )
    os.environ["GEMS_VENDOR"] = "nvidia"


def _disguise_interpreted_functions() -> None:
    """FlagGems unwraps decorators until it meets a JITFunction, and reads its parameters."""
    interpreter: Any = importlib.import_module("triton.runtime.interpreter")
    interpreted = interpreter.InterpretedFunction
    jit_function = importlib.import_module("triton.runtime").JITFunction

    class Disguised(jit_function):  # type: ignore[misc, valid-type]
        def __init__(self, function: Any, **options: Any) -> None:
            super().__init__(function, **options)
            self.interpreted = interpreted(function, **options)
            self.run = self.interpreted.run

        @property
        def cache_key(self) -> str:
            return f"{self.fn.__module__}_{self.fn.__name__}".replace(".", "_")[-40:]

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return self.interpreted(*args, **kwargs)

    interpreter.InterpretedFunction = Disguised


def _adapt_kernel_cache(entry_class: Any, interpreted: bool) -> None:
    run, key = entry_class.run, entry_class.key

    def run_uncached(self: Any, *args: Any, **kwargs: Any) -> Any:
        return self.fn.run(*args, **kwargs), {}

    def run_noting_config(self: Any, *args: Any, **kwargs: Any) -> Any:
        kernel, constants = run(self, *args, **kwargs)
        if "num_warps" in constants:  # A cached launch passes the autotuner by.
            state.configs[self.jit_function.__name__] = constants
        return kernel, constants

    def key_with_tuning(self: Any, *args: Any) -> Any:
        return (*key(self, *args), state.tuning)

    entry_class.key = key_with_tuning
    entry_class.run = run_uncached if interpreted else run_noting_config


def _import_quickly() -> Any:
    """Every fresh GPU worker imports it, and half of that time is PyYAML's Python parser."""
    yaml: Any = import_or_explain("yaml")
    plain = yaml.SafeLoader
    yaml.SafeLoader = getattr(yaml, "CSafeLoader", plain)
    try:
        return import_or_explain("flag_gems")
    finally:
        yaml.SafeLoader = plain


class FlagGems:
    compiles = True

    @staticmethod
    def import_dependencies() -> None:
        """Those that leave the device alone, so that a parent can import them for its forks."""
        for name in (
            "triton",
            "yaml",
            "sqlalchemy",
            "sqlalchemy.orm",
            "torch._prims_common",
            "sympy",
        ):
            with contextlib.suppress(ImportError):
                importlib.import_module(name)

    def __init__(self, interpreted: bool) -> None:
        self.is_interpreted = interpreted
        if importlib.util.find_spec("flag_gems") is None:
            raise ImportError(
                "FlagGems is not installed: "
                "pip install --no-deps flag-gems sqlalchemy pyyaml packaging"
            )
        # Parallel workers would lock a shared tuning database.
        os.environ["FLAGGEMS_DB_URL"] = "sqlite:///:memory:"
        if interpreted:
            _imitate_gpu()
            _disguise_interpreted_functions()
        self.import_dependencies()
        flag_gems = _import_quickly()
        _adapt_kernel_cache(sys.modules["flag_gems.utils.libentry"].LibEntry, interpreted)
        # A third member is a condition on registering the operator.
        self._functions = {
            f"aten::{entry[0]}": entry[1]
            for entry in flag_gems._FULL_CONFIG
            if len(entry) < 3 or entry[2] is None or entry[2]()
        }

    def operators(self) -> list[str] | None:
        return list(self._functions)

    def caller(self, schema_text: str) -> Caller:
        schema = json.loads(schema_text)
        if schema["name"] not in self._functions:
            raise ImportError(f"this FlagGems does not register {schema['name']}")
        return Caller(self._functions[schema["name"]], schema, as_dispatcher=True)
