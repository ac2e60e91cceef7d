"""Unmodified libraries and a model, recorded and fuzzed on the CPU with no spec."""

import os
import subprocess
import sys
import tarfile

import pytest
from conftest import BUILD, ROOT, Campaign, confirm, layoutfuzz

FOLDER = ROOT / "tests" / "recorded"


def record(package, out, *arguments, cwd=None, **variables):
    command = ["--package", package, "--out", out, "--", sys.executable, *arguments]
    environment = os.environ | {"LAYOUTFUZZ_PYTHON": sys.executable} | variables
    return layoutfuzz("record", *command, cwd=cwd, env=environment, status=0).stdout


def fuzz(out, *flags):
    done = layoutfuzz("run", *flags, "--out", out)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    campaign = Campaign(out)
    for name, record in campaign.summary["operators"].items():
        assert record["outcomes"].get("passed"), name
    assert "input_mutated" not in {kind for kind, _ in campaign.identities}
    return campaign


def blamed(campaign):
    return {(f["op"].partition("::")[2], f["trigger"].partition(":")[0]) for f in campaign.findings}


def test_part_of_conch_under_the_interpreter(tmp_path):
    sources = list((BUILD / "suites").glob("conch*.tar.gz"))
    if not sources:
        pytest.skip("tools/setup --dev downloads conch's source package")
    with tarfile.open(sources[0]) as archive:
        archive.extractall(tmp_path, filter="data")
    output = record(
        "conch",
        tmp_path / "calls",
        *["-m", "pytest", "-q", "-p", "few_tests", "-o", "addopts="],
        *["tests/rms_norm_test.py", "tests/gemma_rms_norm_test.py"],
        "tests/int8_quant_kernels_test.py",
        cwd=next(tmp_path.glob("conch*")),
        PYTHONPATH=str(ROOT / "tools" / "benchmarks"),
        TESTS_EACH="1",
        TRITON_INTERPRET="1",
    )
    assert "::fused_add_rms_norm  (1 call; writes x, residual)" in output
    campaign = fuzz(tmp_path / "out", "--target", f"recorded:{tmp_path / 'calls'}", "--cases", 32)
    assert len(campaign.summary["operators"]) == 4
    # These two take no stride. The other two refuse what they cannot address.
    assert blamed(campaign) == {
        ("gemma_rms_norm", "x"),
        ("gemma_rms_norm", "weight"),
        ("scaled_int8_quant", "input_tensor"),
    }
    confirm(campaign.out)


def test_torchvision_as_one_namespace(tmp_path):
    record("torchvision", tmp_path / "calls", FOLDER / "detection.py")
    target = ["--target", "ops:torchvision", "--recording", tmp_path / "calls"]
    campaign = fuzz(tmp_path / "out", *target, "--cases", 64)
    pools = ["roi_align", "roi_pool", "ps_roi_align", "ps_roi_pool", "deform_conv2d"]
    names = ["nms", *pools, *(f"{pool}.backward" for pool in pools)]
    assert campaign.summary["operators"].keys() == {f"torchvision::{name}" for name in names}
    # The first column of `rois` is an index, and an invalid one is no fault of theirs.
    assert campaign.findings == []


def test_resnet18_forward_and_backward(tmp_path):
    script = FOLDER / "training.py"
    output = record("aten", tmp_path / "calls", script)
    plain = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert plain.stdout.startswith("loss ") and output.startswith(plain.stdout)
    campaign = fuzz(tmp_path / "out", "--target", f"recorded:{tmp_path / 'calls'}", "--cases", 48)
    wanted = {"convolution", "convolution_backward", "native_batch_norm", "relu_", "add_.Tensor"}
    assert {f"aten::{name}" for name in wanted} <= campaign.summary["operators"].keys()
    # A fault of PyTorch 2.11's: it ignores the stride of the weight.
    assert blamed(campaign) <= {("native_batch_norm_backward", "weight")}
