"""Compiles a bridge. As a module, for tools/build-wheel: TORCH_FOLDER SOURCE_ROOT OUT_FOLDER."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from layoutfuzz._bridge.libtorch import LibTorch

_FLAGS = ("-O2", "-DNDEBUG", "-DFMT_HEADER_ONLY", "-fPIC", "-fvisibility=hidden", "-w")
_SECONDS_PER_NOTICE = 10
_SHOWN_LINES = 8


def sources_in(root: Path) -> list[Path]:
    folder = root / "targets" / "torch" / "bridge"
    return sorted([*folder.glob("*.h"), *folder.glob("*.cpp")])


def _words_in(variable: str) -> list[str]:
    return shlex.split(os.environ.get(variable, ""))


def find_compiler(torch: LibTorch) -> list[str]:
    named = _words_in("CXX")
    for command in [named] if named else [["c++"], ["g++"], ["clang++"]]:
        if shutil.which(command[0]):
            return command
    raise ImportError(
        f"no prebuilt bridge fits this build of PyTorch {torch.release}, and compiling one needs "
        + (f"'{named[0]}', which CXX names" if named else "a C++ compiler: install g++, or set CXX")
    )


def _run(command: list[str | Path], folder: str, report: Callable[[], None]) -> str | None:
    """The lines that say why it failed, if it did."""
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        while True:
            try:
                lines = process.communicate(timeout=_SECONDS_PER_NOTICE)[0].splitlines()
                break
            except subprocess.TimeoutExpired:
                report()
    errors = [line for line in lines if "error" in line or "undefined" in line] or lines
    said = "\n".join(
        [f"{command[0]} ended with status {process.returncode}", *errors[:_SHOWN_LINES]]
    )
    return said if process.returncode else None


def compile_bridge(
    torch: LibTorch, root: Path, library: Path, notify: Callable[[str], None]
) -> None:
    """`library` appears whole or not at all. Raises ImportError."""
    compiler, started = find_compiler(torch), time.monotonic()
    compiler[0] = os.path.abspath(shutil.which(compiler[0]) or "")
    flags = [
        *_FLAGS,
        "-std=c++20" if torch.needs_cxx20 else "-std=c++17",
        f"-D_GLIBCXX_USE_CXX11_ABI={torch.has_cxx11_abi:d}",
        f"-I{root}",
        *(f"-isystem{folder}" for folder in torch.includes),
        *_words_in("CXXFLAGS"),
    ]
    # PyTorch has loaded its libraries by the time that the bridge is, so it needs no search path.
    links = [torch.libraries / name for name in ("libtorch_cpu.so", "libc10.so")]
    steps: list[list[str | Path]] = [
        [*compiler, *flags, "-c", "bridge.cpp"],
        [*compiler, "-shared", "-s", "bridge.o", *links, *_words_in("LDFLAGS"), "-o", "bridge.so"],
    ]

    def report() -> None:
        notify(f"Still compiling the bridge, after {time.monotonic() - started:.0f} s")

    with tempfile.TemporaryDirectory(prefix=f"{library.name}-", dir=library.parent) as folder:
        # As one file, since parsing PyTorch's headers is most of the work.
        names = [file.relative_to(root) for file in sources_in(root) if file.suffix == ".cpp"]
        Path(folder, "bridge.cpp").write_text("".join(f'#include "{name}"\n' for name in names))
        for step in steps:
            if failure := _run(step, folder, report):
                raise ImportError(
                    f"the bridge does not compile against this PyTorch {torch.release}: {failure}"
                )
        os.replace(Path(folder, "bridge.so"), library)


if __name__ == "__main__":
    package, source_root, out = (Path(word).resolve() for word in sys.argv[1:])
    libtorch = LibTorch(package)
    if not (out / libtorch.bridge_name).exists():  # A patch release may share one.
        compile_bridge(libtorch, source_root, out / libtorch.bridge_name, lambda _: None)
    print(libtorch.bridge_name)
