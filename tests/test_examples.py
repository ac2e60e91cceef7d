"""The examples, run as their comments say. test_vendor.py and test_liger.py run the others."""

import os
import subprocess
import sys

import pytest
from conftest import DEVICES, PACKAGE_PATH, ROOT, Campaign, layoutfuzz

EXAMPLES = ROOT / "examples"

pytestmark = pytest.mark.parametrize("device", DEVICES)


def python(*arguments, cwd):
    added = PACKAGE_PATH | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | added)
    print(done.stdout, done.stderr)
    return done.stdout


def test_triton_kernel_with_backward_under_the_plugin(device, tmp_path):
    plugin = [
        "-p",
        "layoutfuzz.pytest_plugin",
        "--layoutfuzz-cases=24",
        f"--layoutfuzz-device={device}",
    ]
    tests = EXAMPLES / "triton_backward"
    output = python("-m", "pytest", "-p", "no:cacheprovider", *plugin, tests, cwd=tmp_path)
    assert "1 failed, 1 passed" in output
    assert "in custom::Hasty.backward (grad_output: " in output
    assert "in custom::Hasty " not in output and "_api.py" not in output
    assert "\nlayoutfuzz replay layoutfuzz-out/test_hasty_rms_norm-" in output


def test_torch_library_operator(device, tmp_path):
    suite = EXAMPLES / "custom_op" / "suite.json"
    flags = ["--device", device, "--max-elements", 512, "--out", tmp_path]
    layoutfuzz("run", "--config", suite, *flags, status=1)
    campaign = Campaign(tmp_path)
    assert [finding["trigger"] for finding in campaign.findings] == ["x: padded"]
    assert not campaign.summary["outcomes"].get("declined")


def test_fused_program(device, tmp_path):
    output = python(EXAMPLES / "fused" / "add_permute_relu.py", device, cwd=tmp_path)
    assert "1 finding:" in output and "on packed copies: right" in output
