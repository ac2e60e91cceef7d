"""A finding names the line that strayed or raised, and never another."""

import json
import os
import re
import subprocess
import sys

import pytest
from conftest import BUILD, DEVICES, KERNELS, ROOT, layoutfuzz

from layoutfuzz._watch.source import site_of_access

TRITON = KERNELS / "straying.py"
QUICK = ("--dtypes=fp32", "--cases", 400, "--fail-fast", "--without", "past_int32")


def marked_line(file, mark):
    lines = file.read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if re.search(rf"[#/*] .*\b{mark}\b", line)]
    return number


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "op", "function", "tensor"),
    [
        ("ignores_strides", "neg", "flat_kernel", "self"),
        ("swaps_dims", "neg", "flat_kernel", "self"),
        ("ignores_out_strides", "neg", "flat_kernel", "out"),
        ("second_of_two", "neg", "flat_kernel", "x"),
        ("stores_past_the_end", "neg", "tail_kernel", "out"),
        ("ignores_row_stride", "neg", "load_rows", "self"),
        ("forgets_one_mask", "dot", "dot_kernel", "tensor"),
        ("changes_its_input", "neg", "spoiling_kernel", "self"),
        ("crashes", "neg", "wild_kernel", "out"),
        ("raises", "neg", "raises", None),
    ],
)
def test_the_line_of_a_triton_kernel(run, device, name, op, function, tensor):
    (finding,) = run(f"py:{TRITON}:{name}", op, "--device", device, *QUICK, status=1).findings
    site = finding["site"]
    assert site["file"].endswith("straying.py")
    assert (site["line"], site["function"]) == (marked_line(TRITON, name), function)
    assert site.get("access", {}).get("tensor") == tensor


@pytest.mark.parametrize("device", DEVICES)
def test_a_harmless_over_read_is_not_blamed(run, device):
    campaign = run(f"py:{TRITON}:only_miscounts", "dot", "--device", device, *QUICK, status=1)
    (finding,) = campaign.findings
    assert "site" not in finding
    assert finding["verdict"]["kernels"] == ["dot_kernel"]
    assert "launches `dot_kernel`" in layoutfuzz("export", campaign.files[0], "--as=issue").stdout


UNCOMPILABLE = """
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

from layoutfuzz._worker.refusal import classify

@triton.jit
def halve(values):
    return values // 2  # helper

@triton.heuristics({})
@triton.jit
def kernel(x, FAULT: tl.constexpr):
    values = tl.load(x + tl.arange(0, 4))
    if FAULT == "helper":
        halve(values)
    elif FAULT == "builtin":
        tl.arange(0, 3)  # builtin
    else:
        tl.sum(values, axis=1)  # library

types = {"x": "*fp32", "FAULT": "constexpr"}
for fault in "helper", "builtin", "library":
    try:
        source = triton.compiler.ASTSource(kernel.fn, types, {"FAULT": fault})
        triton.compile(source, target=GPUTarget("cuda", 90, 32))
    except triton.CompilationError as error:
        site = classify(error, lambda: None, "cuda").frame
        print(site.function, open(site.file).readlines()[site.line - 1].split()[-1])
"""


def test_a_compile_error_is_on_the_kernel_s_line_and_not_on_its_launch(tmp_path):
    (tmp_path / "kernels.py").write_text(UNCOMPILABLE)
    variables = os.environ | {"PYTHONPATH": str(BUILD / "python"), "TRITON_INTERPRET": "0"}
    done = subprocess.run(
        [sys.executable, tmp_path / "kernels.py"], capture_output=True, text=True, env=variables
    )
    assert done.stdout == "halve helper\nkernel builtin\nkernel library\n", done.stderr


