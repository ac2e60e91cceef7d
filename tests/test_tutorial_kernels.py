"""Correct Triton kernels with nothing in them for layoutfuzz's sake."""

import pytest
from conftest import DEVICES, KERNELS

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
