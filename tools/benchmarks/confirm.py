"""Exports every finding of campaigns and runs each script where layoutfuzz cannot be imported.

A script counts as reproducing only if it fails in the way that its finding says. With --control it
must also pass with a correct kernel in its place: the spec's reference, or one of controls.py. Run
this from the folder that the campaign ran in. Exits 1 unless every script does what it should.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DEVICE_FAULTS = ("CUDA error", "[CUDA]", "illegal memory access", "misaligned address")
# Slow to import, and they leave the device alone.
KERNEL_DEPENDENCIES = ("triton", "yaml", "sqlalchemy", "sqlalchemy.orm", "torch._dynamo")


def letters_of(text: str) -> str:
    return re.sub(r"0x[0-9a-f]+|[^A-Za-z]", "", text)


@dataclass
class Trial:
    file: Path
    finding: dict[str, Any]
    script: Path
    is_control: bool
    status: int = 0

    @property
    def log(self) -> Path:
        return self.script.with_suffix(".log")

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def reached_check(self) -> bool:
        """As against failing while it loads the kernel."""
        text = self.script.read_text()
        if "\ndef check(" in text:
            return ", in check\n" in self.output()
        lines = re.findall(
            rf'{re.escape(str(self.script))}", line (\d+), in <module>', self.output()
        )
        return bool(lines) and "import" not in text.splitlines()[int(lines[0]) - 1]

    def shows(self, kind: str) -> bool:
        output = self.output()
        in_check = self.reached_check()
        if kind == "crash":
            died = self.status < 0 and self.status != -signal.SIGALRM
            return died or (in_check and any(sign in output for sign in DEVICE_FAULTS))
        if kind == "timeout":
            return "Timeout (" in output
        if kind == "error":
            symptoms = self.finding["verdict"]["symptoms"]
            message = next((s["summary"] for s in symptoms if s["kind"] == kind), "")
            message = re.sub(r"^\w+: ", "", message)
            return in_check and letters_of(message)[:40] in letters_of(output)
        # The script's own assertion, not one in the kernel.
        last_frame = re.findall(r'^  File "(.*)", line', output, re.MULTILINE)[-1:]
        is_own = any(f == str(self.script) or "torch/testing" in f for f in last_frame)
        return in_check and is_own and "\nAssertionError" in output

    def is_as_expected(self) -> bool:
        if self.is_control:
            return self.status == 0
        kinds = [self.finding["kind"], *self.finding.get("also", [])]
        return self.status != 0 and any(map(self.shows, kinds))

    def complaint(self) -> str:
        verdict = "CONTROL FAILS" if self.is_control else "NOT REPRODUCED"
        last = " | ".join(self.output().strip().splitlines()[-3:])[-300:]
        return f"{verdict} {self.file} (status {self.status}): {last}"


def control_of(finding: dict[str, Any], file: Path) -> str | None:
    """A target that is right where the finding's is wrong. It may be written to `file`."""
    definition = finding["operator"]
    reference = str(definition.get("spec", {}).get("reference", ""))
    if "spec" not in definition or reference not in ("", "self"):
        return reference or None
    is_recorded = definition["spec"].get("callable", "").startswith("py:")
    is_right_packed = finding["verdict"].get("twin", "right") == "right"
    if reference and not (
        is_recorded and is_right_packed and not finding["op"].endswith(".backward")
    ):
        return None
    maker = "itself_on_packed_copies" if reference else "native_on_packed_copies"
    file.write_text(f"import controls\nkernel = controls.{maker}({definition!r})\n")
    return f"py:{file}:kernel"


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
        exec(compile(trial.script.read_text(), trial.script, "exec"), {"__name__": "__main__"})
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


