"""The Python API tests what it was given: gradients, parameters, and the example itself."""

import os
import re
import subprocess
import sys

import pytest
import torch
from conftest import PACKAGE_PATH
from conftest import layoutfuzz as program

import layoutfuzz

ROWS = {"x": "[size(1, 8), 4]"}
QUICK = {"cases": 96, "dtypes": "float32"}


pytestmark = pytest.mark.usefixtures("api")


def from_offset_zero(x):
    return x.as_strided(x.shape, x.stride(), 0)


def identities(report):
    return {(finding.op.partition(".")[2], finding.trigger) for finding in report.findings}


class SumsAndSquares(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.sum(1), x * x

    @staticmethod
    def backward(ctx, of_sums, of_squares):
        return of_sums[:, None] + 2 * ctx.saved_tensors[0] * from_offset_zero(of_squares)


def sums_and_squares(x):
    return x.sum(1), x * x


class Shift(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, bias):
        return x + bias

    @staticmethod
    def backward(ctx, grad):
        return grad, from_offset_zero(grad).sum(0)


class Shifted(torch.nn.Module):
    def __init__(self, add=Shift.apply):
        super().__init__()
        self.add, self.bias = add, torch.nn.Parameter(torch.arange(4.0))

    def forward(self, x):
        return self.add(x, self.bias)


def test_each_result_gets_a_gradient_of_its_own_shape():
    options = {"reference": sums_and_squares, "backward": True, **QUICK}
    report = layoutfuzz.fuzz(SumsAndSquares.apply, ROWS, **options)
    assert identities(report) == {("backward", "grad_output1: offset")}
    assert layoutfuzz.check(sums_and_squares, ROWS, **options).outcomes["passed"] > 150


@pytest.mark.parametrize("reference", [None, Shifted(torch.add)], ids=["self", "module"])
def test_the_gradient_of_a_parameter_is_checked(reference):
    report = layoutfuzz.fuzz(Shifted(), ROWS, reference=reference, backward=True, **QUICK)
    assert identities(report) == {("backward", "grad_output: offset")}
    script = program("export", report.findings[0].file, status=0).stdout
    variables = os.environ | PACKAGE_PATH
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=variables
    )
    assert "AssertionError" in done.stderr, done.stderr


class Averaged(Shifted):
    def forward(self, x):
        bias = self.bias.to(x.dtype)
        return x + bias.detach() + (bias - bias.detach()) / len(x)


def test_a_frozen_and_wider_reference_still_judges_a_parameter():
    options = {"reference": Shifted(lambda x, bias: x + bias.to(x.dtype)).requires_grad_(False)}
    options.update(backward=True, cases=32)
    report = layoutfuzz.fuzz(Averaged().half(), ROWS, **options)
    assert {op for op, _ in identities(report)} == {"backward"}
    layoutfuzz.check(Shifted(torch.add).half(), ROWS, **options)


def test_a_parameter_that_the_reference_lacks_is_warned_of():
    with pytest.warns(UserWarning, match="no copy of 1 of the kernel's parameters") as caught:
        options = {"reference": lambda x: x + torch.arange(4), "backward": True, "cases": 16}
        assert not layoutfuzz.fuzz(Shifted(torch.add), ROWS, **options).findings
    assert caught[0].filename == __file__


def test_dropout_is_no_finding():
    model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Dropout())
    with pytest.raises(layoutfuzz.CannotTestError, match=r"Dropout .* call \.eval\(\)"):
        layoutfuzz.check(model, ROWS, cases=16)
    layoutfuzz.check(model.eval(), ROWS, cases=16)


def test_a_dict_of_results_and_a_context_of_any_name_are_no_mistakes():
    class Twice(torch.autograd.Function):
        forward = staticmethod(lambda context, x: 2 * x)

    layoutfuzz.check(Twice.apply, ROWS, cases=8)
    options = {"reference": lambda x: {"b": -x, "a": x + 1}, **QUICK}
    report = layoutfuzz.fuzz(lambda x: {"a": x + 1, "b": -from_offset_zero(x)}, ROWS, **options)
    assert identities(report) == {("", "x: offset")}


def test_a_module_with_integer_inputs_has_its_parameters_checked():
    indices = {"x": {"shape": "[size(1, 8)]", "dtype": "int64", "below": 5}}
    report = layoutfuzz.check(torch.nn.Embedding(5, 3), indices, backward=True, cases=32)
    assert report.cases == 64 and report.outcomes["passed"] > 40


def test_a_module_gets_the_dtype_of_its_parameters():
    layer = torch.nn.Linear(4, 2).double()
    assert "declined" not in layoutfuzz.check(layer, ROWS, cases=64).outcomes
    report = layoutfuzz.check(lambda x: layer(x), ROWS, cases=200, dtypes="fp32 fp64")
    assert report.outcomes["passed"] > 0
    assert "no case passed or failed in float32" in report.text
    assert re.search(r"unlike the input \(\S*test_api_verdicts.py:\d+\)", report.text)


def test_a_backward_pass_that_never_runs_is_no_pass():
    with pytest.raises(layoutfuzz.CannotTestError, match=r"backward was asked for and not tested"):
        layoutfuzz.check(lambda x: x.detach() * 2, ROWS, backward=True, **QUICK)


@pytest.mark.parametrize(
    ("kernel", "keywords"),
    [(torch.ops.aten.abs_, ()), (torch.Tensor.abs_, ()), (torch.ops.aten.abs.out, ("out",))],
)
def test_a_write_that_the_schema_declares_needs_no_word(kernel, keywords):
    x = torch.linspace(-1, 1, 6).view(2, 3)
    outputs = {name: torch.empty(2, 3) for name in keywords}
    assert layoutfuzz.check_call(kernel, (x,), outputs, cases=32).outcomes["passed"] > 20


def test_the_examples_own_layout_comes_first():
    x = torch.arange(400.0).as_strided((3, 4), (101, 7), 13)
    report = layoutfuzz.check_call(lambda x: x * 2, (x,), cases=1)
    assert report.outcomes == {"passed": 1}
    with pytest.raises(layoutfuzz.FindingsError):
        layoutfuzz.check_call(lambda x: x * (2 + (x.stride() == (101, 7))), (x,), cases=1)


def test_an_example_that_is_refused_is_no_pass():
    def kernel(x):
        assert x.is_contiguous(), "packed only"
        return x * 2

    with pytest.raises(layoutfuzz.CannotTestError, match=r"example itself .* packed only"):
        layoutfuzz.check_call(kernel, (torch.arange(6.0).view(2, 3).t(),))


def overlaps(x):
    rows, columns = (range(0, n * s or 1, s or 1) for n, s in zip(x.shape, x.stride(), strict=True))
    return 0 not in x.stride() and len({r + c for r in rows for c in columns}) < x.numel()


@pytest.mark.parametrize(
    "is_wrong",
    [lambda x: 0 in x.stride(), overlaps, lambda x: max(x.stride()) > 2**15],
    ids=["zero_stride", "overlapping", "huge_stride"],
)
def test_an_example_is_tried_in_every_class_of_layout(is_wrong):
    with pytest.raises(layoutfuzz.FindingsError):
        layoutfuzz.check_call(lambda x: x + is_wrong(x), (torch.arange(20.0).view(4, 5),))


def test_overlap_that_makes_an_example_invalid_is_no_finding():
    matrix = torch.tensor([[2.0, 1.0], [1.0, 3.0]])
    assert (
        layoutfuzz.check_call(torch.linalg.cholesky, (matrix,), cases=200).outcomes["passed"] > 50
    )
