"""Unmodified liger-kernel, from the specs in examples/liger."""

import importlib.util

import pytest
from conftest import ROOT, Campaign, layoutfuzz

FOLDER = ROOT / "examples" / "liger"
KERNELS = ["rms_norm", "swiglu", "rope", "cross_entropy"]

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("liger_kernel") is None, reason="liger-kernel is not installed"
)


def fuzz(kernel, tmp_path, *flags):
    suite = ["--config", FOLDER / "suite.json", "--target", kernel, "--out", tmp_path]
    done = layoutfuzz("run", *suite, *flags)
    print(done.stdout, done.stderr)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    campaign = Campaign(tmp_path / kernel)
    for op in (f"custom::{kernel}", f"custom::{kernel}.backward"):
        outcomes = campaign.summary["operators"][op]["outcomes"]
        print(op, outcomes)
        assert outcomes.get("passed", 0) > outcomes.get("invalid", 0), done.stdout
    assert "input_mutated" not in {kind for kind, _ in campaign.identities}, done.stdout
    return campaign


@pytest.mark.parametrize("kernel", KERNELS)
def test_spec_is_short(kernel):
    assert len((FOLDER / f"{kernel}.json").read_text().splitlines()) <= 20


def test_intended_mutation_is_not_reported_under_the_interpreter(tmp_path):
    campaign = fuzz("swiglu", tmp_path, "--device", "cpu", "--cases", 24, "--max-elements", 64)
    assert not campaign.findings


@pytest.mark.gpu
@pytest.mark.parametrize("kernel", KERNELS)
def test_on_a_gpu(kernel, tmp_path):
    fuzz(kernel, tmp_path, "--time", "25s", "--shrink-budget", 100)
