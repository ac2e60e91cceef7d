"""The parent of all workers: the user's imports, then PyTorch, then the C++ core."""

from __future__ import annotations

import faulthandler
import importlib
import json
import os
import struct
import sys
import warnings
from typing import Any

from layoutfuzz._adapters.triton_hooks import hook_triton
from layoutfuzz._import_hooks import after_import
from layoutfuzz._loading import import_or_explain, parse_target
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.progress import Progress

CONTROL_SOCKET = 3


def _check_torch_version() -> None:
    """LibTorch has no stable C++ ABI, so the core would crash against another version."""
    found = import_or_explain("torch").__version__
    built_for = importlib.import_module("layoutfuzz._built_for").TORCH_VERSION
    if found != built_for:
        raise ImportError(
            f"layoutfuzz was built against PyTorch {built_for}, but {found} is installed now; "
            "reinstall it: pip install --force-reinstall --no-deps --no-cache-dir <its source>"
        )


def _prepare(settings: dict[str, Any]) -> tuple[Any, Any]:
    os.environ["LAYOUTFUZZ_IN_WORKER"] = "1"
    os.environ["TORCH_SHOW_CPP_STACKTRACES"] = "1"  # Makes a TORCH_CHECK name its line.
    os.environ.setdefault("TORCH_DISABLE_ADDR2LINE", "1")
    if settings["device"] == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    if settings["target"].startswith("py:"):
        parse_target(settings["target"])  # Reports a typo before the slow imports.
    launches, progress = Launches(), Progress()
    # Before the imports, which may define the kernels.
    is_interpreted, is_pinned = settings["device"] == "cpu", settings["autotune"] == "pinned"
    after_import("triton", lambda: hook_triton(launches, progress, is_interpreted, is_pinned))
    for module in settings["imports"]:
        import_or_explain(module)
    _check_torch_version()
    core = import_or_explain("layoutfuzz._core")
    from layoutfuzz._worker.host import Host

    return core, Host(settings, launches, progress)


def main() -> None:
    os.set_inheritable(CONTROL_SOCKET, False)
    faulthandler.enable()
    warnings.simplefilter("ignore")
    settings = json.loads(sys.argv.pop())
    try:
        core, host = _prepare(settings)
    except (ImportError, ValueError) as error:
        reply = {"error": str(error), "is_input_error": isinstance(error, ValueError)}
        text = json.dumps(reply).encode()
        os.write(CONTROL_SOCKET, struct.pack("=I", len(text)) + text)
        return
    core.serve(host, CONTROL_SOCKET)


if __name__ == "__main__":
    main()
