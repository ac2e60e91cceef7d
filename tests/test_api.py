"""The Python API, on kernels that are defined right here."""

import math
import os
import subprocess
import sys
import time

import pytest
import torch
from conftest import PACKAGE_PATH
from conftest import layoutfuzz as program

import layoutfuzz

QUICK = {"cases": 96, "max_elements": 64}
WITH_PACKAGE = os.environ | PACKAGE_PATH
SCRIPT = """
import contextlib, layoutfuzz
def kernel(x): return x.as_strided(x.shape, x.stride(), 0)
with contextlib.suppress(layoutfuzz.UsageError):
    layoutfuzz.check(kernel, {"x": "[N]"}, cases=-1)
def kernel(x): return x + 1
print(layoutfuzz.check(kernel, {"x": "[N]"}, cases=16).cases)
if __name__ == "__main__":
    def guarded(x): return kernel(x)
    print(layoutfuzz.check(guarded, {"x": "[N]"}, cases=8).cases)
"""


pytestmark = pytest.mark.usefixtures("api")


def from_offset_zero(x):
    return x.as_strided(x.shape, x.stride(), 0)


@torch.library.custom_op("tested::fill_rows_", mutates_args=["x"])
def fill_rows_(x: torch.Tensor, index: torch.Tensor, value: float) -> None:
    assert index.dtype == torch.int32 and value == -math.inf
    x[index] = value


def negate(x):
    return torch.neg(x, out=torch.empty(x.shape))


def slow_backend(graph, inputs):
    time.sleep(4)
    return graph


def identities(report):
    return {(finding.op, finding.trigger) for finding in report.findings}


def test_importing_the_package_leaves_torch_alone():
    code = "import sys, layoutfuzz.pytest_plugin; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, env=WITH_PACKAGE)


def test_a_lambda_is_checked_and_its_finding_replays():
    scale = 3
    with pytest.raises(layoutfuzz.FindingsError, match=r"\(x: offset\)") as caught:
        layoutfuzz.check(
            lambda x, bias: from_offset_zero(x) * scale + (0 if bias is None else bias),
            {"x": "[M, N]", "bias": "maybe([N])"},
            reference=lambda x, bias: 3 * x if bias is None else 3 * x + bias,
            dtypes=[torch.float32],
            **QUICK,
        )
    (finding,) = caught.value.report.findings
    program("replay", finding.file, status=1)


def test_a_layout_contract_keeps_a_limit_from_being_reported():
    report = layoutfuzz.check(from_offset_zero, {"x": "[M, N]"}, layout="no offset", **QUICK)
    assert report.outcomes["passed"] > 20


def test_a_crash_stays_in_the_worker():
    def kernel(self):
        return -self if self.storage_offset() == 0 else os.abort()

    report = layoutfuzz.fuzz(kernel, op="aten::neg", fail_fast=True, dtypes="fp32", **QUICK)
    assert [(f.kind, f.trigger) for f in report.findings] == [("crash", "self: offset")]
    assert " in kernel" in report.text and "layoutfuzz/_worker" not in report.text


def test_backward_meets_an_expanded_gradient_even_when_it_overwrites_it():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return 2 * x

        @staticmethod
        def backward(ctx, grad):
            for index in range(len(grad)):
                grad[index] *= 2
            return grad

    backward = {"scratch": "grad_output"}
    report = layoutfuzz.fuzz(
        Double.apply, {"x": "[size(1, 8)]"}, reference=lambda x: x + x, backward=backward, **QUICK
    )
    assert identities(report) == {("custom::Double.backward", "grad_output: zero_stride")}
    program("replay", report.findings[0].file, status=1)


def test_the_drop_in_call_keeps_values_and_finds_the_layout():
    def segment_sums(out, parts, bounds, *, shape):
        assert bounds.tolist() == [0, 1, 4] and shape == (2,)
        assert set(parts[0].tolist()) <= {1, 2, 3, 4}
        total = parts[0] + from_offset_zero(parts[1])
        out.copy_(torch.stack([total[:1].sum(), total[1:].sum()]))

    out, parts = torch.zeros(2), (torch.arange(1.0, 5), torch.arange(4.0))
    arguments = (out, parts, torch.tensor([0, 1, 4]))
    with pytest.raises(layoutfuzz.FindingsError) as caught:
        layoutfuzz.check_call(segment_sums, arguments, {"shape": (2,)}, outputs="out", cases=96)
    assert identities(caught.value.report) == {("custom::segment_sums", "parts_1: offset")}
    assert "declined" not in caught.value.report.text and not out.any()


def test_the_drop_in_call_passes_a_right_module_forward_and_backward():
    layer, x = torch.nn.Linear(5, 3), torch.linspace(-1, 1, 20).view(4, 5)
    report = layoutfuzz.check_call(layer, (x,), backward=True, cases=32)
    assert report.cases == 64 and report.outcomes["passed"] > 40


