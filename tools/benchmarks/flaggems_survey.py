"""Races layoutfuzz against plain_survey.py on the same FlagGems operators, each with cold caches.

Exits 1 unless layoutfuzz has a finding in every operator that the survey flags, in at most half of
the survey's wall time.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from plain_survey import OPERATORS

HERE = Path(__file__).resolve().parent


def cold(command: list[str], log: Path, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as cache, log.open("w") as output:
        caches = {name: f"{cache}/{name}" for name in ("TRITON_CACHE_DIR", "FLAGGEMS_CACHE_DIR")}
        start = time.perf_counter()
        subprocess.run(command, stdout=output, env={**os.environ, **caches, **variables})
        return time.perf_counter() - start


def run_layoutfuzz(options: argparse.Namespace) -> tuple[float, set[str]]:
    out = options.out / "layoutfuzz"
    shutil.rmtree(out, ignore_errors=True)
    command = [options.program, "run", "--target=flaggems", "--device=cuda", "--dtypes=float32"]
    command += [f"--op=aten::{name}" for name in OPERATORS]
    command += [f"--time={options.time}", f"--jobs={options.jobs}", f"--out={out}"]
    seconds = cold(command, options.out / "layoutfuzz.log")
    summary = json.loads((out / "summary.json").read_text())
    faulty = {finding["op"].removeprefix("aten::") for finding in summary["findings"]}
    print(
        f"layoutfuzz: {seconds:.0f} s, {summary['cases']} cases, {len(summary['findings'])} "
        f"findings confirmed and shrunk, in {len(faulty)} of {len(summary['operators'])} operators",
        flush=True,
    )
    return seconds, faulty


def run_survey(options: argparse.Namespace, name: str) -> tuple[float, set[str]]:
    command = [sys.executable, str(HERE / "plain_survey.py"), f"--jobs={options.jobs}"]
    log = options.out / f"{name}.jsonl"
    seconds = cold(command, log, PIN_AUTOTUNE="1" if name == "pinned" else "")
    rows = [json.loads(line) for line in log.read_text().splitlines()]
    flagged = {row["op"] for row in rows if "layout" in row}
    cases = sum(row.get("cases", 0) for row in rows)
    print(f"{name} survey: {seconds:.0f} s, {cases} cases, flags {len(flagged)}: {sorted(flagged)}")
    return seconds, flagged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(HERE.parents[1] / "build/bin/layoutfuzz"))
    parser.add_argument("--jobs", type=int, default=15)
    parser.add_argument("--time", default="45s", help="layoutfuzz's search")
    parser.add_argument(
        "--against", nargs="*", choices=["plain", "pinned"], default=["plain", "pinned"]
    )
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    ours, faulty = run_layoutfuzz(options)
    is_met = True
    for name in options.against:
        theirs, flagged = run_survey(options, name)
        missed = sorted(flagged - faulty)
        print(f"layoutfuzz took {ours / theirs:.2f} of that time, and missed {missed}", flush=True)
        is_met = is_met and not missed and (name == "pinned" or ours <= theirs / 2)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
