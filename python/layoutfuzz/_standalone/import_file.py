"""Imports a Python file by its path."""

import importlib.util
import os
import sys
from typing import Any


# Exported scripts carry the rest of this file.
def import_file(path: str) -> Any:
    path = os.path.realpath(os.path.expanduser(path))
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == path:
            return module
    stem = os.path.splitext(os.path.basename(path))[0]
    name = f"layoutfuzz_target_{stem}" if stem in sys.modules else stem
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    sys.path.insert(0, os.path.dirname(path))  # As for a script, its siblings can be imported.
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
