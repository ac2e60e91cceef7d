"""A script is plain PyTorch and the kernel's own call, with only what its fault needs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import DEVICES, KERNELS, confirm, layoutfuzz

QUICK = ("--dtypes=fp32", "--cases", 400, "--fail-fast", "--without", "past_int32")


def script_of(campaign, *flags):
    return layoutfuzz("export", campaign.files[0], *flags, status=0).stdout


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "op", "needs", "most_lines"),
    [
        ("ignores_strides", "neg", set(), 16),
        ("changes_its_input", "neg", set(), 16),
        ("raises", "neg", set(), 16),
        ("stores_past_the_end", "neg", set(), 36),
        ("forgets_one_mask", "dot", {"margins"}, 32),
    ],
)
def test_a_triton_kernel(run, device, name, op, needs, most_lines):
    target = f"py:{KERNELS}/straying.py:{name}"
    campaign = run(target, op, "--device", device, *QUICK, status=1)
    has_loop = device == "cpu" and op == "dot"
    assert set(campaign.findings[0]["script"]["needs"]) - {"loop_bounds"} == needs
    assert ("repair_loop_bounds" in script_of(campaign)) == has_loop
    assert f"from straying import {name}\n" in script_of(campaign)
    assert script_of(campaign).count("\n") <= most_lines
    confirm(campaign.out, "--control")


def test_pytorch_is_called_by_its_public_name(run):
    campaign = run("aten", "median.dim", *QUICK, status=1)
    assert "\nactual = torch.median(x, 0)[" in script_of(campaign)
    assert script_of(campaign).count("\n") <= 10
    confirm(campaign.out, "--control")


def test_masks_that_a_plain_interpreter_drops_bring_its_repairs(run, kernel_file):
    target = kernel_file("""
        import triton, triton.language as tl

        @triton.jit
        def negate(x, out, n, BLOCK: tl.constexpr):
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            mask = at < n and at >= 0
            tl.store(out + at, -tl.load(x + at, mask=mask), mask=mask)

        def kernel(x):
            out = x.new_empty(x.shape)
            negate[(triton.cdiv(x.numel(), 8),)](x, out, x.numel(), 8)
            return out
    """)
    assert run(target, "neg", *QUICK, status=1).findings[0]["script"]["needs"] == [
        "interpreter_repairs"
    ]


FAULTY = """
    import torch

    class Square(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(ctx, grad):
            x, = ctx.saved_tensors
            return 2 * x * grad.clone().as_strided(x.shape, torch.empty(x.shape).stride())

    def kernel(x):
        return Square.apply(x)
"""


def test_a_backward_pass_and_its_regression_test(run, kernel_file, tmp_path):
    target = kernel_file(FAULTY)
    spec = {"ops": "squared", "args": {"x": "shape()"}, "reference": "self", "backward": True}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    campaign = run(target, "*.backward", "--spec", tmp_path / "spec.json", *QUICK, status=1)
    assert "actual = torch.autograd.grad(kernel(x), [x], " in script_of(campaign)
    (tmp_path / "test_square.py").write_text(script_of(campaign, "--as", "pytest"))
    command = [sys.executable, "-B", "-m", "pytest", "-q", tmp_path / "test_square.py"]
    assert b"1 failed" in subprocess.run(command, capture_output=True, cwd=tmp_path).stdout
    kernel_file("def kernel(x):\n    return x.square()")
    assert b"1 passed" in subprocess.run(command, capture_output=True, cwd=tmp_path).stdout


def test_the_full_script_stays_at_hand_and_a_plan_cannot_name_other_code(run, tmp_path):
    campaign = run(f"py:{KERNELS}/straying.py:raises", "neg", *QUICK, status=1)
    finding, edited = campaign.findings[0], tmp_path / "edited.json"
    confirm(campaign.out, "--full")
    edited.write_text(json.dumps(finding | {"script": {"needs": ["of_a_later_version"]}}))
    assert layoutfuzz("export", edited, status=0).stdout == script_of(campaign, "--full")
    edited.write_text(json.dumps(finding | {"script": {"needs": [], "call": "torch.a(); b"}}))
    assert "script: call: expected the name" in layoutfuzz("export", edited, status=2).stderr


ROWS_OF_MANY = """
    import torch

    class Scale:
        def __init__(self, factor):
            self.factor = factor

    def kernel(x, scale):
        if x.numel() > 200:
            x = x.as_strided(x.shape, torch.empty(x.shape).stride())
        return x * scale.factor
"""


def test_an_object_is_built_plainly_and_a_large_tensor_is_not_listed(run, kernel_file, tmp_path):
    target = kernel_file(ROWS_OF_MANY)
    module = Path(target.split(":")[1])
    spec = {
        "ops": "scaled",
        "callable": target,
        "reference": "self",
        "objects": {"twice": {"import": f"{module.stem}:Scale", "args": [2]}},
        "args": {"x": {"shape": "[16, 32]", "min": 0, "max": 1}, "scale": "'twice'"},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    flags = ["--spec", tmp_path / "spec.json", "--env", f"PYTHONPATH={module.parent}"]
    campaign = run("specs", "scaled", *flags, *QUICK, status=1)
    assert ").Scale(2)\n" in script_of(campaign) and "torch.rand(16, 32)" in script_of(campaign)
    assert script_of(campaign).count("\n") <= 16
    confirm(campaign.out, "--control")


def test_a_result_in_an_8_bit_float_can_pass(run, kernel_file, tmp_path):
    target = kernel_file("""
        import torch

        def kernel(x):
            return x.as_strided(x.shape, [1]).to(torch.float8_e4m3fn)
    """)
    spec = {"ops": "quantised", "callable": target, "reference": "self", "args": {"x": "[2]"}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    campaign = run("specs", "quantised", "--spec", tmp_path / "spec.json", *QUICK, status=1)
    assert "assert_close(actual.float(), expected.float()" in script_of(campaign)
    confirm(campaign.out, "--control")
