"""Findings are grouped by cause and ranked by harm, in every report and for the gate."""

import importlib.metadata
import json
import re
import shutil
from collections import Counter

import pytest
from conftest import ROOT, Campaign, layoutfuzz

LIBRARY = """
import torch
import triton
import triton.language as tl

@triton.jit
def scale_kernel(x, out, n, factor, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, factor * tl.load(x + at, mask=at < n), mask=at < n)

def scale(x, factor):
    x, out = {packing}, x.new_empty(x.shape)
    scale_kernel[(triton.cdiv(x.numel(), 64),)](x, out, x.numel(), factor, 64)
    return out

def double(x):
    return scale(x, 2)

def triple(x):
    return scale(x, 3)

def average(x):
    return x.sum() * ({share})
"""
FAULTY = {"packing": "x", "share": "1 / x.numel()"}
SPECS = [
    {
        "ops": name,
        "callable": f"py:library.py:{name}",
        "reference": "self",
        "args": {"x": "[one_of(0, 3, 5)]"},
    }
    for name in ("average", "double", "triple")
]
FLAGS = ["--target", "specs", "--spec", "specs.json", "--dtypes", "fp32", "--cases", 200]
FLAGS += ["--without", "past_int32"]


def search(folder, out, *flags, status=1, command="run", **parts):
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    (folder / "library.py").write_text(LIBRARY.format(**FAULTY | parts))
    (folder / "specs.json").write_text(json.dumps(SPECS))
    return layoutfuzz(command, *FLAGS, "--out", out, *flags, cwd=folder, status=status).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    search(folder, "faulty")
    return folder


def test_one_kernel_behind_two_operators_is_one_cause_and_comes_first(folder):
    summary = Campaign(folder / "faulty").summary
    silent, loud = summary["causes"]
    assert (silent["severity"], loud["severity"]) == ("high", "low")
    assert silent["title"].startswith("double reads outside its input when x is not contiguous")
    assert loud["title"] == "average raises an error when x is empty"
    assert len(silent["findings"]) == 2
    ids = sorted(finding["id"] for finding in summary["findings"])
    assert sorted(silent["findings"] + loud["findings"]) == ids
    for form in "text", "markdown", "html", "junit", "sarif":
        page = layoutfuzz("report", folder / "faulty", "--format", form, status=0).stdout
        assert page.index("double") < page.index("average"), form


def test_an_issue_is_about_the_cause(folder):
    file = next(file for file in Campaign(folder / "faulty").files if "double" in file.name)
    issue = layoutfuzz("export", file, "--as", "issue", status=0, cwd=folder).stdout
    shown, _, folded = issue.partition("<details>")
    assert shown.startswith("# `double` reads outside its input when `x` is not contiguous\n")
    assert "Actual:   tensor([  2., 198.,   4.])\nExpected: tensor([2., 4., 6.])" in shown
    assert shown.count("sys.path") == 1
    assert "`library.py:9 in scale_kernel`" in shown
    assert "### Also affected\n\n- `custom::triple`, when `x` is not contiguous (line 9)\n" in shown
    assert "average" not in issue and "unknown" not in issue
    assert shown.count("\n") < 60 and "\nos: " in folded


def test_two_campaigns_are_compared(folder):
    def changes(now, earlier):
        text = layoutfuzz("report", now, "--since", earlier, cwd=folder, status=0).stdout
        return re.findall(r"^  (?:high|low) +([a-z ]+): (\w+)", text, re.MULTILINE)

    search(folder, "mended", packing="x.contiguous()")
    assert changes("mended", "faulty") == [("still there", "average"), ("fixed", "double")]
    assert changes("faulty", "mended") == [("new", "double"), ("still there", "average")]
    search(folder, "narrow", "--op", "double")
    assert changes("narrow", "faulty") == [
        ("still there", "double"),
        ("not tested again", "triple"),
        ("not tested again", "average"),
    ]
    assert changes("faulty", "narrow") == [("new", "average"), ("spread", "double")]


def test_a_gate_fails_from_the_severity_that_it_is_told(tmp_path):
    def gate(severity, status, **parts):
        flags = ["--baseline", "none.json", "--fail-on", severity, "--fail-fast"]
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        return search(tmp_path, "out", *flags, command="gate", status=status, **parts)

    assert "0 new, 0 known, 1 below --fail-on" in gate("medium", 0, packing="x.contiguous()")
    assert "1 new" in gate("low", 1, packing="x.contiguous()")
    assert "NEW     stray_read" in gate("high", 1)
    gate("grave", 2)


def test_an_installed_package_is_named_with_its_distribution_s_version(tmp_path):
    done = layoutfuzz("env", "--target", "py:attr:define", status=0)
    assert json.loads(done.stdout)["target"]["version"] == importlib.metadata.version("attrs")


def test_pytorch_s_findings_fall_into_few_causes():
    page = layoutfuzz("report", ROOT / "corpus/pytorch", "--format", "sarif", status=0).stdout
    results = json.loads(page)["runs"][0]["results"]
    cause_of = {
        each["properties"]["reproducer"].partition("pytorch/")[2]: each["properties"]["cause"]
        for each in results
    }
    assert len(cause_of) == len(list((ROOT / "corpus/pytorch").rglob("*.json")))
    assert len(Counter(cause_of.values())) <= 48

    def cause(start):
        (found,) = {each for file, each in cause_of.items() if file.startswith(start)}
        return found

    assert cause("cpu/strided_out/_softmax.out") == cause("cuda/strided_out/_softmax.out")
    # Each of these folders is one cause, and no two are the same.
    folders = ["median_zero_stride", "view_fails", "overlapping_result", "loss_grows_out"]
    distinct = [*folders, "strided_out/_softmax.out", "strided_input/native_layer_norm"]
    assert len({cause(f"cpu/{start}") for start in distinct}) == len(distinct)
