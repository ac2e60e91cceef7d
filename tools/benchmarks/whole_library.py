"""Fuzzes all of FlagGems on a GPU within a deadline, beside another build given the same time.

Each starts with cold caches. The steps keep their results in --out, so they can be run one by one.
`compare` exits 1 when a figure misses its mark. `fused` is no part of the comparison: it records
the kernels that are no ATen operators from their tests in --source, and fuzzes those.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
FEWEST_CASES = 32
TIMED_OUT = 124  # The status of `timeout`.


def decided(operator: dict[str, Any]) -> int:
    """A case of FlagGems passes only if it launches a kernel."""
    return int(sum(operator["outcomes"].get(name, 0) for name in ("passed", "failed")))


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.out: Path = options.out.resolve()
        self.out.mkdir(parents=True, exist_ok=True)

    def variables(self, name: str) -> dict[str, str]:
        caches = ("TRITON_CACHE_DIR", "FLAGGEMS_CACHE_DIR")
        return os.environ | {cache: str(self.out / f"{name}-caches" / cache) for cache in caches}

    def campaign(self, name: str, program: str, limit: str, target: str = "flaggems") -> bool:
        options = self.options
        for folder in name, f"{name}-caches":
            shutil.rmtree(self.out / folder, ignore_errors=True)
        command = [program, "run", f"--target={target}", "--device=cuda", f"--jobs={options.jobs}"]
        command += [limit, f"--seed={options.seed}", f"--out={self.out / name}"]
        command += [f"--ops-from={options.ops_from}"] if options.ops_from else []
        started = time.monotonic()
        # When interrupted, it saves what it has.
        limited = [
            "timeout",
            "--foreground",
            "--signal=INT",
            "--kill-after=30",
            str(options.deadline),
        ]
        with (self.out / f"{name}.log").open("w") as log:
            process = subprocess.run(
                [*limited, *command], env=self.variables(name), stdout=log, stderr=log
            )
        print(f"{name}: status {process.returncode} after {time.monotonic() - started:.0f} s")
        return process.returncode in (0, 1) or (name, process.returncode) == ("baseline", TIMED_OUT)

    def run(self) -> bool:
        return self.campaign("run", self.options.program, f"--deadline={self.options.deadline}s")

    def baseline(self) -> bool:
        """The first release has no --deadline, and searches for about half of its time."""
        limit = f"--time={0.55 * self.options.deadline:.0f}s"
        return self.campaign("baseline", self.options.baseline, limit)

    def summary(self, name: str) -> Any:
        return json.loads((self.out / name / "summary.json").read_text())

    def confirm(self) -> bool:
        """Runs the scripts of each faulty operator, until one reproduces its finding."""
        waiting: dict[str, list[Path]] = defaultdict(list)
        for finding in self.summary("run")["findings"]:
            waiting[finding["op"]].append(self.out / "run" / finding["file"])
        if (self.out / "baseline").exists():  # Those that are compared go first.
            common = self.summary("baseline")["operators"]
            waiting = dict(sorted(waiting.items(), key=lambda item: item[0] not in common))
        for files in waiting.values():
            files.sort(key=lambda file: "script" in json.loads(file.read_text()))
        confirmed: list[str] = []
        faulty, end = len(waiting), time.monotonic() + self.options.confirm
        while waiting and time.monotonic() < end:
            turn = {op: files.pop() for op, files in waiting.items()}
            reproduced = self.run_scripts(list(turn.values()), end - time.monotonic())
            confirmed += [op for op, file in turn.items() if file.name in reproduced]
            waiting = {op: files for op, files in waiting.items() if files and op not in confirmed}
        (self.out / "confirmed.json").write_text(json.dumps(confirmed))
        print(f"{len(confirmed)} of {faulty} faulty operators are confirmed by a script")
        return True

    def run_scripts(self, files: list[Path], seconds: float) -> list[str]:
        folder, reproduced = self.out / "to-confirm", self.out / "reproduced.txt"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for number, file in enumerate(files):
            shutil.copy(file, folder / f"{number:05}-{file.name}")
        command = [sys.executable, str(HERE / "confirm.py"), str(folder), "--timeout=40"]
        command += [f"--jobs={self.options.jobs}", f"--time={seconds}", f"--list={reproduced}"]
        subprocess.run([*command, f"--program={self.options.program}"], env=self.variables("run"))
        return [name.partition("-")[2] for name in reproduced.read_text().splitlines()]

    def fused(self) -> bool:
        options, calls = self.options, self.out / "fused-calls"
        modules = sorted(options.source.glob("src/flag_gems/fused/*.py"))
        tests = [f"tests/test_{module.name}" for module in modules]
        tests = [test for test in tests if (options.source / test).exists()]
        path = [HERE, Path(options.program).parents[1] / "python", os.environ.get("PYTHONPATH", "")]
        variables = self.variables("fused") | {
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "FLAGGEMS_DB_URL": "sqlite:///:memory:",
        }
        suite = ["timeout", "-s", "KILL", str(options.deadline), sys.executable, "-m", "pytest"]
        suite += ["-q", "--tb=line", "--quick", "-p", "few_tests", f"-n={options.jobs}", *tests]
        record = ["record", "--package=flag_gems.fused", f"--out={calls}", "--", *suite]
        with (self.out / "fused-record.log").open("w") as log:
            command = [options.program, *record]
            subprocess.run(command, cwd=options.source, env=variables, stdout=log, stderr=log)
        limit = f"--deadline={options.deadline}s"
        if not self.campaign("fused", options.program, limit, f"recorded:{calls}"):
            return False
        summary = self.summary("fused")
        tested = sum(decided(each) > 0 for each in summary["operators"].values())
        print(
            f"{tested} of {len(summary['operators'])} recorded operators were tested, with "
            f"{summary['cases']} cases and {len(summary['findings'])} findings"
        )
        return True

    def compare(self) -> bool:
        ours, theirs = self.summary("run"), self.summary("baseline")
        common = ours["operators"].keys() & theirs["operators"].keys()
        launching = {op: each for op, each in ours["operators"].items() if decided(each)}
        print(f"{len(ours['operators'])} operators, of which {len(launching)} launch a kernel")

        def medians(measure: Any) -> tuple[float, ...]:
            return tuple(
                statistics.median(measure(run["operators"][op]) for op in common & launching.keys())
                for run in (ours, theirs)
            )

        new, old = medians(lambda each: each["cases"])
        print(f"median cases: {new} against {old}, {new / old:.1f} times (mark: 5)")
        print("of which passed or failed: {} against {}".format(*medians(decided)))
        real = medians(lambda each: each["cases"] - each.get("generic_cases", 0))
        print("of which on real kernels: {} against {}".format(*real))
        enough = statistics.mean(each["cases"] >= FEWEST_CASES for each in launching.values())
        print(f"with {FEWEST_CASES} cases or more: {enough:.1%} (mark: 95%)")
        found = common & set(json.loads((self.out / "confirmed.json").read_text()))
        before = common & {finding["op"] for finding in theirs["findings"]}
        gain = len(found) / len(before) - 1
        print(
            f"faulty of the {len(common)} in common: {len(found)} confirmed against {len(before)} "
            f"reported, {gain:+.0%} (mark: +25%); {len(before - found)} only by the baseline"
        )
        return new >= 5 * old and enough >= 0.95 and gain >= 0.25


def main() -> int:
    steps = ["baseline", "run", "confirm", "compare"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*steps, "fused"], default=steps)
    parser.add_argument("--program", default=str(HERE.parents[1] / "build/bin/layoutfuzz"))
    parser.add_argument("--baseline", help="the program of the other build")
    parser.add_argument("--source", type=Path, help="a checkout of FlagGems, for its tests")
    parser.add_argument("--out", type=Path, default=Path("build/whole-library"))
    parser.add_argument("--jobs", type=int, default=16)
    parser.add_argument("--deadline", type=int, default=300, help="seconds for each campaign")
    parser.add_argument("--confirm", type=int, default=300, help="seconds to start scripts in")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--ops-from", type=Path, help="only these operators")
    options = parser.parse_args()
    if "baseline" in options.only and not options.baseline:
        parser.error("name the other build's program with --baseline")
    if "fused" in options.only and not options.source:
        parser.error("name a checkout of FlagGems with --source")
    benchmark = Benchmark(options)
    return 0 if all(getattr(benchmark, step)() for step in options.only) else 1


if __name__ == "__main__":
    sys.exit(main())
