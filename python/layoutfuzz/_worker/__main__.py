"""The parent of all workers: the user's imports, then PyTorch, its bridge and the C++ core."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

from layoutfuzz._adapters.triton_support import TritonSupport
from layoutfuzz._bridge.loading import Bridge, load_bridge
from layoutfuzz._loading import import_or_explain, parse_target
from layoutfuzz._worker.control import CONTROL_SOCKET, send
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.limits import Limits
from layoutfuzz._worker.progress import Progress

# With these, targets/python/conversions.cpp hands tensors to Python and back.
_TORCH_FUNCTIONS = ("_wrap_tensor_impl", "_tensor_impl_raw_handle")


def _bridge_to_torch() -> Bridge:
    torch = import_or_explain("torch")
    for name in _TORCH_FUNCTIONS:
        if not hasattr(getattr(torch, "_C", None), name):
            raise ImportError(f"layoutfuzz cannot work with this PyTorch, which lacks _C.{name}")
    return load_bridge(
        Path(torch.__path__[0]), lambda notice: send(CONTROL_SOCKET, {"notice": notice})
    )


def _prepare(settings: dict[str, Any]) -> tuple[Any, Any, Bridge]:
    os.environ["LAYOUTFUZZ_IN_WORKER"] = "1"
    os.environ["TORCH_SHOW_CPP_STACKTRACES"] = "1"  # Makes a TORCH_CHECK name its line.
    os.environ.setdefault("TORCH_DISABLE_ADDR2LINE", "1")
    if settings["device"] == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    if settings["target"].startswith("py:"):
        parse_target(settings["target"])  # Reports a typo before the slow imports.
    launches, progress, limits = Launches(), Progress(), Limits()
    triton = TritonSupport(settings, launches, progress, limits)
    for module in settings["imports"]:
        import_or_explain(module)
    bridge = _bridge_to_torch()
    core = import_or_explain("layoutfuzz._core")
    from layoutfuzz._worker.host import Host

    return core, Host(settings, launches, progress, limits, triton, bridge), bridge


def main() -> None:
    os.set_inheritable(CONTROL_SOCKET, False)
    faulthandler.enable()
    warnings.simplefilter("ignore")
    settings = json.loads(sys.argv.pop())
    try:
        core, host, bridge = _prepare(settings)
    except (ImportError, ValueError) as error:
        send(CONTROL_SOCKET, {"error": str(error), "is_input_error": isinstance(error, ValueError)})
        return
    core.serve(host, bridge.table, CONTROL_SOCKET)


if __name__ == "__main__":
    main()
