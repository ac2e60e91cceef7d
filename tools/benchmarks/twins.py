"""Scores layoutfuzz on faulty kernels and their fixed twins.

Each folder of DIR has a suite.json with the targets "faulty" and "fixed". A folder for another
device than --device is left out. Exits 1 on a miss or a false alarm.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATUS = {"faulty": 1, "fixed": 0}


def is_right(options: argparse.Namespace, suite: Path, target: str, seed: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(options.keep or scratch, f"{suite.parent.name}-{target}-{seed}")
        flags = ["--target", target, "--seed", str(seed), "--out", str(out), *options.flags]
        flags += ["--fail-fast"] if target == "faulty" and options.fail_fast else []
        done = subprocess.run(
            [options.program, "run", "--config", suite, *flags], capture_output=True, text=True
        )
        shown = done.stderr[-200:]
        if done.returncode in STATUS.values():
            summary = json.loads((out / target / "summary.json").read_text())
            findings = [f"{each['kind']} ({each['trigger']})" for each in summary["findings"]]
            shown = f"{summary['cases']:7} {'; '.join(findings)}"
    right = done.returncode == STATUS[target]
    name = f"{suite.parent.name} {target}"
    print(f"seed {seed} {'ok   ' if right else 'WRONG'} {name:50} {shown}", flush=True)
    return right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, nargs="?", default=ROOT / "corpus/reported")
    parser.add_argument("--program", default=str(ROOT / "build/bin/layoutfuzz"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of folder names")
    parser.add_argument("--targets", nargs="+", default=list(STATUS), choices=list(STATUS))
    parser.add_argument("--fail-fast", action="store_true", help="end at a faulty one's finding")
    parser.add_argument("--keep", metavar="DIR", help="save the campaigns here")
    parser.add_argument("--parallel", type=int, default=1, help="campaigns at once")
    options, flags = parser.parse_known_args()
    options.flags = flags
    suites = [
        suite
        for suite in sorted(options.dir.glob("*/suite.json"))
        if json.loads(suite.read_text()).get("device", "cpu") == options.device
        and any(part in suite.parent.name for part in options.only)
    ]
    if not suites:
        parser.error("no folder matches")
    runs = [
        (s, target, seed) for seed in options.seeds for s in suites for target in options.targets
    ]
    with ThreadPoolExecutor(options.parallel) as pool:
        scores = dict(zip(runs, pool.map(lambda run: is_right(options, *run), runs), strict=True))
    for seed in options.seeds:
        for target in options.targets:
            right = sum(scores[suite, target, seed] for suite in suites)
            print(f"seed {seed}: {right} of {len(suites)} {target} kernels judged rightly")
    return 0 if all(scores.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
