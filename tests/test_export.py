import json
import os
import subprocess
import sys

import pytest
from conftest import BUILD, DEVICES, KERNELS, ROOT, Campaign, confirm, layoutfuzz

FAULTS = {
    "overruns_own_output": "stray_write",
    "overruns_input": "stray_write",
    "skips_last": "unwritten_output",
    "views_blindly": "error",
    "flattens": "wrong_metadata",
    "sometimes_wrong": "wrong_value",
}
QUICK = ("--cases", 300, "--seed", 1, "--dtypes", "float32")
REFERENCE = f"py:{KERNELS}/exported.py:neg"


def confirm_with_controls(folder):
    """The scripts fail as their findings say, and pass with a right kernel in their place."""
    assert "controls pass" in confirm(folder, "--control", "--timeout", "300")


def find_faults(folder, faults, *flags, backward=False, cases=300):
    specs = [
        {
            "ops": f"demo::{fault}",
            "args": {"x": "shape()", "fault": {"value": f"'{fault}'"}},
            "reference": REFERENCE,
            "backward": backward,
        }
        for fault in faults
    ]
    (folder / "spec.json").write_text(json.dumps(specs))
    target = f"py:{KERNELS}/exported.py:faulty_neg"
    where = ["--spec", folder / "spec.json", "--op", "demo::*", "--out", folder / "out"]
    layoutfuzz("run", "--target", target, *where, "--cases", cases, *QUICK[2:], *flags, status=1)
    return Campaign(folder / "out")


@pytest.fixture(scope="module")
def faults_on(tmp_path_factory):
    campaigns = {}

    def campaign(device):
        if device not in campaigns:
            campaigns[device] = find_faults(
                tmp_path_factory.mktemp("faults"), FAULTS, "--device", device
            )
        return campaigns[device]

    return campaign


@pytest.mark.parametrize("device", DEVICES)
def test_scripts_fail_until_the_kernel_is_replaced(faults_on, device):
    campaign = faults_on(device)
    found = {(finding["op"], finding["kind"]) for finding in campaign.findings}
    assert found >= {(f"demo::{fault}", kind) for fault, kind in FAULTS.items()}
    confirm_with_controls(campaign.out)


def test_memory_from_the_cpu_allocator_is_poisoned_too(tmp_path):
    campaign = find_faults(tmp_path, ["skips_last_after_resizing"])
    assert [finding["kind"] for finding in campaign.findings] == ["unwritten_output"]
    confirm_with_controls(campaign.out)


@pytest.mark.parametrize("device", DEVICES)
def test_scripts_of_a_guard_fault_and_of_a_backward_pass(tmp_path, device):
    faults = ["faults_past_the_end", "wrong_backward"]
    # Every crash costs a worker, which on a GPU takes seconds.
    flags = ["--guard", "--device", device, "--shrink-budget", 30]
    campaign = find_faults(tmp_path, faults, *flags, backward=True, cases=16)
    found = {(finding["op"], finding["kind"]) for finding in campaign.findings}
    assert ("demo::faults_past_the_end", "crash") in found
    assert ("demo::wrong_backward.backward", "wrong_value") in found
    confirm_with_controls(campaign.out)


@pytest.mark.parametrize("device", DEVICES)
def test_scripts_check_aliases_and_indices_among_ties(run, device):
    target = f"py:{KERNELS}/exported.py:clone_or_sort"
    campaign = run(target, "clone", "--op", "sort", *QUICK, "--device", device, status=1)
    found = {(finding["op"], finding["kind"]) for finding in campaign.findings}
    assert found == {("aten::clone", "unexpected_alias"), ("aten::sort", "wrong_value")}
    confirm_with_controls(campaign.out)


def test_script_checks_indices_that_come_without_their_values(run):
    confirm_with_controls(
        run(f"py:{KERNELS}/planted.py:argsort_flat", "aten::argsort", *QUICK, status=1).out
    )


@pytest.mark.parametrize("device", DEVICES)
def test_script_pins_the_faulty_autotune_configuration(run, device):
    target = f"py:{KERNELS}/exported_triton.py:tuned_neg"
    campaign = run(target, "neg", *QUICK, "--fail-fast", "--device", device, status=1)
    assert campaign.findings[0]["case"]["tuning"] % 2 == 1
    confirm_with_controls(campaign.out)


def test_script_calls_a_c_kernel_over_dlpack(run, tmp_path):
    includes = [f"-I{ROOT}/targets/library/include", f"-I{BUILD}/include"]
    source, library = ROOT / "examples/c_kernel/row_sum.c", tmp_path / "row_sum.so"
    subprocess.run(["cc", "-shared", "-fPIC", *includes, source, "-o", library], check=True)
    confirm_with_controls(run(f"lib:{library}", "cumsum", *QUICK, "--fail-fast", status=1).out)


def test_regression_test_fails_then_passes_without_layoutfuzz(faults_on, tmp_path):
    file = next(file for file in faults_on("cpu").files if "skips_last" in file.name)
    for name, flags in ("buggy", ()), ("fixed", ("--target", REFERENCE)):
        module = layoutfuzz("export", file, "--as", "pytest", *flags, status=0).stdout
        (tmp_path / f"test_{name}.py").write_text(module)
    (tmp_path / "conftest.py").write_text("import sys\nsys.modules['layoutfuzz'] = None\n")
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-rfp"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=tmp_path)
    assert "FAILED test_buggy.py" in done.stdout, done.stdout
    assert "PASSED test_fixed.py" in done.stdout, done.stdout
