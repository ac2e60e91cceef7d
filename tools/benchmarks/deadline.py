"""Measures how closely --deadline is kept by campaigns that would otherwise run far past it."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNELS = """
import os, time

def hangs(x):
    time.sleep(0 if x.is_contiguous() else 3600)
    return -x

def slow_and_wrong(x):
    time.sleep(1)
    return -x + (not x.is_contiguous())

def crashes_slowly(x):
    time.sleep(0.5)
    return -x if x.is_contiguous() else os.abort()

def wrong_when_huge(x):
    return -x + (x.numel() > 2_000_000)

results = {}

def stale(x):
    return results.setdefault((x.shape, x.dtype), -x).clone()
"""
CAMPAIGNS = {
    "every ATen operator": ["--target", "aten", "--jobs", "2"],
    **{
        name: ["--target", f"py:kernels.py:{name}", "--op", "neg"]
        for name in ("hangs", "slow_and_wrong", "crashes_slowly", "stale")
    },
    "wrong_when_huge": [
        "--target=py:kernels.py:wrong_when_huge",
        "--op=neg",
        "--max-elements=4194304",
    ],
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/bin/layoutfuzz"))
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    ratios = []
    for name, flags in CAMPAIGNS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernels.py").write_text(KERNELS)
            limits = ["--time", "1h", "--deadline", f"{options.seconds}s", "--out", "out"]
            start = time.monotonic()
            done = subprocess.run(
                [options.program, "run", *flags, *limits], cwd=folder, capture_output=True
            )
            ratios.append((time.monotonic() - start) / options.seconds)
            findings = json.loads(Path(folder, "out/summary.json").read_text())["findings"]
        print(
            f"{name}: {ratios[-1]:.3f} of the deadline, "
            f"status {done.returncode}, {len(findings)} findings"
        )
    return 0 if max(ratios) <= 1.1 else 1


if __name__ == "__main__":
    sys.exit(main())
