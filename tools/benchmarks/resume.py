"""Compares an unbroken campaign with one that is killed and resumed, and with merged shards.

By default it does so for PyTorch's own kernels and for a recording of the tests' toy library.
"""

from __future__ import annotations

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# Native kernels with layout faults of several kinds, among sound ones. The last two have findings
# that are special cases of others. None makes wild writes, whose effects differ in every run.
OPERATORS = (
    "_weight_norm_interface,native_group_norm,gelu.out,median.dim,kron,sum,argmin,"
    "_softmax_backward_data.out,triu_,_embedding_bag_forward_only,_fused_moving_avg_obs_fq_helper"
)
NATIVE = ["--target", "aten", "--op", OPERATORS, "--cases", "10000", "--max-elements", "4096"]
# Each shard shrinks its own failures, so its special cases and their notes are its own.
SURVIVES_SHARDING = ("finished", "cases", "coverage", "findings", "files", "causes")
MAY_KILL = ("crash", "stray_read", "stray_write")  # The last two at a guard page.


def outcome(out: Path) -> dict[str, Any]:
    summary = json.loads((out / "summary.json").read_text())
    # A worker that dies takes its unsent notes with it.
    lossy = {finding["op"] for finding in summary["findings"] if finding["kind"] in MAY_KILL}
    return {
        "finished": summary["finished"],
        "cases": summary["cases"],
        "findings": {finding["id"] for finding in summary["findings"]},
        "files": {file.stem for file in out.glob("findings/*")},
        "special cases": {file.stem for file in out.glob("special_cases/*")},
        "causes": {frozenset(cause["findings"]) for cause in summary["causes"]},
        "notes": {json.dumps(note) for note in summary["notes"] if note["op"] not in lossy},
        "coverage": {op: record["coverage"] for op, record in summary["operators"].items()},
    }


def describe(result: dict[str, Any]) -> str:
    sizes = (f"{len(result[key])} {key}" for key in ("findings", "special cases", "causes"))
    return f"{result['cases']} cases, {', '.join(sizes)}"


def agrees(
    name: str, actual: dict[str, Any], expected: dict[str, Any], keys: Iterable[str]
) -> bool:
    differences = [key for key in keys if actual[key] != expected[key]]
    verdict = f"differs in {differences}" if differences else "equal to the unbroken run"
    print(f"{name}: {describe(actual)}; {verdict}")
    for key in differences:
        if isinstance(actual[key], set):
            print(f"  {key} in only one: {sorted(map(str, actual[key] ^ expected[key]))}")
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


def kill_repeatedly(command: list[str], out: Path, kills: int, seconds: float, cases: int) -> None:
    """Spreads the kills over a campaign that takes so many seconds and cases when unbroken."""
    saved: list[tuple[int, int]] = []
    progress: list[int] = []
    for kills_left in range(kills, 0, -1):
        seconds_left = seconds * (1 - max(progress, default=0) / cases)
        # Kills that all come before one shrink can end would test only the start.
        patience = 1.5 ** (progress.count(progress[-1]) - 1) if progress else 1
        window = min(patience / (kills_left + 2), 1 / 3) * seconds_left
        if run([*command, str(out), "--resume"], random.uniform(0, window)) is not None:
            sys.exit(f"the campaign ended after only {len(progress)} kills; give it more cases")
        progress.append(outcome(out)["cases"] if any(out.glob("*.json")) else 0)
        saved.append((progress[-1], len(list(out.glob("findings/*.json")))))
    print(f"{kills} kills, with these cases and findings saved: {saved}")


def survives(flags: list[str], options: argparse.Namespace, needs: Iterable[str]) -> bool:
    command = [options.program, "run", *flags, "--out"]
    with tempfile.TemporaryDirectory() as folder:
        whole, killed, merged = (Path(folder, name) for name in ("whole", "killed", "merged"))
        seconds = run([*command, str(whole)]) or 0
        expected = outcome(whole)
        print(f"unbroken: {describe(expected)}")
        if lacking := [key for key in needs if not expected[key]]:
            sys.exit(f"the campaign has no {lacking[0]}, so kills could lose none")
        kill_repeatedly(command, killed, options.kills, seconds, expected["cases"])
        run([*command, str(killed), "--resume", "--jobs", "2"])
        survives_kills = agrees("killed", outcome(killed), expected, expected)
        # As when the kill comes after the special cases were set aside.
        run([*command, str(killed), "--resume"])
        survives_kills &= agrees("resumed once more", outcome(killed), expected, expected)
        parts = [f"{folder}/{index}" for index in range(1, options.shards + 1)]
        for index, part in enumerate(parts, 1):
            run([*command, part, "--shard", f"{index}/{options.shards}"])
        run([options.program, "merge", *parts, "--out", str(merged)])
        return agrees("merged", outcome(merged), expected, SURVIVES_SHARDING) and survives_kills


def record_toy_library(program: str, folder: str) -> list[str]:
    """Returns the flags of a campaign on the recording."""
    suite = ["-m", "pytest", "-q", "--noconftest", str(ROOT / "tests/recorded/suite.py")]
    command = [program, "record", "--package", "toylib", "--out", folder, "--", sys.executable]
    subprocess.run([*command, *suite], stdout=subprocess.DEVNULL, check=True)
    return ["--target", f"recorded:{folder}", "--cases", "2000"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/layoutfuzz")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--only", choices=["native", "recorded"])
    parser.add_argument("flags", nargs="*", help="for run, after --: another campaign")
    options = parser.parse_args()
    if options.flags:
        return int(not survives(options.flags, options, needs=[]))
    results = []
    if options.only != "recorded":
        print("PyTorch's own kernels")
        results.append(survives(NATIVE, options, needs=["findings", "special cases"]))
    if options.only != "native":
        print("A recording")
        with tempfile.TemporaryDirectory() as folder:
            flags = record_toy_library(options.program, f"{folder}/calls")
            results.append(survives(flags, options, needs=["findings"]))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
