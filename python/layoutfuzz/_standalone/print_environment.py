"""The first lines that a script prints."""

import contextlib
import importlib.metadata
import platform

import torch


# Exported scripts carry the rest of this file.
def print_environment(device: str, *packages: str) -> None:
    print("python", platform.python_version(), "on", platform.platform())
    print("torch", torch.__version__, "on", device, flush=True)
    if device.startswith("cuda"):
        print(torch.cuda.get_device_name(device), "with CUDA", torch.version.cuda, flush=True)
    for name in packages:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            print(name, importlib.metadata.version(name), flush=True)
