"""`layoutfuzz record`: runs a command with recording on, and exits as that command's help says."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from layoutfuzz._record.folder import DEFAULT_BUDGET, Folder
from layoutfuzz._record.merging import read_manifest
from layoutfuzz._record.start import variables_for
from layoutfuzz._record.summary import finish
from layoutfuzz._results import UsageError

_RECORDED, _BAD_INPUT, _NOTHING = 0, 2, 3
_IF_NO_CALL_WAS_SEEN = (
    "--package takes the name that is imported; the command must call it on tensors, run Python "
    "without -I, -E or -S, and keep PYTHONPATH"
)


def _run(command: list[str], variables: dict[str, str]) -> int:
    try:
        process = subprocess.Popen(command, env={**os.environ, **variables})
    except OSError as error:
        raise UsageError(f"cannot run {command[0]}: {error.strerror}") from None
    # What was recorded until then is kept. A terminal sends Ctrl-C to the command itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda number, _: process.send_signal(number))
    return process.wait()


def main() -> int:
    request = json.loads(sys.argv[1])
    packages = request["packages"]
    folder = Folder(Path(request["out"]), request["budget"] or DEFAULT_BUDGET)
    # The program changed it only so that this module would be found.
    os.environ["PYTHONPATH"] = request["search_path"]
    try:
        read_manifest(folder)
        folder.prepare()
        status = _run(sys.argv[2:], variables_for(packages, folder))
        recorded = finish(folder, packages)
    except (UsageError, OSError) as error:
        print(f"layoutfuzz: error: {error}", file=sys.stderr)
        return _BAD_INPUT
    if status != 0:
        print(f"The command ended with status {status}", file=sys.stderr)
    print(recorded.text, flush=True)
    if recorded.entry_points:
        return _RECORDED
    advice = "The list above says why" if recorded.left_out else _IF_NO_CALL_WAS_SEEN
    names = ", ".join(packages)
    print(f"layoutfuzz: error: no call of {names} was recorded. {advice}", file=sys.stderr)
    return _NOTHING


if __name__ == "__main__":
    sys.exit(main())
