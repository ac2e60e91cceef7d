"""Correct Triton kernels with nothing in them for layoutfuzz's sake."""

import pytest
from conftest import DEVICES, KERNELS, Campaign, layoutfuzz

OPERATORS = {
    "relu": "relu",
    "add": "add.Tensor",
    "silu": "silu",
    "softmax": "_softmax",
    "row_sum": "sum.dim_IntList",
    "row_argmax": "argmax",
    "matmul": "mm",
    "layer_norm": "native_layer_norm",
    "embedding": "embedding",
    "scale_": "mul_.Scalar",
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "op"), OPERATORS.items())
def test_it_gives_no_finding(run, device, name, op):
    target = f"py:{KERNELS / 'tutorial.py'}:{name}"
    campaign = run(target, f"aten::{op}", "--device", device, "--cases", 400, status=0)
    assert campaign.summary["outcomes"]["passed"] >= 25


@pytest.mark.parametrize("device", DEVICES)
def test_flash_attention_gives_none_on_huge_scores_or_masks(device, tmp_path):
    cases = 100 if device == "cpu" else 600
    flags = ["--device", device, "--cases", cases, "--out", tmp_path]
    layoutfuzz("run", "--spec", KERNELS / "flash" / "specs.json", *flags, status=0)
    assert Campaign(tmp_path).summary["outcomes"]["passed"] >= cases


@pytest.mark.parametrize("device", DEVICES)
def test_the_interpreter_computes_as_the_compiler_does(device, tmp_path):
    flags = ["--device", device, "--cases", 60, "--out", tmp_path]
    layoutfuzz("run", "--spec", KERNELS / "arithmetic.json", *flags, status=0)
    assert Campaign(tmp_path).summary["outcomes"]["passed"] >= 110
