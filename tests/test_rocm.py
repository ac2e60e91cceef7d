"""PyTorch for ROCm calls its devices "cuda". A CUDA device is made to look like one of those."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, layoutfuzz

HIP_LIBRARY = """
int cuStreamIsCapturing(void*, int*);
int hipStreamIsCapturing(void* stream, int* status) { return cuStreamIsCapturing(stream, status); }
"""
KERNEL = """
#include "layoutfuzz/kernel.h"
static LfStatus run(LfCall* call) {
  const int is_rocm = call->device.device_type == kDLROCM;
  return lf_decline(call, is_rocm ? "labelled as ROCm" : "labelled otherwise");
}
LF_KERNELS({"aten::neg", run})
"""


def compiled(folder, name, source, *flags):
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-xnone", *flags, "-o", folder / name]
    subprocess.run(command, input=source, text=True, check=True)
    return folder / name


@pytest.fixture
def on_rocm(tmp_path):
    import torch

    cuda = Path(torch.__file__).parent / "lib" / "libtorch_cuda.so"
    flags = ["-Wl,-soname,libtorch_hip.so,--no-as-needed", cuda]
    library = compiled(tmp_path, "libtorch_hip.so", HIP_LIBRARY, *flags)
    (tmp_path / "rocm.py").write_text(
        "import ctypes, torch\n"
        "ctypes.CDLL('libcuda.so.1', ctypes.RTLD_GLOBAL)\n"
        f"ctypes.CDLL('{library}')\n"
    )
    return ["--device", "cuda", "--import", tmp_path / "rocm.py"]


@pytest.mark.gpu
def test_every_oracle_but_guard_pages_works_without_nvidias_driver_api(on_rocm):
    oracles = json.loads(layoutfuzz("env", *on_rocm, status=0).stdout)["oracles"]
    assert set(oracles["off"]) == {"guard_pages", "triton_wrapped_offsets"}


@pytest.mark.gpu
def test_a_compiled_kernel_is_told_that_its_memory_is_rocms(on_rocm, run, tmp_path):
    library = compiled(tmp_path, "libkernel.so", KERNEL, f"-I{BUILD / 'include'}")
    campaign = run(f"lib:{library}", "neg", *on_rocm, "--guard", "--cases", 16, status=3)
    (declined,) = campaign.notes("declined")
    assert declined["reason"].startswith("labelled as ROCm")
    off = " ".join(note["reason"] for note in campaign.notes("check_off"))
    assert "--guard is off on cuda" in off
    assert "32-bit offsets are not checked on cuda" in off


def test_a_scripts_memory_needs_no_cuda_driver_on_rocm():
    code = (
        "import torch; torch.version.hip = '7.0'\n"
        "from layoutfuzz._standalone.fenced_cuda_memory import fenced_cuda_memory\n"
        "print(fenced_cuda_memory(64, 'cpu').nbytes)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT / "python", capture_output=True)
    assert done.stdout == b"64\n", done.stderr
