"""Compares the CPU time of campaigns under Triton's interpreter with and without its speed-up.

Both sides run the same cases, and must count and find the same. Exits with 1 if they do not.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bin/layoutfuzz"
FLAGGEMS_OPERATORS = ("add.Tensor", "argmin", "_softmax", "cumsum", "hardsigmoid", "mm")
PR_SET_CHILD_SUBREAPER = 36


class Run(NamedTuple):
    cpu_seconds: float
    cases: int
    outcomes: dict[str, Any]
    findings: list[str]


def campaigns(options: argparse.Namespace) -> dict[str, list[object]]:
    operators = [word for name in FLAGGEMS_OPERATORS for word in ("--op", name)]
    known: dict[str, list[object]] = {
        "liger": ["--config", ROOT / "examples/liger/suite.json"],
        "flaggems": ["--target", "flaggems", *operators],
        **{folder.name: ["--target", f"recorded:{folder}"] for folder in options.recording},
    }
    return {name: known[name] for name in options.only or known}


def cpu_seconds_of_descendants() -> float:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(program: Path, flags: list[object], variables: dict[str, str]) -> Run:
    with tempfile.TemporaryDirectory() as out:
        command = list(map(str, [program, "run", *flags, "--out", out]))
        before = cpu_seconds_of_descendants()
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        seconds = cpu_seconds_of_descendants() - before
        if done.returncode not in (0, 1):
            sys.exit(done.stdout + done.stderr)
        summaries = [json.loads(file.read_text()) for file in Path(out).rglob("summary.json")]
    operators = {name: each for summary in summaries for name, each in summary["operators"].items()}
    return Run(
        seconds,
        sum(summary["cases"] for summary in summaries),
        {name: each["outcomes"] for name, each in operators.items()},
        sorted(finding["id"] for summary in summaries for finding in summary["findings"]),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another build's program, as the slow side")
    parser.add_argument("--recording", type=Path, action="append", default=[])
    parser.add_argument("--only", action="append", help="liger, flaggems or a recording's name")
    parser.add_argument("--cases", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shrink-budget", type=int, default=600)
    options = parser.parse_args()
    # Workers outlive their parent, and their time counts only once someone has waited for them.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    work = ["--device", "cpu", "--cases", options.cases, "--seed", options.seed]
    work += ["--shrink-budget", options.shrink_budget]
    work += ["--time", "600m", "--shrink-time", "600m"]  # No clock may cut the slow side short.
    plain = {} if options.against else {"LAYOUTFUZZ_PLAIN_INTERPRETER": "1"}
    all_agree = True
    for name, flags in campaigns(options).items():
        fast = run(PROGRAM, [*flags, *work], {})
        slow = run(options.against or PROGRAM, [*flags, *work], plain)
        agree = fast[1:] == slow[1:]
        print(
            f"{name}: {slow.cpu_seconds:.1f} to {fast.cpu_seconds:.1f} CPU seconds, "
            f"{slow.cpu_seconds / fast.cpu_seconds:.1f} times; {fast.cases} cases and "
            f"{len(fast.findings)} findings, " + ("the same" if agree else f"but\n{slow}\n{fast}"),
            flush=True,
        )
        all_agree &= agree
    return int(not all_agree)


if __name__ == "__main__":
    sys.exit(main())
