"""Compares an unbroken campaign with one that is killed and resumed, and with merged shards."""

from __future__ import annotations

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

# Native kernels with layout faults of several kinds, among sound ones.
OPERATORS = "_weight_norm_interface,native_group_norm,gelu.out,median.dim,kron,sum,argmin"


def outcome(out: Path) -> dict[str, Any]:
    summary = json.loads((out / "summary.json").read_text())
    return {
        "finished": summary["finished"],
        "cases": summary["cases"],
        "findings": {finding["id"] for finding in summary["findings"]},
        "coverage": {op: record["coverage"] for op, record in summary["operators"].items()},
    }


def agrees(name: str, actual: dict[str, Any], expected: dict[str, Any]) -> bool:
    differences = [key for key in actual if actual[key] != expected[key]]
    odd = sorted(actual["findings"] ^ expected["findings"])
    verdict = f"differs in {differences} {odd}" if differences else "equal to the unbroken run"
    print(f"{name}: {actual['cases']} cases, {len(actual['findings'])} findings, {verdict}")
    return not differences


def run(command: list[str], kill_after: float | None = None) -> float | None:
    """Returns the seconds from the start of the search to its end, or None if it was killed."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr is not None
        errors = ""
        while (line := process.stderr.readline()) and not line.startswith("Fuzzing"):
            errors += line
        start = time.monotonic()
        try:
            errors += process.communicate(timeout=kill_after)[1]
        except subprocess.TimeoutExpired:
            process.kill()
    if process.returncode not in (0, 1, -signal.SIGKILL):
        sys.exit(errors)
    return None if process.returncode < 0 else time.monotonic() - start


def main() -> int:
    usual = ["--target", "aten", "--op", OPERATORS, "--cases", "20000", "--max-elements", "4096"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/layoutfuzz")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("flags", nargs="*", default=usual, help="for run, after --")
    options = parser.parse_args()
    command = [options.program, "run", *options.flags, "--out"]
    with tempfile.TemporaryDirectory() as folder:
        whole, killed, merged = (Path(folder, name) for name in ("whole", "killed", "merged"))
        seconds = run([*command, str(whole)]) or 0
        resume = [*command, str(killed), "--resume"]
        expected = outcome(whole)
        total = expected["cases"]
        progress: list[int] = []
        for kills_left in range(options.kills, 0, -1):
            seconds_left = seconds * (1 - max(progress, default=0) / total)
            # Kills that all come before one shrink can end would test only the start.
            patience = 1.5 ** (progress.count(progress[-1]) - 1) if progress else 1
            window = min(patience / (kills_left + 2), 1 / 3) * seconds_left
            if run(resume, random.uniform(0, window)) is not None:
                sys.exit(f"the campaign ended after only {len(progress)} kills; give it more cases")
            progress.append(outcome(killed)["cases"] if any(killed.glob("*.json")) else 0)
        run([*resume, "--jobs", "2"])
        print(f"{len(progress)} kills, with these cases saved: {progress}")
        survives_kills = agrees("killed", outcome(killed), expected)
        parts = [f"{folder}/{index}" for index in range(1, options.shards + 1)]
        for index, part in enumerate(parts, 1):
            run([*command, part, "--shard", f"{index}/{options.shards}"])
        run([options.program, "merge", *parts, "--out", str(merged)])
        survives_shards = agrees("merged", outcome(merged), expected)
    return 0 if survives_kills and survives_shards else 1


if __name__ == "__main__":
    sys.exit(main())
