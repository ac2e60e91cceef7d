"""Runs exported scripts for harness/process/script_runner.h, each in a fork.

Unlike the parent of the workers, it has changed nothing in PyTorch or Triton, so a script fares
here as it will for a user.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import os
import signal
import socket
import sys
import traceback
from typing import Any

from layoutfuzz._worker.control import CONTROL_SOCKET, receive, send

_SCRIPT = "reproduce.py"
_MOST_CHARACTERS = 1500
# Libraries whose plain import would initialise CUDA. By name, since an adapter imports PyTorch.
_ADAPTERS = {"flag_gems": "layoutfuzz._adapters.flaggems"}


def _shown(expression: str, scope: dict[str, Any], position: int) -> dict[str, Any]:
    value, torch = eval(expression, scope), sys.modules["torch"]
    shown: dict[str, Any] = {"text": repr(value)[:_MOST_CHARACTERS]}
    if isinstance(value, (torch.Tensor, bool, int, float)):
        tensor = torch.as_tensor(value).detach().cpu()
        shown["sizes"] = list(tensor.shape)
        if tensor.numel() > 0:
            element = tensor.flatten()[min(position, tensor.numel() - 1)].item()
            shown["element"] = repr(complex(element).real)  # JSON has no NaN.
    return shown


def _accepts_expected(text: str, scope: dict[str, Any]) -> bool:
    """assert_close also fails for what it cannot compare, which no fix of the kernel would mend."""
    check: Any = ast.parse(text).body[-1]
    try:
        check.value.args[0] = check.value.args[1]
        exec(ast.unparse(check), scope)
    except Exception:
        return False
    return True


def _is_own_assertion(error: BaseException, text: str, scope: dict[str, Any]) -> bool:
    innermost = traceback.extract_tb(error.__traceback__)[-1].filename
    return type(error) is AssertionError and (
        innermost == _SCRIPT or ("torch/testing" in innermost and _accepts_expected(text, scope))
    )


def _outcome_of(request: dict[str, Any]) -> dict[str, Any]:
    scope: dict[str, Any] = {"__name__": "__main__", "__file__": _SCRIPT}
    try:
        exec(compile(request["text"], _SCRIPT, "exec"), scope)
    except BaseException as error:
        if not _is_own_assertion(error, request["text"], scope):
            lines = traceback.format_exception(error)
            text = "".join(line for line in lines if not line.startswith(("Traceback", "  File")))
            said = text[-4 * _MOST_CHARACTERS :].encode(errors="replace").decode()
            return {"ending": "raised", "type": type(error).__name__, "message": said}
        names = [name for name in ("actual", "expected") if request[name]]
        values = {name: _shown(request[name], scope, request["position"]) for name in names}
        return {"ending": "failed", **values}
    return {"ending": "passed"}


def _run_in_fork(request: dict[str, Any], channel: int) -> None:
    """A script that crashes says so by closing the channel."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.close(CONTROL_SOCKET)
        os.set_inheritable(channel, False)
        if not request["needs_streams"]:  # CUDA then starts in less than half of the time.
            os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")
        for stream in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        send(channel, _outcome_of(request))
    finally:
        os._exit(0)


def main() -> None:
    for module in sys.argv[1:]:
        with contextlib.suppress(ImportError):
            if module in _ADAPTERS:
                importlib.import_module(_ADAPTERS[module]).import_for_scripts()
            else:
                importlib.import_module(module)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=CONTROL_SOCKET)
    send(CONTROL_SOCKET, {"can_fork": True})
    while received := receive(control):
        request, channel = received
        if (child := os.fork()) == 0:
            _run_in_fork(request["settings"], channel)
        os.close(channel)
        send(CONTROL_SOCKET, {"pid": child})


if __name__ == "__main__":
    main()
