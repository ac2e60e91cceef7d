"""Records the test suites of conch, Liger and fla on a GPU, and fuzzes them with no spec.

SOURCES holds their unmodified source trees, in folders whose names start with conch, liger and fla.
The libraries take each step side by side, and share the cores.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = str(HERE.parents[1] / "build/bin/layoutfuzz")


@dataclass(frozen=True)
class Library:
    name: str
    package: str
    tests: tuple[str, ...]
    weight: int  # Its share of the cores.


# These build whole models from transformers, and reach no kernel that the others do not.
LIGER_MODELS = "not (monkey_patch or auto_model or muse_glimmer or flex_attention)"
LIBRARIES = (
    Library("conch", "conch", ("tests",), 4),
    Library("liger", "liger_kernel", ("test/transformers", "-k", LIGER_MODELS), 6),
    Library("fla", "fla", ("tests/modules", "tests/ops"), 6),
)


class Trial:
    def __init__(self, library: Library, options: argparse.Namespace, jobs: int) -> None:
        self.library, self.options, self.jobs = library, options, str(jobs)
        self.source = next(options.sources.resolve().glob(f"{library.name}*/"))
        self.out = options.out.resolve() / library.name
        self.out.mkdir(parents=True, exist_ok=True)
        path = [self.source / "src", self.source, HERE, HERE.parents[1] / "build/python"]
        inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        self.has_failed = False
        self.variables = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, [*map(str, path), *inherited])),
            "OMP_NUM_THREADS": "1",
        }

    def run(self, step: str, *command: object) -> tuple[str, float]:
        log, started = self.out / f"{step}.log", time.monotonic()
        with log.open("w") as file:
            words = list(map(str, command))
            done = subprocess.run(
                words, cwd=self.source, env=self.variables, stdout=file, stderr=file
            )
        # A library's own tests may fail, and a campaign is expected to find things.
        self.has_failed |= step != "plain" and done.returncode not in (0, int(step == "fuzz"))
        return log.read_text(errors="replace"), time.monotonic() - started

    def suite(self) -> list[object]:
        limit = ["timeout", "-s", "KILL", self.options.record]
        pytest = [sys.executable, "-m", "pytest", "-q", "--tb=line", "-p", "few_tests"]
        return [*limit, *pytest, "-o", "addopts=", "-n", self.jobs, *self.library.tests]

    def recorded_suite(self, folder: str) -> list[object]:
        flags = ["--package", self.library.package, "--out", self.out / folder]
        return [PROGRAM, "record", *flags, "--", *self.suite()]

    def record(self) -> str:
        output, seconds = self.run("record", *self.recorded_suite("calls"))
        headline = re.findall(r"^Recorded .*|^layoutfuzz: error.*", output, re.MULTILINE)
        return f"{' '.join(headline)}, in {seconds:.0f} s"

    def overhead(self) -> str:
        """After `record`, so that no compiling hides the cost."""
        texts = []
        for step, command in ("plain", self.suite()), ("recorded", self.recorded_suite("again")):
            output, seconds = self.run(step, *command)
            counts = re.findall(r"(\d+ (?:passed|failed).*) in [\d.]+s", output) or ["cut off"]
            texts.append(f"{step} {seconds:.1f} s ({counts[-1]})")
        return "; ".join(texts)

    def fuzz(self) -> str:
        folder, started = self.out / "found", time.time()
        flags = ["--jobs", self.jobs, "--deadline", f"{self.options.fuzz}s", "--out", folder]
        command = [PROGRAM, "run", "--target", f"recorded:{self.out / 'calls'}", *flags]
        output, seconds = self.run("fuzz", *command)
        if not (folder / "summary.json").exists():
            return output[-500:]
        summary = json.loads((folder / "summary.json").read_text())
        counts = {name: each["outcomes"] for name, each in summary["operators"].items()}
        tested = [name for name, each in counts.items() if each.get("passed") or each.get("failed")]
        entry_points = {name.removesuffix(".backward") for name in tested}
        times = [file.stat().st_mtime - started for file in folder.glob("findings/*.json")]
        return (
            f"{len(entry_points)} entry points ({len(tested)} of {len(counts)} operators), "
            f"{summary['cases']} cases and {len(summary['findings'])} findings in {seconds:.0f} s"
            + (f"; the first after {min(times):.0f} s" if times else "")
        )

    def confirm(self) -> str:
        flags = ["--jobs", self.jobs, "--time", self.options.confirm, "--timeout", 60]
        command = [sys.executable, HERE / "confirm.py", self.out / "found/findings", *flags]
        output, _ = self.run("confirm", *command, "--keep", self.out / "scripts")
        return output.strip()[-1500:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SOURCES", type=Path)
    parser.add_argument("steps", nargs="+", choices=["record", "overhead", "fuzz", "confirm"])
    parser.add_argument("--out", type=Path, default=Path("build/libraries"))
    parser.add_argument("--only", action="append", choices=[each.name for each in LIBRARIES])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--record", type=int, default=150, help="seconds for a suite")
    parser.add_argument("--fuzz", type=int, default=240, help="seconds for a campaign")
    parser.add_argument("--confirm", type=int, default=120, help="seconds to start scripts in")
    options = parser.parse_args()
    chosen = [each for each in LIBRARIES if not options.only or each.name in options.only]
    weights = sum(each.weight for each in chosen)

    def take_steps(library: Library) -> bool:
        trial = Trial(library, options, max(1, options.jobs * library.weight // weights))
        for step in options.steps:
            print(f"{library.name} {step}: {getattr(trial, step)()}", flush=True)
        return trial.has_failed

    with ThreadPoolExecutor(len(chosen)) as pool:
        return int(any(list(pool.map(take_steps, chosen))))


if __name__ == "__main__":
    sys.exit(main())
