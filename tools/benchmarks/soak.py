"""Runs a long campaign, and compares its memory in each minute with that in its second.

Memory is the proportional set size of the supervisor and all its descendants, sampled every two
seconds. A minute's level is its median, since a worker's memory varies with the case in hand.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ALLOWED_GROWTH = 0.10


def own_mebibytes(pid: int) -> float:
    """Anonymous and shared memory only: pages of libraries are shared with unrelated processes."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        wanted = ("Pss_Anon:", "Pss_Shmem:")
        return sum(int(line.split()[1]) for line in lines if line.startswith(wanted)) / 1024
    return 0


def tree_mebibytes(root: int) -> float:
    children = defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parent = int(stat.read_text().rpartition(") ")[2].split()[1])
            children[parent].append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree.extend(children[pid])
    return sum(map(own_mebibytes, tree))


def cases_so_far(out: str) -> int:
    with contextlib.suppress(FileNotFoundError):
        return int(json.loads(Path(out, "summary.json").read_text())["cases"])
    return 0


def watch(process: subprocess.Popen[bytes], out: str, minutes: int) -> list[float]:
    levels = []
    while process.poll() is None and cases_so_far(out) == 0:
        time.sleep(2)
    start = time.monotonic()
    print("minute  all MiB  supervisor MiB       cases")
    for minute in range(1, minutes + 1):
        samples = []
        while time.monotonic() < start + 60 * minute:
            if process.poll() is not None:
                sys.exit(f"the campaign ended early, with status {process.returncode}")
            samples.append(tree_mebibytes(process.pid))
            time.sleep(2)
        levels.append(statistics.median(samples))
        supervisor = own_mebibytes(process.pid)
        print(
            f"{minute:6}  {levels[-1]:7.1f}  {supervisor:14.1f}  {cases_so_far(out):10}", flush=True
        )
    return levels


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/layoutfuzz")
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("flags", nargs="*", default=["--target", "aten"], help="for run, after --")
    options = parser.parse_args()
    if options.minutes < 3:
        parser.error("--minutes must be at least 3")
    with tempfile.TemporaryDirectory() as out:
        command = [options.program, "run", *options.flags, "--time", "1000h", "--out", out]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                levels = watch(process, out, options.minutes)
            finally:
                process.terminate()
        summary = json.loads(Path(out, "summary.json").read_text())
    growth = max(levels[1:]) / levels[1] - 1
    print(f"{summary['cases']} cases of {len(summary['operators'])} operators")
    print(f"the highest minute is {growth:.1%} above the second")
    return int(growth > ALLOWED_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