def test_a_write_that_only_the_reference_declares_is_a_mistake():
    with pytest.raises(layoutfuzz.UsageError, match='"role": "mutated"'):
        layoutfuzz.check(lambda x: x * 2, {"x": "[N]"}, reference=lambda x: x.add_(x) + 0, **QUICK)
    with pytest.raises(layoutfuzz.UsageError, match=r"results\.3: the reference gives only 1"):
        rules = {"results": {"3": {"ignore": True}}}
        layoutfuzz.check(lambda x: -x, {"x": "[N]"}, reference=lambda x: -x, spec=rules, **QUICK)
    with pytest.raises(layoutfuzz.UsageError, match="did you mean 'reference'"):
        layoutfuzz.check(lambda x: -x, {"x": "[N]"}, refrence=lambda x: -x)


def test_a_quantiser_may_round_a_tie_either_way_but_not_truncate():
    def scaled(x):
        return x.double() / (x.abs().amax().double().clamp_min(1e-6) / 127)

    def quantiser(rounding):
        return lambda x: rounding(scaled(x)).to(torch.int8)

    row = {"x": {"shape": "[size(1, 64)]", "finite": True}}
    options = {"reference": quantiser(torch.round), "dtypes": "float32", "cases": 6000}
    report = layoutfuzz.check(quantiser(lambda x: (x - 0.5).ceil()), row, **options)
    assert report.outcomes["numerics"] > 0
    assert layoutfuzz.fuzz(quantiser(torch.trunc), row, **options).findings
    layoutfuzz.check(quantiser(torch.trunc), row, tolerances=["*:int8=0,1"], **options)


def test_tied_indices_beside_values_that_are_not_the_selected_elements():
    def router(pick):
        return lambda logits: (logits.softmax(1).amax(1), pick(logits))

    rows = {"logits": {"shape": "[size(1, 8), size(2, 8)]", "finite": True}}
    rules = {"results": {"1": {"below": "logits[1]", "gathers": "logits", "along": 1}}}
    options = {"reference": router(lambda x: x.argmax(1)), "spec": rules, "dtypes": "float32"}
    layoutfuzz.check(router(lambda x: x.size(1) - 1 - x.flip(1).argmax(1)), rows, **options)
    assert layoutfuzz.fuzz(router(lambda x: x[:, 1:].argmax(1) + 1), rows, **options).findings


def test_mistakes_are_not_findings():
    with pytest.raises(layoutfuzz.UsageError, match="unknown key 'sed'; did you mean 'seed'"):
        layoutfuzz.check(torch.neg, {"x": "[N]"}, sed=1)
    with pytest.raises(layoutfuzz.UsageError, match="'y' is not one of the tensors: x"):
        layoutfuzz.check_call(from_offset_zero, (torch.ones(2),), mutated="y")
    with pytest.raises(layoutfuzz.UsageError, match="check_call takes real ones"):
        layoutfuzz.check(from_offset_zero, {"x": torch.ones(2)})
    with pytest.raises(layoutfuzz.UsageError, match="would get 'eps' as its 'bias'"):
        layoutfuzz.check(lambda x, bias=None, eps=0.1: x, {"x": "[N]", "eps": 0.5})
    with pytest.raises(layoutfuzz.CannotTestError, match=r"absent\.py: there is no such file"):
        layoutfuzz.check("py:absent.py:kernel", {"x": "[N]"})


def test_an_operator_that_this_file_registers_is_found_with_its_schema():
    arguments = {"x": "[M, N]", "index": {"shape": "[K]", "dtype": torch.int32, "below": "M"}}
    report = layoutfuzz.check(
        torch.ops.tested.fill_rows_, {**arguments, "value": -math.inf}, **QUICK
    )
    assert "tested::fill_rows_" in report.text and report.outcomes["passed"] > 20


def test_torch_compile_may_take_long_and_trace_allocations():
    options = {"cases": 2, "timeout": 3, "shrink_budget": 0}

    def kernel(x):
        return torch.compile(negate, backend=slow_backend, dynamic=True)(x)

    report = layoutfuzz.check(kernel, {"x": "[M, N]"}, reference=lambda x: -x, **options)
    assert report.outcomes == {"passed": 2}


def test_a_script_is_run_again_only_as_far_as_each_call(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, "script.py"], env=WITH_PACKAGE, timeout=600)
    assert output == b"16\n8\n"


@pytest.mark.parametrize(
    "earlier_call",
    [
        "helper.check(kernel)",
        "with suppress(layoutfuzz.UsageError): layoutfuzz.check(kernel, refrence=kernel)",
        "with suppress(layoutfuzz.UsageError): layoutfuzz.check_call(kernel)",
    ],
)
def test_an_earlier_kernel_of_a_script_never_stands_in_for_a_later_one(tmp_path, earlier_call):
    (tmp_path / "helper.py").write_text(
        "import layoutfuzz\n"
        "def check(kernel): return layoutfuzz.fuzz(kernel, {'x': '[2]'}, cases=32)\n"
    )
    (tmp_path / "script.py").write_text(
        "from contextlib import suppress\n"
        "import helper, layoutfuzz\n"
        "def kernel(x): return x + 1\n"
        f"{earlier_call}\n"
        "def kernel(x): return x + x.storage_offset()\n"
        "print(len(helper.check(kernel).findings))\n"
    )
    output = subprocess.check_output([sys.executable, "script.py"], env=WITH_PACKAGE, timeout=600)
    assert output == b"1\n"
