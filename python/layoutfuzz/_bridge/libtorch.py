"""One LibTorch, and the name of the bridges that fit it. As a script: libtorch.py FOLDER."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path

OLDEST = (2, 7)
# They lay out every object that the bridge shares with LibTorch. A fork may change them and keep
# the version, while the CPU and CUDA builds of one release differ only elsewhere.
_ABI_HEADERS = (
    "c10/core/**/*.h",
    "c10/util/*.h",
    "ATen/core/**/*.h",
    "ATen/record_function.h",
    "torch/library.h",
    "torch/headeronly/core/*.h",
)
_CXX11_SYMBOL = b"c106DeviceC1ERKNSt7__cxx11"


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


class LibTorch:
    def __init__(self, folder: Path) -> None:
        """`folder` is the torch package. Raises ImportError where no bridge could fit."""
        # conda's package only links to its libraries, which lie with the headers in its prefix.
        has_headers = (folder / "include" / "ATen").is_dir()
        root = folder if has_headers else (folder / "lib" / "libtorch_cpu.so").resolve().parents[1]
        self.libraries, headers = root / "lib", root / "include"
        self.includes = [headers, headers / "torch/csrc/api/include"]
        versions = [headers / "torch/headeronly/version.h", self.includes[1] / "torch/version.h"]
        text = "".join(file.read_text() for file in versions if file.is_file())
        numbers = re.findall(r"define TORCH_VERSION_M(?:AJ|IN)OR (\d+)", text)[:2]
        if not numbers:
            raise ImportError(f"the PyTorch in {folder} lacks its C++ headers; reinstall it whole")
        self.release = ".".join(numbers)
        if tuple(map(int, numbers)) < OLDEST:
            oldest = ".".join(map(str, OLDEST))
            raise ImportError(f"layoutfuzz needs PyTorch {oldest} or newer, not {self.release}")
        self.has_cxx11_abi = _CXX11_SYMBOL in (self.libraries / "libc10.so").read_bytes()
        self.needs_cxx20 = "C++20" in (headers / "ATen/ATen.h").read_text()
        digest = digest_of(file for pattern in _ABI_HEADERS for file in headers.glob(pattern))
        abi = "cxx11" if self.has_cxx11_abi else "cxx98"
        self.bridge_name = f"torch-{self.release}-{abi}-{digest}.so"


if __name__ == "__main__":
    try:
        print(LibTorch(Path(sys.argv[1])).bridge_name)
    except ImportError as error:
        sys.exit(str(error))
