import json
import os
import subprocess
import sys

import pytest
from conftest import KERNELS, PROGRAM, ROOT, layoutfuzz

FAULTS = [
    ("overruns_own_output", "neg", "stray_write"),
    ("overruns_input", "neg", "stray_write"),
    ("skips_last", "neg", "unwritten_output"),
    ("faults_past_the_end", "neg", "crash"),
    ("views_blindly", "neg", "error"),
    ("flattens", "neg", "wrong_metadata"),
    ("sometimes_wrong", "neg", "wrong_value"),
    ("clone_aliases", "clone", "unexpected_alias"),
    ("sort_repeats_an_index", "sort", "wrong_value"),
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
QUICK = ("--cases", 3000, "--fail-fast", "--seed", 1)


def confirm(folder):
    """The scripts fail as their findings say, and pass with native in the kernel's place."""
    tool = ROOT / "tools/benchmarks/confirm.py"
    command = [sys.executable, tool, folder, "--control", "--program", PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(*arguments, cwd):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("kernel", "op", "kind"), FAULTS)
def test_script_fails_until_the_kernel_is_replaced(run, kernel, op, kind, device):
    target = f"py:{KERNELS}/exported.py:{kernel}"
    campaign = run(target, op, *QUICK, "--dtypes", "float32", "--device", device, status=1)
    assert kind in {finding["kind"] for finding in campaign.findings}
    assert "controls pass" in confirm(campaign.out)


@pytest.mark.parametrize("device", DEVICES)
def test_script_pins_the_faulty_autotune_configuration(run, device):
    target = f"py:{KERNELS}/exported_triton.py:tuned_neg"
    campaign = run(target, "neg", *QUICK, "--dtypes", "float32", "--device", device, status=1)
    assert campaign.findings[0]["case"]["tuning"] % 2 == 1
    confirm(campaign.out)


def test_regression_test_of_a_custom_operator_fails_then_passes(run, tmp_path):
    spec = {
        "ops": "demo::scale",
        "args": {"x": "shape()", "factor": 2},
        "reference": f"py:{KERNELS}/exported.py:scale",
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    target = f"py:{KERNELS}/exported.py:scale_ignores_strides"
    [file] = run(target, "demo::scale", *QUICK, "--spec", tmp_path / "spec.json", status=1).files
    for name, flags in ("buggy", ()), ("fixed", ("--target", spec["reference"])):
        module = layoutfuzz("export", file, "--as", "pytest", *flags, status=0).stdout
        (tmp_path / f"test_{name}.py").write_text(module)
    report = python("-m", "pytest", "-q", "-rfp", cwd=tmp_path).stdout
    assert "FAILED test_buggy.py" in report and "PASSED test_fixed.py" in report, report
