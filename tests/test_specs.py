"""The bundled specs at work: what `ops` says of them, and that they blame no one wrongly."""

import importlib.metadata
import json
import re
from fnmatch import fnmatch

import pytest
from conftest import KERNELS, ROOT, layoutfuzz

LIKE_NATIVE = f"py:{KERNELS / 'like_native.py'}"
CORPUS = ROOT / "corpus" / "pytorch"
MATCHING = [
    ("unfold_backward", "unfold_backward"),
    ("index_copy", "index_copy"),
    ("index_copy_backwards", "index_copy"),
    ("mse_loss_into", "mse_loss.out"),
]


def outcomes(campaign, op):
    return campaign.summary["operators"][f"aten::{op}"]["outcomes"]


def test_ops_covers_the_priority_operators_and_explains_the_rest():
    listed = json.loads(layoutfuzz("ops", "--target", "aten", "--json", status=0).stdout)
    covered = {entry["op"] for entry in listed if entry["covered"]}
    priority = (ROOT / "tools/benchmarks/priority_ops.txt").read_text().split()
    assert {f"aten::{name}" for name in priority} <= covered
    assert len(covered) >= 600
    reasons = {entry["op"]: entry["reason"] for entry in listed if not entry["covered"]}
    assert reasons["aten::bernoulli.p"] == "its results are random"
    assert "--spec" in reasons["aten::linalg_eig"]
    assert {"aten::special_erf.out", "aten::not_equal_.Scalar", "aten::narrow"} <= covered


def test_every_alias_has_an_overload_with_a_spec():
    covered = {entry["op"] for entry in json.loads(layoutfuzz("ops", "--json", status=0).stdout)}
    aliases = re.findall(r'"(\w+)": "', (ROOT / "generators/specs/aliases.json").read_text())
    assert len(aliases) > 50
    assert {f"aten::{name}" for name in aliases} <= {name.partition(".")[0] for name in covered}


def test_an_operator_without_a_cpu_kernel_is_not_passed_there(run):
    campaign = run("aten", "_flash_attention_backward", "--cases", 8, status=3)
    assert "passed" not in outcomes(campaign, "_flash_attention_backward")


def test_an_ignored_result_may_have_any_dtype(run, kernel_file, tmp_path):
    target = kernel_file("""
        import torch

        def kernel(x):
            return -x, torch.zeros(2, dtype=torch.uint64)
    """)
    spec = {"ops": "demo::neg", "args": {"x": "[M, N]"}, "results": {"1": {"ignore": True}}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    campaign = run(target, "demo::neg", "--spec", tmp_path / "spec.json", "--cases", 16, status=0)
    assert campaign.summary["outcomes"]["passed"] > 8


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("kernel", "op"), MATCHING)
def test_a_candidate_that_matches_native_is_not_blamed(run, device, kernel, op):
    campaign = run(f"{LIKE_NATIVE}:{kernel}", op, "--device", device, "--cases", 800, status=0)
    assert outcomes(campaign, op)["passed"] > 700


def test_but_one_that_ignores_strides_is(run):
    target = f"{LIKE_NATIVE}:index_copy_of_dense_source"
    campaign = run(target, "index_copy", "--cases", 200, "--fail-fast", status=1)
    assert campaign.summary["findings"][0]["trigger"].startswith("source: ")


def test_a_running_sum_in_half_precision_is_rounding_only_while_it_is_short(run):
    target, flags = f"{LIKE_NATIVE}:running_sum", ["--dtypes", "fp16", "--cases", 8000]
    campaign = run(target, "aten::sum", *flags, "--fail-fast", status=1)
    assert campaign.findings[0]["size"] > 64
    campaign = run(target, "aten::sum", *flags, "--max-elements", 64, status=0)
    assert outcomes(campaign, "sum")["numerics"] > 0


def test_an_out_argument_fits_a_result_whose_shape_depends_on_values(run):
    names = ["masked_select.out", "bincount.out", "_unique2.out", "unique_consecutive.out"]
    names += ["index.Tensor_out", "repeat_interleave.Tensor_out"]
    flags = [word for name in names for word in ("--op", name)]
    campaign = run("aten", "nonzero.out", *flags, "--cases", 160, "--max-elements", 999, status=0)
    assert all(outcomes(campaign, name)["passed"] > 80 for name in names)


def test_a_variance_of_equal_values_may_cancel(run):
    target = f"{LIKE_NATIVE}:variance_from_squares"
    flags = [
        "--dtypes",
        "fp32",
        "--cases",
        1600,
        "--max-elements",
        1000,
        "--without",
        "extreme_values",
    ]
    assert outcomes(run(target, "aten::var", *flags, status=0), "var")["passed"] > 1000


def test_an_out_argument_is_read_with_the_strides_that_it_is_left_with(run):
    campaign = run(f"{LIKE_NATIVE}:neg_restriding_out", "neg.out", "--cases", 200, status=0)
    assert outcomes(campaign, "neg.out")["passed"] > 180


def test_a_reference_that_leaves_output_unwritten_blames_no_one(run, tmp_path):
    kernels = f"py:{KERNELS / 'exported.py'}"
    arguments = {"x": "shape()", "fault": {"value": "'skips_last'"}}
    spec = {"ops": "demo::neg", "args": arguments, "reference": f"{kernels}:faulty_neg"}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    flags = ["--spec", tmp_path / "spec.json", "--cases", 200]
    campaign = run(f"{kernels}:neg", "demo::neg", *flags, status=0)
    assert campaign.summary["outcomes"]["reference_inconsistent"] > 100


def test_every_cpu_bug_in_the_corpus_still_fails():
    files = sorted(CORPUS.glob("cpu/*/*.json"))
    found_in = json.loads(files[0].read_text())["environment"]["packages"]["torch"]["version"]
    if found_in.partition("+")[0] != importlib.metadata.version("torch").partition("+")[0]:
        pytest.skip(f"the corpus was found in PyTorch {found_in}")
    # Which kernel PyTorch picks, and so whether it is wrong, depends on the processor.
    files = [
        file
        for file in files
        if not file.name.startswith(("conv", "gelu", "_int_mm", "_weight_int8"))
    ]
    assert f"{len(files)} of {len(files)} still" in layoutfuzz("replay", *files, status=1).stdout


def test_each_cause_in_the_table_has_a_few_reproducers_of_its_own_operators():
    table = (ROOT / "docs/bugs.md").read_text().partition("| Cause |")[2].partition("\n\n")[0]
    rows = [line.split("|")[2:] for line in table.splitlines()[2:]]
    causes = {folder.strip("` "): {"cpu": cpu, "cuda": cuda} for folder, cpu, cuda, *_ in rows}
    assert causes.keys() == {folder.name for folder in CORPUS.glob("*/*")}
    for folder in CORPUS.glob("*/*"):
        patterns = " ".join(re.findall("`([^`]+)`", causes[folder.name][folder.parent.name]))
        files = list(folder.iterdir())
        assert len(files) <= 3
        for file in files:
            op = json.loads(file.read_text())["op"].removeprefix("aten::").partition(".")[0]
            assert any(fnmatch(op, pattern) for pattern in patterns.split()), file