def test_every_report_shows_the_line(run):
    campaign = run(f"py:{TRITON}:ignores_strides", "neg", *QUICK, status=1)
    line = marked_line(TRITON, "ignores_strides")
    assert campaign.findings[0]["site"]["access"] == {
        "store": False,
        "tensor": "self",
        "used": 1,
        "intended": 2,
        "index": [1],
    }
    for command in (
        ["replay", campaign.out],
        ["report", campaign.out],
        ["report", campaign.out, "--format", "html"],
        ["export", campaign.files[0], "--as", "issue"],
    ):
        text = layoutfuzz(*command).stdout
        assert f"straying.py:{line} in flat_kernel" in text
        assert "reads element 1 of the storage of self, but self[1] is element 2" in text
        assert re.search(rf"> +{line} \| +value = tl\.load", text)
    sarif = json.loads(layoutfuzz("report", campaign.out, "--format=sarif", cwd=ROOT).stdout)
    place = sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "tests/kernels/straying.py"
    assert (place["region"]["startLine"], place["region"]["startColumn"]) == (line, 5)
    for rule in sarif["runs"][0]["tool"]["driver"]["rules"]:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))


def find_in_library(run, folder, command, source, fault, *flags):
    library = folder / "kernels.so"
    build = [*command, "-shared", f"-D{fault}", f"-I{BUILD}/include", source, "-o", library]
    subprocess.run(build, check=True)
    return run(f"lib:{library}", "neg", *QUICK, *flags, status=1).findings[0]


@pytest.mark.parametrize(
    ("fault", "flags", "function"),
    [
        ("IGNORES_STRIDE", ["-O2"], "element"),
        ("IGNORES_STRIDE", ["-O1", "-fsanitize=address"], "element"),
        ("STORES_PAST_END", ["-O2"], "neg"),
        ("STORES_WHOLE_VECTORS", ["-O2"], "neg"),
        ("COPIES_TOO_MUCH", ["-O0"], "neg"),
        ("CRASHES", ["-O2"], "element"),
        ("OVERFLOWS_HEAP", ["-O1", "-fsanitize=address"], "neg"),
    ],
)
def test_the_line_of_a_c_kernel(run, tmp_path, fault, flags, function):
    source = ROOT / "tests/compiled/straying.c"
    site = find_in_library(run, tmp_path, ["cc", "-g", "-fPIC", *flags], source, fault)["site"]
    assert site["file"].endswith("straying.c")
    assert (site["line"], site["function"]) == (marked_line(source, fault), function)


def test_a_read_inside_the_standard_library_belongs_to_its_caller(run, tmp_path):
    source = tmp_path / "straying.cpp"
    text = (ROOT / "tests/compiled/straying.c").read_text().replace("= calloc", "= (float*)calloc")
    source.write_text(
        "#include <algorithm>\n" + text.replace("return in[i];", "return std::max(in[i], in[i]);")
    )
    finding = find_in_library(run, tmp_path, ["c++", "-g", "-fPIC"], source, "IGNORES_STRIDE")
    assert finding["site"]["line"] == marked_line(source, "IGNORES_STRIDE")
    assert finding["script"]["actual"] != finding["script"]["expected"]


def test_without_line_information_there_is_no_site(run, tmp_path):
    source = ROOT / "tests/compiled/straying.c"
    assert "site" not in find_in_library(run, tmp_path, ["cc", "-fPIC"], source, "IGNORES_STRIDE")


@pytest.mark.gpu
@pytest.mark.parametrize("fault", ["IGNORES_STRIDE", "STORES_PAST_END"])
def test_the_line_of_a_cuda_kernel(run, tmp_path, fault):
    source = ROOT / "tests/compiled/straying.cu"
    nvcc = ["nvcc", "-lineinfo", "-arch=native", "-Xcompiler", "-fPIC"]
    finding = find_in_library(run, tmp_path, nvcc, source, fault, "--device", "cuda")
    assert finding["verdict"]["kernels"] == ["negate"]
    site = finding["site"]
    assert (site["line"], site["function"]) == (marked_line(source, fault), "negate")
    assert site["file"].endswith("straying.cu") and site["excerpt"]


def test_a_compiled_access_over_several_lines_is_named_by_its_start(tmp_path):
    file = tmp_path / "kernel.py"
    file.write_text("def copy(a, b):\n  tl.store(\n    b,\n    tl.load(\n      a,\n    ),\n  )\n")
    assert site_of_access(str(file), 5, is_store=True) == (str(file), 2, "copy")
    assert site_of_access(str(file), 5, is_store=False) == (str(file), 4, "copy")
