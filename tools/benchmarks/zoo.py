"""Scores layoutfuzz on a manifest of faulty and correct kernels.

An entry has "name", "file" and "op". A faulty one also has "witness_numel", its smallest known
failing size, and may have "expected_kinds" and "expected_triggers": alternatives, each a list of
conditions that the trigger must end in or contain. Exits 1 when a figure misses its mark.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Score:
    entry: dict[str, Any]
    seed: int
    cases: int
    findings: list[dict[str, Any]]

    @property
    def is_faulty(self) -> bool:
        return "witness_numel" in self.entry

    def is_expected(self, finding: dict[str, Any]) -> bool:
        conditions = finding["trigger"].split(", ")

        def holds(wanted: str) -> bool:
            return any(each == wanted or each.endswith(f": {wanted}") for each in conditions)

        kinds = self.entry.get("expected_kinds", [finding["kind"]])
        alternatives = self.entry.get("expected_triggers", [[]])
        return finding["kind"] in kinds and any(all(map(holds, each)) for each in alternatives)

    @property
    def best(self) -> dict[str, Any] | None:
        return min(filter(self.is_expected, self.findings), key=lambda f: f["size"], default=None)

    def is_within(self, factor: int) -> bool:
        return self.best is not None and self.best["size"] <= factor * self.entry["witness_numel"]

    def row(self) -> str:
        is_good = self.is_within(2) if self.is_faulty else not self.findings
        shown = "; ".join(
            f"{f['kind']} ({f['trigger']}) size {f['size']} calls {f['shrinking']['calls']}"
            for f in self.findings
        )
        return f"{'ok  ' if is_good else 'MISS'} {self.entry['name']:34} {self.cases:8} {shown}"


def score(options: argparse.Namespace, entry: dict[str, Any], seed: int) -> Score:
    target = f"py:{options.manifest.parent / entry['file']}:{entry['name']}"
    with tempfile.TemporaryDirectory() as scratch:
        out = str(Path(options.keep or scratch, f"{entry['name']}-{seed}"))
        budget = ["--cases", options.cases] if options.cases else ["--time", options.time]
        flags = ["--op", entry["op"], "--seed", str(seed), "--out", out, *budget, *options.flags]
        command = [options.program, "run", "--target", target, *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise SystemExit(f"{entry['name']}: {done.stderr}")
        summary = json.loads(Path(out, "summary.json").read_text())
        findings = [json.loads(Path(out, f["file"]).read_text()) for f in summary["findings"]]
    result = Score(entry, seed, summary["cases"], findings)
    print(f"seed {seed} {result.row()}", flush=True)
    return result


def summarise(seed: int, scores: list[Score]) -> bool:
    faulty = [each for each in scores if each.is_faulty]
    sound = [each for each in scores if not each.is_faulty]
    alarms = sum(len(each.findings) for each in sound)
    if sound:
        cases = sum(each.cases for each in sound)
        print(f"seed {seed}: {alarms} findings on {len(sound)} correct kernels in {cases} cases")
    if not faulty:
        return alarms == 0
    counts = [len(each.findings) for each in faulty]
    found = [each.best for each in faulty if each.best]
    calls = [finding["shrinking"] for finding in found] or [{"calls": 0, "explain_calls": 0}]
    print(
        f"seed {seed}: {len(found)} of {len(faulty)} found as expected; "
        f"{sum(each.is_within(1) for each in faulty)} at the witness size, "
        f"{sum(each.is_within(2) for each in faulty)} within twice it; findings per kernel: "
        f"median {statistics.median(counts)}, most {max(counts)}; median kernel calls: "
        f"{statistics.median(each['calls'] for each in calls)} to shrink, "
        f"{statistics.median(each['explain_calls'] for each in calls)} to explain"
    )
    return alarms == 0 and all(each.is_within(2) for each in faulty) and max(counts) <= 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, nargs="?", default=ROOT / "corpus/zoo/manifest.json")
    parser.add_argument("--program", default=str(ROOT / "build/bin/layoutfuzz"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--time", default="10s")
    parser.add_argument("--cases", help="instead of --time")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of names or file names")
    parser.add_argument("--keep", metavar="DIR", help="save the campaigns here")
    parser.add_argument("--parallel", type=int, default=1, help="campaigns at once")
    options, options_of_run = parser.parse_known_args()
    options.flags = options_of_run
    entries = [
        entry
        for entry in json.loads(options.manifest.read_text())
        if any(part in f"{entry['name']} {entry['file']}" for part in options.only)
    ]
    if not entries:
        parser.error("--only matches no kernel")
    runs = [(entry, seed) for seed in options.seeds for entry in entries]
    with ThreadPoolExecutor(options.parallel) as pool:
        scores = list(pool.map(lambda run: score(options, *run), runs))
    met = [summarise(seed, [s for s in scores if s.seed == seed]) for seed in options.seeds]
    identities: dict[str, set[frozenset[str]]] = {}
    for each in scores:
        if each.is_faulty:
            ids = frozenset(finding["id"] for finding in each.findings)
            identities.setdefault(each.entry["name"], set()).add(ids)
    stable = sum(len(ids) == 1 for ids in identities.values())
    print(f"{stable} of {len(identities)} faulty kernels have the same finding ids on every seed")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
