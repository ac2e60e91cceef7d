"""Measures layoutfuzz beside a plain loop and Hypothesis, as ratios within one run.

It needs a quiet machine, and exits 1 when a figure misses its mark.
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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
OPERATORS: dict[str, dict[str, Any]] = {
    "add": {"ops": "add.Tensor", "args": {"self": "X", "other": "X"}},
    "sum": {"ops": "sum.dim_IntList", "args": {"self": "X", "dim": "[dim(self)]"}},
    "argmin": {
        "ops": "argmin",
        "constant": True,
        "args": {"self": "X", "dim": "dim(self)"},
        "results": {"0": {"below": "self[dim]"}},
    },
    "softmax": {
        "ops": "_softmax",
        "args": {"self": "X", "dim": "dim(self)", "half_to_float": False},
    },
}
# The shapes of plain_loops.py, so that both sides check cases of the same size.
SAME_SHAPES = {
    "rank": "one_of(1, 2, 3, 4)",
    "longest": "[4096, 128, 32, 16][rank - 1]",
    "a": "int(1, longest)",
    "b": "int(1, min(longest, 4096 // a))",
    "c": "int(1, min(longest, 4096 // (a * b)))",
    "d": "int(1, min(longest, 4096 // (a * b * c)))",
    "X": "[a, b, c, d][:rank]",
}
CRASHING_KERNEL = """import ctypes
def relu(x):
    return x.relu() if x.is_contiguous() else ctypes.string_at(0)
"""


@dataclass
class Run:
    summary: dict[str, Any]
    supervisor_mb: float = 0
    worker_mb: float = 0

    def per_second(self, count: str = "cases") -> float:
        return float(self.summary[count] / self.summary["search_seconds"])


def megabytes(pid: int, field: str) -> float:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split(field)[1].split()[0]) / 1024
    return 0


def children(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(child) for file in lists for child in file.read_text().split()]
    return []


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch

    def campaign(self, *flags: str) -> Run:
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        command = [self.options.program, "run", "--device", self.options.device, *flags]
        run = Run({})
        with (out / "log").open("w") as log:
            process = subprocess.Popen([*command, "--out", str(out)], stdout=log, stderr=log)
            while process.poll() is None:
                run.supervisor_mb = max(run.supervisor_mb, megabytes(process.pid, "VmHWM:"))
                for parent in children(process.pid):
                    for worker in children(parent):
                        own = megabytes(worker, "RssAnon:") - megabytes(parent, "RssAnon:")
                        run.worker_mb = max(run.worker_mb, own)
                time.sleep(0.2)
        if process.returncode > 1:
            raise SystemExit((out / "log").read_text())
        run.summary = json.loads((out / "summary.json").read_text())
        return run

    def native(self, name: str, shapes: dict[str, str], *flags: str) -> Run:
        spec = self.scratch / "spec.json"
        spec.write_text(json.dumps({**OPERATORS[name], "dtypes": "floating", "let": shapes}))
        chosen = ["--spec", str(spec), "--op", "aten::" + OPERATORS[name]["ops"]]
        return self.campaign("--target=aten", f"--time={self.options.seconds}s", *chosen, *flags)

    def baseline(self, rival: str, name: str) -> Run:
        flags = ["--device", self.options.device, "--seconds", str(self.options.seconds)]
        command = [sys.executable, str(HERE / "plain_loops.py"), rival, name, *flags]
        return Run(json.loads(subprocess.check_output(command).splitlines()[-1]))

    def ratios(self) -> bool:
        on_cpu = self.options.device == "cpu"
        marks = {"loop": 9, "hypothesis": 50} if on_cpu else {"loop": 6}
        ratios: dict[str, list[float]] = {rival: [] for rival in marks}
        for name in OPERATORS:
            runs = {rival: self.baseline(rival, name) for rival in marks}
            ours = self.native(name, SAME_SHAPES)
            for rival, run in {**runs, "layoutfuzz": ours}.items():
                cases, elements = run.per_second(), run.per_second("elements")
                print(
                    f"{name:8} {rival:11} {cases:8.0f} cases/s {elements / 1e6:7.1f} M elements/s"
                )
            for rival, run in runs.items():
                ratios[rival].append(ours.per_second() / run.per_second())
        means = {rival: statistics.geometric_mean(each) for rival, each in ratios.items()}
        for rival, mean in means.items():
            print(f"geometric mean against {rival}: {mean:.1f} times (mark: {marks[rival]})")
        return all(means[rival] >= mark for rival, mark in marks.items())

    def jobs(self) -> bool:
        one, two = (self.native("add", SAME_SHAPES, f"--jobs={count}") for count in (1, 2))
        gain = two.per_second() / one.per_second()
        print(f"--jobs 2: {gain:.2f} times one job (mark: 1.8)")
        print(f"supervisor: {two.supervisor_mb:.0f} MB at its peak (mark: 100)")
        return gain >= 1.8 and two.supervisor_mb < 100

    def scaling(self) -> bool:
        costs = []
        for rows in (100, 300, 1000):
            run = self.native("add", {"X": f"[{rows}, 1000]"}, "--max-elements=1000000")
            costs.append(1e9 / run.per_second("elements"))
            print(
                f"{rows * 1000:8} elements a tensor: {1e3 / run.per_second():6.2f} ms a case, "
                f"{costs[-1]:.2f} ns an element, {run.worker_mb:.0f} MB in the worker"
            )
        return max(costs) <= 2 * min(costs)

    def restart(self) -> bool:
        (self.scratch / "crashing.py").write_text(CRASHING_KERNEL)
        target = f"--target=py:{self.scratch}/crashing.py:relu"
        summary = self.campaign(target, "--op=aten::relu", "--cases=200").summary
        milliseconds = 1e3 * summary["search_seconds"] / summary["outcomes"]["failed"]
        print(f"from one crash to the next: {milliseconds:.0f} ms (mark: 100)")
        return bool(milliseconds < 100)


def main() -> int:
    parts = ["ratios", "jobs", "scaling", "restart"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts)
    parser.add_argument("--program", default=str(HERE.parents[1] / "build/bin/layoutfuzz"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=4)
    options = parser.parse_args()
    chosen = options.only or (parts if options.device == "cpu" else ["ratios"])
    with tempfile.TemporaryDirectory() as scratch:
        met = [getattr(Benchmark(options, Path(scratch)), part)() for part in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
