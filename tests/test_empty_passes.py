"""Status 0 means that what was asked for was tested."""

import json

import pytest
from conftest import BUILD, layoutfuzz

IDLE = {
    "no_return": ({"x": "[M, N]"}, "def kernel(x):\n    x * 2\n"),
    "no_store": (
        {"x": "[M, N]", "out": {"shape": "[M, N]", "role": "output"}},
        "def kernel(x, out):\n    out = x * 2\n",
    ),
    "no_update": (
        {"x": {"shape": "[M, N]", "role": "mutated"}},
        "def kernel(x):\n    x = x * 2\n",
    ),
    "only_empty_tensors": (
        {"x": "[M, N]"},
        "def kernel(x):\n    assert x.numel() == 0\n    return x * 2\n",
    ),
}
ONLY_ONE_ARGUMENT = """
    def kernel(x, *others, **keywords):
        if others:
            raise NotImplementedError("one tensor is enough")
        return -x
"""


@pytest.mark.parametrize("mistake", IDLE)
def test_a_kernel_that_does_nothing_has_not_passed(kernel_file, tmp_path, mistake):
    arguments, source = IDLE[mistake]
    (tmp_path / "spec.json").write_text(json.dumps({"ops": "twice", "args": arguments}))
    flags = ["--target", kernel_file(source), "--spec", "spec.json", "--cases", 400]
    assert "nothing was tested" in layoutfuzz("run", *flags, cwd=tmp_path, status=3).stderr


@pytest.mark.parametrize("naming", [["--op", "neg,mul.Tensor"], ["--ops-from", "list.txt"]])
def test_a_named_operator_that_was_not_tested_is_status_3(kernel_file, tmp_path, naming):
    (tmp_path / "list.txt").write_text("neg\nmul.Tensor\n")
    flags = ["--target", kernel_file(ONLY_ONE_ARGUMENT), *naming, "--cases", 16]
    error = layoutfuzz("run", *flags, cwd=tmp_path, status=3).stderr.splitlines()[-1]
    assert "mul.Tensor was asked for and not tested" in error
    assert "one tensor is enough (kernels.py:4)" in error


def test_it_is_named_beside_the_findings_of_others(kernel_file, tmp_path):
    flags = ["--target", kernel_file(ONLY_ONE_ARGUMENT), "--op", "abs,mul.Tensor", "--cases", 16]
    notice = layoutfuzz("run", *flags, cwd=tmp_path, status=1).stderr.splitlines()[-1]
    assert "mul.Tensor was asked for and not tested" in notice


def test_in_a_whole_library_such_operators_are_counted_in_the_last_line(tmp_path):
    flags = ["--target", f"lib:{BUILD}/tests/libtorch_library.so", "--dtypes", "fp64"]
    done = layoutfuzz("run", *flags, "--env", "COMPLAINT=", "--cases", 16, cwd=tmp_path, status=0)
    assert done.stdout.splitlines()[-1].startswith("Not tested: 1 of 2 operators")


def test_a_gate_does_not_pass_over_a_misspelt_name(tmp_path):
    (tmp_path / "list.txt").write_text("neg\nreul\n")
    flags = ["--target", "aten", "--ops-from", "list.txt", "--cases", 16]
    done = layoutfuzz("gate", *flags, "--baseline", "baseline.json", cwd=tmp_path, status=3)
    assert "has no operator reul" in done.stderr
    assert "reul" in layoutfuzz("run", *flags, cwd=tmp_path, status=0).stderr
