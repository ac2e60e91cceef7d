"""Unmodified liger-kernel, from the specs in examples/liger."""

import importlib.metadata
import importlib.util
import os
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, Campaign, layoutfuzz

FOLDER = ROOT / "examples" / "liger"
KERNELS = ["cross_entropy", "rope", "rms_norm", "swiglu"]
LOST_GRADIENT = ("custom::cross_entropy.backward", "logits")  # See docs/first-kernel.md.

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("liger_kernel") is None, reason="liger-kernel is not installed"
)


def fuzz(kernel, out, *flags):
    suite = ["--config", FOLDER / "suite.json", "--target", kernel, "--out", out]
    done = layoutfuzz("run", *suite, *flags)
    print(done.stdout, done.stderr)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    campaign = Campaign(out / kernel)
    for op in (f"custom::{kernel}", f"custom::{kernel}.backward"):
        outcomes = campaign.summary["operators"][op]["outcomes"]
        print(op, outcomes)
        assert outcomes.get("passed", 0) > outcomes.get("invalid", 0), done.stdout
    assert "input_mutated" not in {kind for kind, _ in campaign.identities}, done.stdout
    return campaign


def faulty_arguments(campaign):
    return {(each["op"], each["trigger"].partition(":")[0]) for each in campaign.findings}


@pytest.mark.parametrize("kernel", KERNELS)
def test_spec_is_short(kernel):
    assert len((FOLDER / f"{kernel}.json").read_text().splitlines()) <= 20


def test_cross_entropy_under_the_interpreter(tmp_path):
    flags = ["--device", "cpu", "--cases", 8, "--shrink-budget", 30]
    campaign = fuzz("cross_entropy", tmp_path, *flags)
    assert faulty_arguments(campaign) == {LOST_GRADIENT}
    version = importlib.metadata.version("liger_kernel")
    assert campaign.summary["environment"]["target"] == {
        "module": "liger_kernel",
        "version": version,
    }


@pytest.mark.gpu
@pytest.mark.parametrize("kernel", KERNELS)
def test_on_a_gpu(kernel, tmp_path):
    out = Path(os.environ.get("LAYOUTFUZZ_GPU_OUT") or tmp_path) / "liger"
    shutil.rmtree(out / kernel, ignore_errors=True)
    limits = ["--time", "20s", "--shrink-budget", 100, "--shrink-time", "45s"]
    campaign = fuzz(kernel, out, "--jobs", 3, *limits)
    assert (LOST_GRADIENT in faulty_arguments(campaign)) == (kernel == "cross_entropy")
