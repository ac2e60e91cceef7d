"""Times both paths of the bundled transpose beside eager PyTorch. It needs the GPU to itself.

Fails unless each reaches 85% of a copy's bandwidth on packed inputs, and beats eager PyTorch.
Run it from the repository's root.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

LEAST_SHARE = 0.85
# The second input chooses the path.
PATHS = {
    "input_tile": ("x1=None", "packed,permuted,padded,misaligned"),
    "output_tile": ("x1=x0", "packed,permuted"),
}


def is_fast_enough(path: str, options: argparse.Namespace) -> bool:
    second_input, layouts = PATHS[path]
    out = options.out / path
    command = (
        f"build/bin/layoutfuzz bench --target lib:{options.library} --device {options.device}"
        f" --op layoutfuzz::relu_permute --shape {options.shape} --set {second_input}"
        f" --against py:targets/kernels/eager.py:relu_permute --layouts {layouts} --timeout 2m"
    )
    if subprocess.run([*command.split(), "--out", out], check=False).returncode != 0:
        return False
    packed = json.loads((out / "bench.json").read_text())["benchmarks"][0]["rows"][0]
    fused, eager = packed["candidate"]["share_of_copy"], packed["against"]["share_of_copy"]
    print(f"{path}: {fused:.1%} of a copy's bandwidth; eager PyTorch {eager:.1%}", flush=True)
    return bool(fused >= LEAST_SHARE and fused > eager)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default="build/lib/liblayoutfuzz_cuda.so")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--shape", default="8192x8192")
    parser.add_argument("--out", type=Path, default=Path("build/transpose"))
    options = parser.parse_args()
    failures = [path for path in PATHS if not is_fast_enough(path, options)]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