def import_for_forks(trials: list[Trial]) -> None:
    """Importing runs no tensor operation and opens no device, so the forks are sound."""
    vars(sys)["modules"]["layoutfuzz"] = None
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("FLAGGEMS_DB_URL", "sqlite:///:memory:")  # Or parallel scripts lock it.
    findings = [trial.finding for trial in trials]
    settings = [each["settings"] for each in findings]
    if any(each["imports"] or each.get("env", {}).keys() - {"PYTHONPATH"} for each in settings):
        return  # These must precede torch.
    modules = ["torch", "torch.testing", "torch.fx.experimental.symbolic_shapes"]
    # On a CPU, a script chooses Triton's interpreter before it imports Triton.
    if all(each["device"] != "cpu" and each["target"] != "aten" for each in findings):
        modules += KERNEL_DEPENDENCIES
    for module in modules:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    if yaml := sys.modules.get("yaml"):  # Its Python parser is half of the time to import FlagGems.
        vars(yaml)["SafeLoader"] = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def run_all(trials: list[Trial], options: argparse.Namespace) -> Iterator[Trial]:
    """Yields each trial as it ends. Hangs start last: they slow down all who share the device."""
    deadline = time.monotonic() + options.time
    import_for_forks(trials)
    waiting = sorted(trials, key=lambda trial: trial.finding["kind"] == "timeout")
    running: dict[int, Trial] = {}
    while True:
        if waiting and len(running) < max(options.jobs, 1) and time.monotonic() < deadline:
            trial = waiting.pop(0)
            running[start(trial, options.timeout)] = trial
        elif running:
            child, status = os.wait()
            trial = running.pop(child)
            trial.status = os.waitstatus_to_exitcode(status)
            yield trial
        else:
            return


def export_all(options: argparse.Namespace, folder: Path) -> tuple[list[Trial], int]:
    trials, refused = [], 0
    files = [f for each in options.campaigns for f in sorted(each.rglob("*.json"))]
    files = [file for file in files if "verdict" in json.loads(file.read_text())]
    for number, file in enumerate(files):
        finding = json.loads(file.read_text())
        control = options.control and control_of(finding, folder / f"control{number}.py")
        for is_control in (False, True) if control else (False,):
            command = [options.program, "export", str(file), "--as", "python"]
            command += ["--target", control] * is_control + ["--full"] * options.full
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode != 0:
                print(f"NOT EXPORTED {done.stderr.strip()}")
                refused += 1
                break
            script = folder / f"{number}-{file.stem}{'-control' * is_control}.py"
            script.write_text(done.stdout)
            trials.append(Trial(file, finding, script, is_control))
    return trials, refused


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", metavar="DIR", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=1, help="scripts at once")
    parser.add_argument("--control", action="store_true", help="also run a correct kernel")
    parser.add_argument("--full", action="store_true", help="the full scripts, not the shortest")
    parser.add_argument("--timeout", type=int, default=90, help="seconds for each script")
    parser.add_argument("--time", type=float, default=1e9, help="start none after these seconds")
    parser.add_argument("--keep", type=Path, help="a folder for the scripts and their output")
    parser.add_argument("--list", type=Path, help="a file for the names of those that reproduce")
    parser.add_argument("--program", default=str(ROOT / "build/bin/layoutfuzz"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        trials, refused = export_all(options, folder)
        if not trials and not refused:
            parser.error("those folders hold no finding")
        ran, missed, reproduced = [], [], []
        for trial in run_all(trials, options):
            ran.append(trial.is_control)
            if not trial.is_as_expected():
                missed.append(trial.is_control)
                print(trial.complaint(), flush=True)
            elif not trial.is_control:
                reproduced.append(trial.file.name)
    if options.list:
        options.list.write_text("\n".join(reproduced))
    scripts, controls = ran.count(False), ran.count(True)
    print(f"{scripts - missed.count(False)} of {scripts + refused} scripts reproduce their finding")
    if controls:
        print(f"{controls - missed.count(True)} of {controls} controls pass")
    if len(ran) < len(trials):
        print(f"{len(trials) - len(ran)} were not started within --time")
    return 1 if missed or refused or len(ran) < len(trials) else 0


if __name__ == "__main__":
    sys.exit(main())
