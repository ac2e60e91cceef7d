"""The C++ that asks CUTLASS for a descriptor, and the command that compiles it for the host."""

import importlib.util
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# Exported scripts carry the rest of this file.
_FLAGS = ("-std=c++17", "-w", "-fno-diagnostics-show-caret", "-fdiagnostics-color=never")
PRELUDE = """\
#include <cstddef>
#include <cstdio>
// On the host, a pointer's value stands for its place in shared memory.
#define CUTE_CVTA_GENERIC_TO_SHARED_ACTIVATED 1
inline std::size_t __cvta_generic_to_shared(const void* p) { return std::size_t(p); }
#include <cute/tensor.hpp>
#include <cute/atom/mma_traits_sm90_gmma.hpp>
#include <cute/atom/mma_traits_sm100.hpp>
using namespace cute;

template <class Swizzled, int kBits, class Plain>
auto tile_at(std::size_t base) {
  return make_tensor(make_smem_ptr(reinterpret_cast<uint_bit_t<kBits>*>(base)),
                     ComposedLayout<Swizzled, smem_ptr_flag_bits<kBits>, Plain>{});
}
inline void show(unsigned long long descriptor) { std::printf("%llu\\n", descriptor); }
#define gmma(major, ...) show(SM90::GMMA::make_gmma_desc<SM90::GMMA::Major::major>(__VA_ARGS__))
#define umma(major, ...) show(UMMA::make_umma_desc<UMMA::Major::major>(__VA_ARGS__))
"""


def find_cutlass() -> Path:
    chosen = os.environ.get("CUTLASS_PATH")
    package = importlib.util.find_spec("cutlass_library")
    roots = [Path(package.origin).parent / "source"] if package and package.origin else []
    roots += [Path(prefix) for prefix in [os.environ.get("CONDA_PREFIX")] if prefix]
    for root in [Path(chosen)] if chosen else roots:
        for folder in (root / "include", root):
            if (folder / "cute" / "atom" / "mma_traits_sm100.hpp").is_file():
                return folder.resolve()
    raise ImportError(
        f"CUTLASS_PATH={chosen} holds no headers of CUTLASS 3.8 or later"
        if chosen
        else "CUTLASS's headers were not found: pip install nvidia-cutlass, or set CUTLASS_PATH"
    )


def find_cuda() -> Path:
    nvcc = shutil.which("nvcc")
    beside_nvcc = Path(nvcc).resolve().parent.parent if nvcc else None
    for root in (os.environ.get("CUDA_HOME"), beside_nvcc, "/usr/local/cuda"):
        if root and (Path(root) / "include" / "cuda_runtime_api.h").is_file():
            return Path(root) / "include"
    raise ImportError("CUTLASS needs the CUDA Toolkit's headers (but no GPU): set CUDA_HOME")


def compiler_command() -> list[str]:
    cutlass, cuda = find_cutlass(), find_cuda()
    compiler = shutil.which("g++")
    if compiler is None:
        raise ImportError("the cutlass target compiles with g++, which is not on PATH")
    return [compiler, *_FLAGS, f"-I{cutlass}", f"-I{cuda}", f"-I{cuda / 'cccl'}"]


def _type_of(tree: Any) -> str:
    if isinstance(tree, int):
        return f"C<{tree}>"
    return f"tuple<{','.join(map(_type_of, tree))}>"


def statement_for(encoder: str, arguments: Sequence[Any]) -> str:
    shape, stride, swizzle, major, bits, base = arguments
    layout = f"Layout<{_type_of(shape)},{_type_of(stride)}>"
    swizzled = f"Swizzle<{','.join(map(str, swizzle))}>"
    return f"{encoder}({major}, tile_at<{swizzled},{bits},{layout}>({base}));"


def refusals_in(diagnostics: str) -> dict[int, str]:
    """The first error of each line of tiles.cpp. GCC names the line, then what it led to."""
    found: dict[int, str] = {}
    line = None
    for text in diagnostics.splitlines():
        if place := re.match(r"tiles\.cpp:(\d+):", text):
            line = int(place[1])
        if line is not None and (error := re.search(r":\d+: error: (.*)", text)):
            found.setdefault(line, error[1][:300])
    return found
