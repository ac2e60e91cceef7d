"""The versions and hardware that a reproducer records."""

from __future__ import annotations

import contextlib
import ctypes
import importlib.metadata
import importlib.util
import platform
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from layoutfuzz._loading import file_of, is_installed


def _git(folder: Path, *arguments: str) -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip()
    return ""


def _checkout(file: str | None) -> dict[str, Any]:
    """A version string does not identify a fork, so name the commit of a source checkout."""
    path = Path(file or "site-packages").resolve()
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return {}
    commit = _git(path.parent, "rev-parse", "--verify", "--quiet", "HEAD")
    if not commit:
        return {}
    is_tracked = bool(_git(path.parent, "ls-files", "--", path.name))
    changes = _git(path.parent, "status", "--porcelain", "--untracked-files=no")
    return {"commit": commit, "dirty": bool(changes) or not is_tracked}


def _distribution_version(module: str) -> str | None:
    """A distribution need not be named as its package is. Looking for it takes a while."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(module)
    if is_installed(file_of(sys.modules.get(module, sys))) or module not in sys.modules:
        for name in importlib.metadata.packages_distributions().get(module, []):
            return importlib.metadata.version(name)
    return None


def _package(name: str) -> dict[str, Any] | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    if spec is None:
        return None
    version = getattr(sys.modules.get(name), "__version__", None)
    version = version or _distribution_version(name)
    return {"version": str(version or "unknown"), **_checkout(spec.origin)}


def _nvidia() -> dict[str, Any] | None:
    """Through NVML, which unlike CUDA can be asked without initialising a device."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None
    driver, model = ctypes.create_string_buffer(96), ctypes.create_string_buffer(96)
    handle = ctypes.c_void_p()
    if nvml.nvmlInit_v2() or nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(handle)):
        return None
    nvml.nvmlSystemGetDriverVersion(driver, len(driver))
    nvml.nvmlDeviceGetName(handle, model, len(model))
    nvml.nvmlShutdown()
    return {"model": model.value.decode(), "driver": driver.value.decode()}


def _gpu(device: str) -> dict[str, Any] | None:
    """The count is PyTorch's, so CUDA_VISIBLE_DEVICES and its like are respected."""
    nvidia = None if torch.version.hip else _nvidia()
    if device == "cpu":
        return nvidia and {**nvidia, "count": torch.cuda.device_count()}
    backend = torch.get_device_module(device)
    model = backend.get_device_name() if hasattr(backend, "get_device_name") else device
    return {**(nvidia or {}), "model": str(model), "count": backend.device_count()}


def provenance_of(module: ModuleType, version: object) -> dict[str, Any]:
    """`version`, if it is a string, replaces that of the module's package."""
    top = module.__name__.partition(".")[0]
    if not isinstance(version, str):
        version = (_package(top) or {}).get("version", "unknown")
    return {"module": top, "version": version, **_checkout(getattr(module, "__file__", None))}


def record(settings: dict[str, Any]) -> dict[str, Any]:
    names = ["torch", "triton", "flag_gems", *(n.partition(".")[0] for n in settings["imports"])]
    packages = {name: found for name in names if (found := _package(name))}
    packages["torch"].setdefault("commit", torch.version.git_version)
    return {
        "gpu": _gpu(settings["device"]),
        "cuda_runtime": torch.version.cuda,
        **({"hip_runtime": torch.version.hip} if torch.version.hip else {}),
        "python": platform.python_version(),
        "packages": packages,
    }
