"""What the engine asks of Python: devices, targets and the environment."""

from __future__ import annotations

import contextlib
import gc
import importlib
import inspect
import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz import _caller, _environment, _launches, _loaded_code
from layoutfuzz._backward import BackwardCaller, ReferenceBackwardCaller
from layoutfuzz._caller import Caller
from layoutfuzz._cutlass import CutlassTarget
from layoutfuzz._flaggems import FlagGems
from layoutfuzz._lazy_work import LazyWork
from layoutfuzz._loading import after_import, load_callable, names_triton


class CallableTarget:
    """One Python callable, which implements whichever operator the user names.

    `kernel` is the callable under test, where this one is its reference.
    """

    def __init__(self, name: str, interpreted: bool, kernel: Any = None) -> None:
        self._name, self._kernel = name, kernel
        self.module, self.function = load_callable(name)
        with contextlib.suppress(OSError, TypeError, ImportError):
            # A kernel may import it only when called, too late to plan the campaign by.
            if re.search(r"^\s+(import|from) triton\b", inspect.getsource(self.module), re.M):
                importlib.import_module("triton")
        self.compiles = "triton" in sys.modules
        self.is_interpreted = interpreted and self.compiles

    def operators(self) -> list[str] | None:
        return None

    def caller(self, schema: str) -> Caller:
        parsed = json.loads(schema)
        if not parsed["name"].endswith(".backward"):
            caller = Caller(self.function, parsed)
        elif self._kernel is None:
            caller = BackwardCaller(self.function, parsed)
        else:
            caller = ReferenceBackwardCaller(self.function, parsed, self._kernel)
        if parsed["name"].startswith("custom::") and (mistake := caller.mismatch()):
            raise ValueError(f"{parsed['name']}: args: {self._name} {mistake}")
        return caller


class Host:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._on_cpu = settings["device"] == "cpu"
        self._targets: dict[str, CallableTarget | FlagGems | CutlassTarget] = {}
        torch.set_num_threads(settings["threads"])
        self._lazy_work = LazyWork()
        _launches.state.report_progress = self._lazy_work.report
        after_import("triton", self._adapt_triton)
        # Whatever is loaded here is free in every fork. On a GPU, loading initialises the device.
        if self._on_cpu and settings["threads"] == 1:
            self.load(settings["target"])
        elif settings["target"] == "flaggems":
            FlagGems.import_dependencies()
        elif settings["device"].startswith("cuda") and names_triton(settings["target"]):
            with contextlib.suppress(ImportError):
                importlib.import_module("triton")
        gc.freeze()  # Collecting would touch, and so copy, every page in every fork.

    def _adapt_triton(self) -> None:
        if self._on_cpu:
            importlib.import_module("layoutfuzz._interpreter").repair()
        _launches.watch(pin_configs=self._settings["autotune"] == "pinned")

    def load(self, name: str) -> CallableTarget | FlagGems | CutlassTarget | None:
        """None for a target that needs no Python."""
        if name not in self._targets and name == "flaggems":
            self._targets[name] = FlagGems(self._on_cpu)
        elif name not in self._targets and name == "cutlass":
            self._targets[name] = CutlassTarget()
        elif name not in self._targets and name.startswith("py:"):
            kernel = getattr(self._targets.get(self._settings["target"]), "function", None)
            self._targets[name] = CallableTarget(name, self._on_cpu, kernel)
        return self._targets.get(name)

    def open_device(self, name: str) -> None:
        try:
            device = torch.device(name)
            if device.type == "cpu":
                return
            backend = torch.get_device_module(device)
            count = backend.device_count() if backend.is_available() else 0
        except RuntimeError:
            raise ImportError(
                f"PyTorch knows no device '{name}'; a vendor's needs --import MODULE"
            ) from None
        if (device.index or 0) >= count:
            raise ImportError(
                f"the device '{name}' is not available: PyTorch sees {count} of its type"
            )
        if device.index is not None and hasattr(backend, "set_device"):
            backend.set_device(device.index)
        torch.empty(1, device=device)

    def can_fork(self) -> bool:
        """A vendor's import may start its own device, or CUDA beneath it. Unsure means no."""
        if "LAYOUTFUZZ_SANITIZE" in os.environ:  # The sanitizer follows one process.
            return False
        backend = getattr(torch, self._settings["device"].partition(":")[0], None)
        is_started = (
            getattr(backend, "is_initialized", lambda: True)() or torch.cuda.is_initialized()
        )
        return self._on_cpu or not is_started

    def synchronize(self) -> None:
        _caller.synchronize(self._settings["device"])

    def report_progress_to(self, report: Callable[[bool], None]) -> None:
        self._lazy_work.tell_engine = report
        sys.meta_path.insert(0, _launches.ImportWatcher())

    def loaded_code(self) -> str:
        name = self._settings["target"]
        module = getattr(self._targets.get(name), "module", None)
        module = sys.modules.get("flag_gems") if name == "flaggems" else module
        return json.dumps(_loaded_code.record(module))

    def environment(self) -> str:
        target = self._targets.get(self._settings["target"])
        module = target.module if isinstance(target, CallableTarget) else None
        recorded = _environment.record(self._settings, module)
        # An adapter tells the version of what it wraps.
        version = getattr(getattr(target, "function", None), "__version__", None)
        if module is not None and isinstance(version, str):
            recorded["target"]["version"] = version
        return json.dumps(recorded)
