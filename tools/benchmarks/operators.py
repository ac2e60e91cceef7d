"""Measures the bundled specs: how many operators they cover, and how good each one's cases are.

A case is valid when PyTorch accepts it, and useful when it is valid and its expected result is not
all zero or NaN. An operator without a CPU kernel is listed, and left out of the shares. Exits 1
when a figure misses its mark.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LEAST_OPERATORS = 600
LEAST_SHARE = 0.9


@dataclass
class Quality:
    drawn: int
    invalid: int
    vacuous: int

    @property
    def valid(self) -> float:
        return (self.drawn - self.invalid) / max(self.drawn, 1)

    @property
    def useful(self) -> float:
        return (self.drawn - self.invalid - self.vacuous) / max(self.drawn, 1)


def output_of(program: Path, *arguments: object) -> str:
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"layoutfuzz {arguments[0]} failed:\n{done.stderr}")
    return done.stdout


def listing(program: Path, *flags: str) -> list[dict[str, Any]]:
    return list(json.loads(output_of(program, "ops", "--json", *flags)))


def qualities(summary: dict[str, Any], names: list[str]) -> dict[str, Quality]:
    vacuous: Counter[str] = Counter()
    for note in summary["notes"]:
        if "all zero or NaN" in note["reason"]:
            vacuous[note["op"]] += note["count"]
    device_only = {note["op"] for note in summary["notes"] if "'CPU' backend" in note["reason"]}
    outcomes = {name: summary["operators"].get(name, {}).get("outcomes", {}) for name in names}
    return {
        name: Quality(sum(counts.values()), counts.get("invalid", 0), vacuous[name])
        for name, counts in outcomes.items()
        if name not in device_only
    }


def measure(options: argparse.Namespace, names: list[str]) -> dict[str, Quality]:
    with tempfile.TemporaryDirectory() as scratch:
        out = options.out or scratch
        output_of(
            options.program,
            *("run", "--target", "aten", "--out", out),
            *("--cases", options.cases, "--seed", options.seed, "--jobs", options.jobs),
            *("--max-elements", options.max_elements),
        )
        return qualities(json.loads(Path(out, "summary.json").read_text()), names)


def report(label: str, met: int, total: int, least: float, missing: list[str]) -> bool:
    print(f"{label}: {met} of {total} ({met / total:.1%})")
    if missing:
        print("  not:", " ".join(name.removeprefix("aten::") for name in missing))
    return met >= least * total


def report_flaggems(program: Path) -> bool:
    if importlib.util.find_spec("flag_gems") is None:
        print("FlagGems: not installed, so not measured")
        return True
    offered = listing(program, "--target", "flaggems")
    deterministic = [entry for entry in offered if "random" not in entry.get("reason", "")]
    missing = [entry["op"] for entry in deterministic if not entry["covered"]]
    total = len(deterministic)
    return report("deterministic FlagGems names", total - len(missing), total, LEAST_SHARE, missing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/bin/layoutfuzz")
    parser.add_argument("--cases", type=int, default=800, help="for each operator")
    parser.add_argument("--max-elements", type=int, default=4096)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, help="keep the campaign, with its findings, here")
    options = parser.parse_args()

    names = [entry["op"] for entry in listing(options.program) if entry["op"].startswith("aten::")]
    measured = measure(options, names)
    print(f"{'operator':<64}{'drawn':>7}{'valid':>8}{'useful':>8}")
    for name, quality in measured.items():
        print(f"{name:<64}{quality.drawn:>7}{quality.valid:>8.1%}{quality.useful:>8.1%}")
    total = Quality(*map(sum, zip(*(vars(q).values() for q in measured.values()), strict=True)))
    print(f"{'all':<64}{total.drawn:>7}{total.valid:>8.1%}{total.useful:>8.1%}")

    print(f"\noperators: {len(names)}")
    unmeasured = [name.removeprefix("aten::") for name in names if name not in measured]
    print(f"without a CPU kernel, so not measured: {len(unmeasured)}\n ", *unmeasured)
    for share in ("valid", "useful"):
        shares = {name: getattr(quality, share) for name, quality in measured.items()}
        lowest = min(shares, key=shares.__getitem__)
        print(f"least {share}: {lowest} ({shares[lowest]:.1%})")
    poor = [name for name, quality in measured.items() if quality.useful < LEAST_SHARE]
    priority = [f"aten::{name}" for name in (HERE / "priority_ops.txt").read_text().split()]
    absent = [name for name in priority if name not in measured]
    marks = [
        len(names) >= LEAST_OPERATORS,
        report(
            f"at least {LEAST_SHARE:.0%} useful", len(measured) - len(poor), len(measured), 1, poor
        ),
        report("priority operators", len(priority) - len(absent), len(priority), 1, absent),
        report_flaggems(options.program),
    ]
    return 0 if all(marks) else 1


if __name__ == "__main__":
    sys.exit(main())
