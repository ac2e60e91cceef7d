"""Runs the layoutfuzz program on a config, with this interpreter in its workers."""

from __future__ import annotations

import json
import math
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from layoutfuzz._results import CannotTestError, Report, UsageError

_CLEAN, _FINDINGS, _BAD_INPUT = 0, 1, 2
_SECONDS_TO_STOP = 5


def find_program() -> Path:
    """The one that was built with this package, wherever pip or CMake put it."""
    site = Path(__file__).parent.parent
    folders = [site.parent / "bin", site / "bin", site.parent.parent.parent / "bin"]
    search = os.pathsep.join([*map(str, folders), sysconfig.get_path("scripts")])
    found = shutil.which("layoutfuzz", path=search) or shutil.which("layoutfuzz")
    if found is None:
        raise CannotTestError("the layoutfuzz program is neither beside its package nor on PATH")
    return Path(found)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no infinity, but a spec's expressions have.
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if type(value).__name__ == "dtype":
        return str(value)
    if type(value).__name__ in ("Tensor", "Parameter"):
        raise UsageError("args describes tensors, as in '[M, N]'; check_call takes real ones")
    raise UsageError(f"{value!r} has no place in a spec or an option: use strings and numbers")


def run(config: dict[str, Any], out: Path) -> Report:
    """The config goes through a pipe, so that its paths are taken as they are."""
    __tracebackhide__ = True
    text = json.dumps(_plain(config))
    command = [str(find_program()), "run", "--config", "-", "--out", str(out)]
    environment = {**os.environ, "LAYOUTFUZZ_PYTHON": sys.executable}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, errors="replace"
    ) as process:
        try:
            results, notices = process.communicate(text)
        except BaseException:  # Such as a test's timeout. The program ends its own workers.
            process.terminate()
            try:
                process.wait(_SECONDS_TO_STOP)
            finally:
                process.kill()
            raise
    if process.returncode in (_CLEAN, _FINDINGS):
        return Report.load(out, results.strip())
    message = notices.partition("layoutfuzz: error: ")[2] or notices
    if process.returncode == _BAD_INPUT:
        raise UsageError(message.strip().removeprefix("standard input: "))
    raise CannotTestError(f"{message.strip()}\n{results.strip()}".strip())
