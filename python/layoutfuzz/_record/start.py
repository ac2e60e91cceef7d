"""Turns recording on in this process, and off again."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from layoutfuzz._import_hooks import after_import
from layoutfuzz._record.entry_points import EntryPoint
from layoutfuzz._record.folder import Folder
from layoutfuzz._record.interception import Interceptor
from layoutfuzz._record.interpreter import prepare_interpreter

VARIABLE = "LAYOUTFUZZ_RECORD"


class Recording:
    """It waits for the program to import torch, which some backends must precede."""

    def __init__(self, packages: Sequence[str], folder: Folder) -> None:
        self._packages, self._folder = list(packages), folder
        self._interceptor = Interceptor([p for p in packages if p != "aten"], self._observe)
        self._recorder: Any = None
        self._operators: Any = None

    def start(self) -> None:
        self._interceptor.install()
        after_import("torch", self._watch_torch)
        after_import("triton", self._prepare_triton)

    def stop(self) -> None:
        self._interceptor.remove()
        if self._operators is not None:
            self._operators.remove()

    def _prepare_triton(self) -> None:
        if self._interceptor.is_active:
            prepare_interpreter()

    def _watch_torch(self) -> None:
        if not self._interceptor.is_active:
            return
        from layoutfuzz._record.operators import OperatorWatcher
        from layoutfuzz._record.recorder import Recorder

        self._recorder = Recorder(self._folder)
        self._operators = OperatorWatcher(self._packages, self._interceptor, self._recorder.observe)
        self._operators.install()
        self._interceptor.wrap_waiting_modules()

    def _observe(
        self, entry: EntryPoint, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> Any:
        __tracebackhide__ = True
        if self._recorder is None:
            return function(*args, **kwargs)
        return self._recorder.observe(entry, function, args, kwargs)


def variables_for(packages: Sequence[str], folder: Folder) -> dict[str, str]:
    """With these, a new Python process records, and so do those that it starts."""
    request = {
        "packages": list(packages),
        "root": str(folder.root.absolute()),
        "budget": folder.budget,
    }
    path = [str(Path(__file__).parent / "boot"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {VARIABLE: json.dumps(request), "PYTHONPATH": os.pathsep.join(path)}


def start_as_told() -> None:
    # A test may itself run layoutfuzz, whose workers make calls that no caller made.
    if VARIABLE in os.environ and "layoutfuzz._worker" not in sys.orig_argv:
        request = json.loads(os.environ[VARIABLE])
        Recording(request["packages"], Folder(Path(request["root"]), request["budget"])).start()
