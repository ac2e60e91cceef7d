"""Says how many stray accesses of campaigns have a source line, and how long their scripts are."""

from __future__ import annotations

import argparse
import json
import random
import statistics
import subprocess
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/layoutfuzz"
STRAYS = {"stray_read", "stray_write", "index_out_of_range"}


def lines_of(file: Path) -> int:
    script = subprocess.run([PROGRAM, "export", file], capture_output=True, text=True, check=True)
    return script.stdout.count("\n")


def describe(name: str, findings: dict[Path, Any]) -> None:
    if not findings:
        print(f"{name}: 0")
        return
    lengths = sorted(map(lines_of, findings))
    located = sum("site" in each for each in findings.values())
    print(
        f"{name}: {len(findings)}, of which {located} have a site. Their scripts have a median of "
        f"{statistics.median(lengths):g} lines, and {sum(n <= 40 for n in lengths)} have at most 40"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", metavar="DIR", type=Path, nargs="+")
    parser.add_argument("--sample", type=int, default=0, help="list this many sites, to check")
    options = parser.parse_args()
    files = sorted(file for each in options.campaigns for file in each.glob("findings/*.json"))
    findings = {file: json.loads(file.read_text()) for file in files}
    strays = {file: each for file, each in findings.items() if each["kind"] in STRAYS}
    describe("Findings", findings)
    describe("Stray reads and writes", strays)
    located = [each for each in strays.values() if "site" in each]
    for each in random.Random(0).sample(located, min(options.sample, len(located))):
        site = each["site"]
        print(
            f"{each['op']} ({each['trigger']}): {site['file']}:{site['line']}", site.get("access")
        )


if __name__ == "__main__":
    main()
