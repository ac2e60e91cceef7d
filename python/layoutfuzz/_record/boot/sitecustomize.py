"""`layoutfuzz record` puts this folder on PYTHONPATH, so every Python that it starts runs this."""

import importlib.machinery
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run(name: str, folders: list[str], alias: str) -> None:
    spec = importlib.machinery.PathFinder.find_spec(name, folders)
    if spec is not None and spec.loader is not None:
        sys.modules[alias] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _start() -> None:
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
    _run("sitecustomize", sys.path, "_hidden_sitecustomize")
    # The command may run in another environment, which must not see the rest of ours.
    _run("layoutfuzz", [os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))], "layoutfuzz")
    importlib.import_module("layoutfuzz._record.start").start_as_told()


_start()
