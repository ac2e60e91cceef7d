"""Which files the code under test came from: see harness/process/loaded_code.h."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any

from layoutfuzz._loading import file_of, is_installed

_OURS = ("layoutfuzz", "__main__", "__mp_main__")
_NOT_UNDER_TEST = {*_OURS, "torch", "torchgen", "numpy", *sys.stdlib_module_names}


def record(target: ModuleType | None) -> dict[str, Any]:
    found = {
        name: file
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in _NOT_UNDER_TEST and (file := file_of(module))
    }
    own = [file for file in found.values() if not is_installed(file)]
    own += sys.modules["torch"].ops.loaded_libraries
    return {
        "target": os.path.realpath(file_of(target)) if target and file_of(target) else "",
        "packages": {name: os.path.realpath(f) for name, f in found.items() if "." not in name},
        "files": sorted(set(map(os.path.realpath, own))),
    }
