"""Runs both engines on a kernel that is wrong for one row pitch together with one size.

Fails unless libFuzzer finds the fault on every seed and the random engine on none.
It needs clang++. Run it from the repository's root.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def build_kernel(library: Path, options: argparse.Namespace) -> None:
    command = (
        "clang++ -O2 -shared -fPIC -fsanitize=fuzzer-no-link -Ibuild/include"
        f" -DMAGIC_PITCH={options.pitch} -DMAGIC_SIZE={options.size} tests/compiled/magic_pitch.cpp"
    )
    subprocess.run([*command.split(), "-o", library], check=True)


def finds_fault(library: Path, engine: str, seed: int, time: str) -> bool:
    out = library.with_name(f"{engine}-{seed}")
    command = f"build/bin/layoutfuzz run --engine {engine} --seed {seed} --time {time} --fail-fast"
    done = subprocess.run(
        [*command.split(), "--target", f"lib:{library}", "--out", out],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode > 1:
        sys.exit(done.stderr)
    summary = json.loads((out / "summary.json").read_text())
    result = "found" if summary["findings"] else "missed"
    cases, seconds = summary["cases"], summary["search_seconds"]
    print(f"| {engine} | {seed} | {result} | {cases:,} | {seconds:.1f} |", flush=True)
    return result == "found"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pitch", type=int, default=4099)
    parser.add_argument("--size", type=int, default=173)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--time", default="60s")
    parser.add_argument("--engines", default="libfuzzer,random")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "magic_pitch.so"
        build_kernel(library, options)
        print("| Engine | Seed | Fault | Cases | Seconds |\n| --- | ---: | --- | ---: | ---: |")
        surprises = [
            seed
            for engine in options.engines.split(",")
            for seed in range(1, options.seeds + 1)
            if finds_fault(library, engine, seed, options.time) != (engine == "libfuzzer")
        ]
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
