"""Checks a wheel's licence notices, then tries it beside several PyTorch and Triton releases.

    python3 tools/try_wheel.py dist/layoutfuzz-*.whl [STACK...]

A stack is a list such as `torch==2.7.1,triton==3.2.0`. It may hold `python=PROGRAM`, and `compile`,
which removes the prebuilt bridges. Without that, no compiler is on the PATH.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
STACKS = [
    "torch==2.7.1,triton==3.2.0",
    "torch==2.7.1",
    "torch==2.8.0",
    "torch==2.9.1",
    "torch==2.11.0",
    "torch",
    "torch,compile",
]
KERNELS = [
    "examples/demo/row_argmin.py",
    "tests/kernels/tutorial.py",
    "tests/kernels/planted_triton.py",
    "tests/kernels/arithmetic.py",
    "tests/kernels/arithmetic.json",
]
RIGHT_KERNELS = {"softmax": "_softmax", "row_argmax": "argmax", "matmul": "mm"}
FAULTY_KERNELS = {"unmasked_store": "stray_write", "grid_for_one_config": "unwritten_output"}
NATIVE_OPERATORS = "add.Tensor,sum.dim_IntList,argmin,mm,cat,gather,_softmax"
# For each library in the wheel, words from the start of its notice and from its terms.
NOTICES = {
    "CLI11": ("University of Cincinnati", "Redistributions in binary form"),
    "DLPack": ("by Contributors", "END OF TERMS AND CONDITIONS"),
    "fmt": ("Victor Zverovich", "Permission is hereby granted"),
    "libFuzzer": ("LLVM Exceptions", "END OF TERMS AND CONDITIONS"),
    "nlohmann-json": ("Niels Lohmann", "Permission is hereby granted"),
    "RapidJSON": ("Milo Yip", "Permission is hereby granted"),
    "spdlog": ("Gabi Melman", "Permission is hereby granted"),
}


class FailedError(Exception):
    pass


def expect(holds: bool, complaint: str) -> None:
    if not holds:
        raise FailedError(complaint)


class Environment:
    """A fresh one with PyTorch, in a folder that has nothing of the checkout but the kernels."""

    def __init__(self, folder: Path, stack: list[str]) -> None:
        self.folder, self.bin = folder, folder / "venv" / "bin"
        self.compiles = "compile" in stack
        self.variables = dict(os.environ)
        python = next((word[7:] for word in stack if word.startswith("python=")), sys.executable)
        self.call(python, "-m", "venv", self.bin.parent)
        self.call(self.bin / "pip", "install", "uv")
        # One by one, so that a later Triton replaces the one that PyTorch asks for.
        for package in stack:
            if package != "compile" and not package.startswith("python="):
                install = [self.bin / "uv", "pip", "install", "--compile-bytecode"]
                self.call(*install, "--python", self.bin / "python", package)
        for file in KERNELS:
            shutil.copy(ROOT / file, folder)
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "LAYOUTFUZZ"))}
        self.variables = kept | {"LAYOUTFUZZ_CACHE_DIR": str(folder / "cache")}
        if not self.compiles:
            self.variables |= {"PATH": str(self.bin), "CXX": "", "CC": ""}

    def call(self, *command: object, status: int = 0) -> str:
        words = list(map(str, command))
        done = subprocess.run(
            words, cwd=self.folder, env=self.variables, capture_output=True, text=True, timeout=900
        )
        said = f"{done.stdout[-2000:]}{done.stderr[-2000:]}"
        expect(done.returncode == status, f"{' '.join(words)} gave {done.returncode}\n{said}")
        return done.stdout

    def install(self, wheel: Path) -> None:
        self.call(self.bin / "pip", "install", wheel)
        if self.compiles:
            shutil.rmtree(next(self.bin.parent.glob("lib/*/site-packages/layoutfuzz/bridges")))

    def run(self, target: str, op: str, *flags: object, status: int) -> Any:
        out = Path(tempfile.mkdtemp(dir=self.folder))
        search = ["run", "--target", target, "--op", op, "--out", out, *flags]
        self.call(self.bin / "layoutfuzz", *search, status=status)
        return json.loads((out / "summary.json").read_text())


def missing_notices(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        texts = {
            Path(name).stem: archive.read(name).decode()
            for name in names
            if Path(name).match("*.dist-info/licenses/*.txt")
        }
    has_libfuzzer = any(name.endswith("liblayoutfuzz_libfuzzer.so") for name in names)
    return [
        library
        for library, phrases in NOTICES.items()
        if (has_libfuzzer or library != "libFuzzer")
        and not all(phrase in texts.get(library, "") for phrase in phrases)
    ]


def try_kernels(place: Environment) -> None:
    for name, op in RIGHT_KERNELS.items():
        summary = place.run(f"py:tutorial.py:{name}", op, "--cases", 200, status=0)
        expect(summary["outcomes"]["passed"] >= 25, f"{name} was hardly tested")
    place.call(place.bin / "layoutfuzz", "run", "--spec", "arithmetic.json", "--cases", 60)
    for name, kind in FAULTY_KERNELS.items():
        flags = ["--dtypes", "float32", "--cases", 800, "--fail-fast"]
        summary = place.run(f"py:planted_triton.py:{name}", "neg", *flags, status=1)
        kinds = [finding["kind"] for finding in summary["findings"]]
        expect(kinds == [kind], f"{name} gave {kinds}")
    summary = place.run("aten", NATIVE_OPERATORS, "--dtypes", "float32", "--cases", 100, status=0)
    expect(summary["outcomes"]["passed"] >= 500, "aten was hardly tested")


def try_stack(wheel: Path, stack: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        place = Environment(Path(folder), stack.split(","))
        started = time.monotonic()
        place.install(wheel)
        summary = place.run("py:row_argmin.py:argmin", "argmin", "--time", "3s", status=1)
        seconds = time.monotonic() - started
        expect(
            summary["findings"][0]["kind"] == "index_out_of_range", "the demo's fault is another"
        )
        try_kernels(place)
        found = json.loads(place.call(place.bin / "layoutfuzz", "env", "--device", "cpu"))
    expect(list(found["oracles"]["off"]) == ["streams"], f"{found['oracles']['off']} are off")
    expect(found["bridge"]["prebuilt"] != place.compiles, f"the bridge is {found['bridge']}")
    torch, triton = (found["packages"][name]["version"] for name in ("torch", "triton"))
    return (
        f"PyTorch {torch}, Triton {triton}, Python {found['python']}, "
        f"{'compiled' if place.compiles else 'prebuilt'} bridge: passed; "
        f"{seconds:.0f} s from pip install to the demo's finding"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wheel", type=Path)
    parser.add_argument("stacks", nargs="*", default=STACKS)
    options = parser.parse_args()
    status = 0
    if missing := missing_notices(options.wheel):
        print(f"FAILED: the wheel lacks the licence notices of {', '.join(missing)}", flush=True)
        status = 1
    for stack in options.stacks:
        try:
            print(try_stack(options.wheel.resolve(), stack), flush=True)
        except FailedError as error:
            print(f"{stack}: FAILED: {error}", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
