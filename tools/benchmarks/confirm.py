"""Exports every finding of campaigns and runs each script where layoutfuzz cannot be imported.

A script counts as reproducing only if it fails in the way that its finding says. With --control it
must also pass with native PyTorch on packed copies in the kernel's place. Run this from the folder
that the campaign ran in. Exits 1 unless every script does what it should.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DEVICE_FAULTS = ("CUDA error", "[CUDA]", "illegal memory access", "misaligned address")


@dataclass
class Trial:
    file: Path
    finding: dict[str, Any]
    script: Path
    is_control: bool
    status: int = 0

    @property
    def log(self) -> Path:
        return self.script.with_suffix(".control.log" if self.is_control else ".log")

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def shows(self, kind: str) -> bool:
        output = self.output()
        in_check = ", in check\n" in output
        if kind == "crash":
            died = self.status < 0 and self.status != -signal.SIGALRM
            return died or (in_check and any(sign in output for sign in DEVICE_FAULTS))
        if kind == "timeout":
            return "Timeout (" in output
        if kind == "error":
            return "kernel(*args, **kwargs)\n" in output or "kernel(*packed_args" in output
        return in_check and "\nAssertionError" in output

    def is_as_expected(self) -> bool:
        if self.is_control:
            return self.status == 0
        kinds = [self.finding["kind"], *self.finding.get("also", [])]
        return self.status != 0 and any(map(self.shows, kinds))


def native_on_packed_copies(schema: dict[str, Any]) -> Callable[..., Any]:
    torch = sys.modules["torch"]
    space, _, rest = schema["name"].partition("::")
    name, _, overload = rest.partition(".")
    native = getattr(getattr(getattr(torch.ops, space), name), overload or "default")

    def kernel(*args: Any, **kwargs: Any) -> Any:
        copies = []

        def pack(value: Any) -> Any:
            if isinstance(value, list):
                return [pack(item) for item in value]
            if not torch.is_tensor(value):
                return value
            copies.append((value, value.new_empty(value.shape).copy_(value)))
            return copies[-1][1]

        returned = native(*map(pack, args), **{key: pack(item) for key, item in kwargs.items()})
        names = [parameter["name"] for parameter in schema["parameters"]]
        given = {**dict(zip(names, args, strict=False)), **kwargs}
        written = [given.get(p["name"]) for p in schema["parameters"] if p.get("written")]
        written += [item for each in written if isinstance(each, list) for item in each]
        for original, copy in copies:
            if any(original is each for each in written):
                original.copy_(copy)
                if isinstance(returned, tuple):
                    returned = tuple(original if item is copy else item for item in returned)
                returned = original if returned is copy else returned
        return returned

    return kernel


def run_script(trial: Trial) -> None:
    scope: dict[str, Any] = {"__name__": "control" if trial.is_control else "__main__"}
    exec(compile(trial.script.read_text(), trial.script, "exec"), scope)
    if trial.is_control:
        scope["load_kernel"] = lambda: native_on_packed_copies(trial.finding["operator"]["schema"])
        scope["main"]()


def start(trial: Trial, seconds: int) -> int:
    sys.stdout.flush()
    if child := os.fork():
        return child
    status = 1
    try:
        log = os.open(trial.log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        os.dup2(log, 1)
        os.dup2(log, 2)
        signal.alarm(seconds)
        run_script(trial)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


def run_all(trials: list[Trial], jobs: int, seconds: int) -> None:
    # Importing runs no tensor operation and opens no device, so the forks are sound.
    vars(sys)["modules"]["layoutfuzz"] = None
    if not any(trial.finding["settings"]["imports"] for trial in trials):
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        for module in ("torch", "torch.testing"):
            importlib.import_module(module)
    waiting, running = trials[::-1], {}
    while waiting or running:
        if waiting and len(running) < jobs:
            running[start(waiting[-1], seconds)] = waiting[-1]
            waiting.pop()
            continue
        child, status = os.wait()
        running.pop(child).status = os.waitstatus_to_exitcode(status)


def export_all(options: argparse.Namespace, folder: Path) -> tuple[list[Trial], int]:
    trials, refused = [], 0
    files = [f for each in options.campaigns for f in sorted(each.glob("**/findings/*.json"))]
    for number, file in enumerate(files):
        command = [options.program, "export", str(file), "--as", "python"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            print(f"NOT EXPORTED {done.stderr.strip()}")
            refused += 1
            continue
        script = folder / f"{number}-{file.stem}.py"
        script.write_text(done.stdout)
        finding = json.loads(file.read_text())
        trials.append(Trial(file, finding, script, is_control=False))
        if options.control and "schema" in finding["operator"]:
            trials.append(Trial(file, finding, script, is_control=True))
    return trials, refused


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", metavar="DIR", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=1, help="scripts at once")
    parser.add_argument("--control", action="store_true")
    parser.add_argument("--timeout", type=int, default=90, help="seconds for each script")
    parser.add_argument("--keep", type=Path, help="a folder for the scripts and their output")
    parser.add_argument("--program", default=str(ROOT / "build/bin/layoutfuzz"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        trials, refused = export_all(options, folder)
        if not trials and not refused:
            parser.error("those folders hold no finding")
        run_all(trials, max(options.jobs, 1), options.timeout)
        missed = [trial for trial in trials if not trial.is_as_expected()]
        for trial in missed:
            verdict = "CONTROL FAILS" if trial.is_control else "NOT REPRODUCED"
            last = " | ".join(trial.output().strip().splitlines()[-3:])[-300:]
            print(f"{verdict} {trial.file} (status {trial.status}): {last}")
    for is_control, claim in (False, "scripts reproduce their finding"), (True, "controls pass"):
        ran = sum(trial.is_control == is_control for trial in trials)
        good = ran - sum(trial.is_control == is_control for trial in missed)
        if ran or not is_control:
            print(f"{good} of {ran if is_control else ran + refused} {claim}")
    return 1 if missed or refused else 0


if __name__ == "__main__":
    sys.exit(main())
