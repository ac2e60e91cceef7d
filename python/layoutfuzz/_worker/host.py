"""What the C++ core asks of Python: devices, targets and the environment."""

from __future__ import annotations

import gc
import json
import os
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._adapters.protocol import Adapter, Context, ImportsEarly, NamesItsKernels
from layoutfuzz._adapters.registry import adapter_for, hook_libraries
from layoutfuzz._adapters.triton_support import TritonSupport
from layoutfuzz._bridge.loading import Bridge
from layoutfuzz._watch.watch import Watch
from layoutfuzz._worker import caller, environment, loaded_code
from layoutfuzz._worker.early_import import import_early
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.limits import Limits
from layoutfuzz._worker.modes import Modes
from layoutfuzz._worker.progress import Progress, report_imports
from layoutfuzz._worker.public_names import native_name_of
from layoutfuzz._worker.torch_hooks import hook_torch


class Host:
    """A process has one, because its hooks into PyTorch and Triton stay for good."""

    def __init__(
        self,
        settings: dict[str, Any],
        launches: Launches,
        progress: Progress,
        limits: Limits,
        triton: TritonSupport,
        bridge: Bridge,
    ) -> None:
        self._settings = settings
        self._on_cpu = settings["device"] == "cpu"
        self._targets: dict[str, Adapter] = {}
        self._launches, self._progress = launches, progress
        self._limits, self._triton, self._bridge = limits, triton, bridge
        self.modes = Modes(launches, progress)
        self.set_compiling = launches.set_compiling
        torch.set_num_threads(settings["threads"])
        hook_torch(progress, limits)
        if not self._on_cpu:
            hook_libraries(launches)
        # Whatever is loaded here is free in every fork. On a GPU, loading initialises the device.
        if self._on_cpu and settings["threads"] == 1:
            self.load(settings["target"])
        elif adapter := adapter_for(settings["target"]):
            adapter.preload(settings["target"], settings["device"])
            is_on_cuda = settings["device"].startswith("cuda")
            may_import = is_on_cuda and settings["threads"] == 1 and self.can_fork()
            if may_import and isinstance(adapter, ImportsEarly):
                import_early(adapter.import_library)
            triton.prepare_forks()
        gc.freeze()  # Collecting would touch, and so copy, every page in every fork.

    def set_candidate(self, name: str) -> None:
        if name != self._settings["target"]:
            self._settings["target"] = name
            self._targets.clear()  # A reference's adapter holds on to its candidate.

    def _candidate(self) -> Adapter | None:
        return self._targets.get(self._settings["target"])

    def load(self, name: str) -> Adapter | None:
        """None for a target that needs no Python."""
        if name not in self._targets and (adapter := adapter_for(name)):
            context = Context(
                self._on_cpu,
                self._launches,
                self._progress,
                self._triton,
                self._candidate(),
                self._settings["preloads"],
            )
            try:
                loaded = adapter(name, context)
            finally:
                # Even after an error, which a kernel that runs on import may owe to the hooks.
                self._triton.require()
            self._targets[name] = loaded
        return self._targets.get(name)

    def open_device(self, name: str) -> None:
        try:
            device = torch.device(name)
            if device.type == "cpu":
                return
            backend = torch.get_device_module(device)
            if device.type == "cuda" and torch.version.cuda and backend.is_available():
                # Else PyTorch starts NVML just to count, and all workers wait for each other there.
                backend._cached_device_count = torch._C._cuda_getDeviceCount()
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
        self._triton.open_device(name)

    def can_fork(self) -> bool:
        """False if a device may have been initialised, as by a vendor's import."""
        if "LAYOUTFUZZ_SANITIZE" in os.environ:  # The sanitizer follows one process.
            return False
        backend = getattr(torch, self._settings["device"].partition(":")[0], None)
        is_started = (
            getattr(backend, "is_initialized", lambda: True)() or torch.cuda.is_initialized()
        )
        return self._on_cpu or not is_started

    def synchronize(self) -> None:
        caller.synchronize(self._settings["device"])

    def report_progress_to(self, publish: Callable[[bool], None]) -> None:
        self._progress.publish = publish
        report_imports(self._progress)

    def has(self, feature: str) -> bool:
        return self._limits.has(feature)

    def limits(self) -> str:
        return json.dumps(self._limits.described())

    def watch(self) -> Watch:
        return Watch(self._on_cpu)

    def public_name(self, target: str, op: str) -> str:
        if target == "aten":
            return native_name_of(op)
        adapter = self._targets.get(target)
        return adapter.public_name(op) if isinstance(adapter, NamesItsKernels) else ""

    def loaded_code(self) -> str:
        candidate = self._candidate()
        return json.dumps(loaded_code.record(candidate.module if candidate else None))

    def environment(self) -> str:
        recorded = environment.record(self._settings)
        recorded["bridge"] = {"name": self._bridge.name, "prebuilt": self._bridge.is_prebuilt}
        if (candidate := self._candidate()) and (provenance := candidate.provenance()):
            recorded["target"] = provenance
        return json.dumps(recorded)
