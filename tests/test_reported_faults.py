"""Kinds of fault that people report, their repairs, and correct kernels that merely round."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import DEVICES, KERNELS, ROOT, Campaign, confirm, layoutfuzz

# Each with the end of a condition of its trigger, and the cases in which it must show.
FAULTS = [
    ("rms_norm_half_squares", "x: large", 3000),
    ("softcap_exp_overflow", "scores: large", 100),
    ("softmax_sum_in_input_dtype", "float16", 1000),
    ("paged_tail_nan_leaks", ("v_cache: nan", "v_cache: inf"), 600),
    ("packed_batch_int32_offset", "call: past_int32", 60),
    ("mm_swizzle_partial_group", "self dim 0: longer_than_1024", 2000),
    ("fake_kernel_keeps_strides", "call: fake_kernel", 600),
    ("backward_spoils_saved_tensor", "call: second_backward", 100),
    ("gqa_uneven_heads_accepted", "not_multiple_of k dim 0", 200),
    ("merge_of_two_empty_states", "a_lse: inf", 200),
    ("window_head_reads_evicted_slots", ("v_cache: nan", "v_cache: inf"), 400),
    ("varlen_start_int32_offset", "call: past_int32", 60),
]


@pytest.mark.parametrize(("name", "condition", "cases"), FAULTS)
def test_it_is_found_and_its_repair_passes(tmp_path, name, condition, cases):
    folder = shutil.copytree(next(ROOT.glob(f"corpus/*/{name}")), tmp_path / name)
    suite = json.loads((folder / "suite.json").read_text())
    del suite["time"]
    (folder / "suite.json").write_text(json.dumps(suite | {"cases": cases}))
    flags = ["run", "--config", folder / "suite.json", "--out", tmp_path / "out"]
    layoutfuzz(*flags, "--target", "fixed", status=0)
    layoutfuzz(*flags, "--target", "faulty", "--fail-fast", status=1)
    campaign = Campaign(tmp_path / "out" / "faulty")
    assert any(each.endswith(condition) for each in campaign.findings[0]["trigger"].split(", "))
    confirm(campaign.out)
    with open(folder / "kernel.py", "a") as file:
        file.write("\nfaulty = fixed\n")
    script = layoutfuzz("export", campaign.files[0], "--as", "python", status=0).stdout
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("block", [32, 128])
def test_a_half_accumulator_of_whole_blocks_is_found(run, kernel_file, block):
    source = """
        import torch

        def kernel(a, b):
            total = a.new_zeros(a.size(0), b.size(1), dtype={dtype})
            for left, right in zip(a.split({block}, 1), b.split({block})):
                total += left.float() @ right.float()
            return total.half()
    """
    flags = ["aten::mm", "--dtypes", "fp16", "--cases", 1000, "--fail-fast"]
    run(kernel_file(source.format(dtype="torch.float32", block=block)), *flags, status=0)
    faulty = kernel_file(source.format(dtype="torch.float16", block=block))
    assert "self dim 1: longer_than" in run(faulty, *flags, status=1).findings[0]["trigger"]


def test_honest_rounding_is_no_finding(tmp_path):
    flags = ["--cases", 400, "--out", tmp_path]
    layoutfuzz("run", "--spec", KERNELS / "honest" / "specs.json", *flags, status=1)
    summary = Campaign(tmp_path).summary
    assert summary["outcomes"]["numerics"] > 0
    # One is no rounding: autograd forms grad * weight in float16, which overflows to a NaN.
    assert {finding["op"] for finding in summary["findings"]} == {"custom::rms_norm.backward"}
    for finding in summary["findings"]:
        assert "weight: large" in finding["trigger"]
        assert "dtype: float16" in finding["trigger"]


@pytest.mark.parametrize("device", DEVICES)
def test_a_reference_that_dies_on_a_probe_ends_no_campaign(kernel_file, tmp_path, device):
    target = kernel_file("""
        import os
        import torch

        def kernel(x):
            return x[::2].clone()

        def reference(x):
            if x.isnan().any():
                torch._assert_async(x.isfinite().all()) if x.is_cuda else os.abort()
            return x[::2].clone()
    """)
    spec = {"ops": "f", "reference": target.replace(":kernel", ":reference"), "dtypes": "fp32"}
    (tmp_path / "spec.json").write_text(json.dumps(spec | {"args": {"x": "[size(2, 9)]"}}))
    flags = ["--spec", tmp_path / "spec.json", "--device", device, "--cases", 120]
    layoutfuzz("run", "--target", target, *flags, "--out", tmp_path / "out", status=0)
    outcomes = Campaign(tmp_path / "out").summary["outcomes"]
    assert outcomes["passed"] > 60
    assert outcomes["invalid"] > 0


def test_what_an_overflow_leaves_may_differ_by_layout(run, kernel_file):
    target = kernel_file("""
        def kernel(x):
            square = x * x
            overflowed = square.isinf() & x.isfinite().all() & (not x.is_contiguous())
            return square.masked_fill(overflowed, float("nan"))
    """)
    assert run(target, "aten::square", "--dtypes", "fp32", "--cases", 2000, status=0).notes(
        "numerics"
    )


def test_tf32_is_no_finding(run):
    target = f"py:{KERNELS / 'honest' / 'kernels.py'}:mm_tf32"
    campaign = run(target, "aten::mm", "--dtypes", "fp32", "--cases", 1000, status=0)
    assert campaign.notes("numerics")


def test_a_search_steers_away_from_what_is_refused(run, kernel_file):
    target = kernel_file("""
        import torch

        def kernel(x):
            assert x.dtype in (torch.float16, torch.bfloat16) and x.ndim == 2
            return -x
    """)

    def declined(*flags):
        summary = run(target, "aten::neg", *flags, status=0).summary
        return summary["outcomes"]["declined"] / summary["cases"]

    assert declined("--cases", 4000) > 0.8
    assert declined("--time", "2s") < 0.4


def test_the_interpreter_gets_no_dtype_that_it_miscomputes(run):
    campaign = run(f"py:{KERNELS / 'tutorial.py'}:relu", "aten::relu", "--cases", 200, status=0)
    coverage = json.dumps(campaign.summary["operators"]["aten::relu"]["coverage"])
    assert '"float16"' in coverage
    assert "bfloat16" not in coverage
    assert "bfloat16" in campaign.notes("check_off")[0]["reason"]
