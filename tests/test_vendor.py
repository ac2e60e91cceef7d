"""A real PrivateUse1 backend, compiled from examples/vendor."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, Campaign, layoutfuzz

EXAMPLE = ROOT / "examples" / "vendor"


@pytest.fixture(scope="module")
def vendor(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("toy") / "vendor")
    compiler = ("ccache " if shutil.which("ccache") else "") + os.environ.get("CXX", "c++")
    command = [sys.executable, EXAMPLE / "build.py", folder / "libtoy.so"]
    subprocess.run(command, check=True, env={**os.environ, "CXX": compiler})
    return folder


@pytest.fixture(scope="module")
def campaign(vendor):
    layoutfuzz("run", "--config", vendor / "suite.json", "--out", vendor / "out", status=1)
    return Campaign(vendor / "out")


def notes_on(campaign, op):
    return {
        (note["kind"], note["reason"]) for note in campaign.summary["notes"] if note["op"] == op
    }


def test_only_the_routed_operators_run(campaign):
    routed = {"aten::neg", "aten::relu", "aten::sin", "aten::cos"}
    assert set(campaign.summary["operators"]) == routed
    gpu = campaign.summary["environment"]["gpu"]
    assert (gpu["model"], gpu["count"]) == ("toy accelerator", 1)


def test_the_stride_bug_is_the_only_finding_and_the_native_route_is_right(campaign):
    (finding,) = campaign.findings
    assert (finding["op"], finding["kind"]) == ("aten::neg", "wrong_value")
    assert finding["trigger"] == "self: permuted"
    assert (finding["verdict"]["twin"], finding["verdict"]["native"]) == ("right", "right")


def test_what_both_routes_do_is_a_platform_difference(campaign):
    reason = "the vendor's native route differs from the CPU in the same way"
    assert ("platform_difference", reason) in notes_on(campaign, "aten::relu")
    relu = campaign.summary["operators"]["aten::relu"]
    assert relu["outcomes"]["platform_difference"] > 0
    assert "failed" not in json.dumps([relu["outcomes"], relu["coverage"]])


def test_a_fallback_is_no_pass(campaign):
    operators = campaign.summary["operators"]
    assert operators["aten::cos"]["outcomes"].get("passed", 0) == 0
    assert ("not_exercised", "aten::cos fell back to the CPU") in notes_on(campaign, "aten::cos")
    assert operators["aten::sin"]["outcomes"]["passed"] > 150


def test_the_reproducer_carries_its_route(campaign, tmp_path):
    layoutfuzz("replay", *campaign.files, status=1, cwd=tmp_path)
    layoutfuzz("replay", *campaign.files, "--env", "TOY_ROUTE=native", status=0)


def test_a_device_without_events_is_timed(vendor, tmp_path):
    device = ["--device", "toy", "--import", vendor / "toy_backend.py"]
    plan = ["--op", "sin", "--shape", "8x8", "--layouts", "packed", "--repeats", 1]
    layoutfuzz("bench", *device, *plan, "--out", tmp_path, status=0)
    (row,) = json.loads((tmp_path / "bench.json").read_text())["benchmarks"][0]["rows"]
    assert "median_seconds" in row["candidate"]


def test_a_check_that_the_device_lacks_says_so(vendor, run):
    flags = ["--device", "toy", "--import", vendor / "toy_backend.py", "--dtypes", "fp32"]
    campaign = run("aten", "aten::sin", *flags, "--guard", "--cases", 8, status=0)
    guard, streams = sorted(note["reason"] for note in campaign.notes("check_off"))
    assert guard.startswith("--guard is off on toy")
    assert streams.startswith("streams, graphs and 32-bit offsets are not checked on toy")


def test_the_self_check_says_which_oracles_the_device_has(vendor):
    flags = ["--device", "toy", "--import", vendor / "toy_backend.py"]
    oracles = json.loads(layoutfuzz("env", *flags, status=0).stdout)["oracles"]
    assert {"stray_read", "stray_write", "unwritten_output"} < set(oracles["works"])
    assert {"guard_pages", "streams", "triton"} <= set(oracles["off"])


def test_the_self_check_fails_on_a_backend_whose_copies_miss_their_place(vendor):
    (vendor / "no_start.py").write_text(
        "import torch\n"
        "@torch.library.impl('aten::narrow', 'PrivateUse1')\n"
        "def narrow(x, dim, start, length):\n"
        "    return x.as_strided([length], [1], x.storage_offset())\n"
    )
    imports = ["--import", vendor / "toy_backend.py", "--import", vendor / "no_start.py"]
    done = layoutfuzz("env", "--device", "toy", *imports, status=3)
    assert "right_kernel" in json.loads(done.stdout)["oracles"]["broken"]
    assert "the self-check failed for right_kernel" in done.stderr


@pytest.mark.parametrize(("shift", "identities"), [(0, set()), (1, {("wrong_value", "any input")})])
def test_a_result_in_the_platforms_own_dtype_is_judged_by_its_values(
    vendor, run, kernel_file, shift, identities
):
    target = kernel_file(f"""
        import torch

        @torch.library.impl("aten::abs", "PrivateUse1")
        def native(x):
            return x.cpu().abs().nan_to_num().double().to(x.device)

        def kernel(x):
            return (x.cpu().abs().double() + {shift}).to(x.device)
    """)
    flags = ["--device", "toy", "--import", vendor / "toy_backend.py", "--dtypes", "fp32"]
    campaign = run(target, "aten::abs", *flags, "--cases", 400, status=1 if shift else 3)
    assert campaign.identities == identities
    assert shift or campaign.summary["outcomes"]["platform_difference"] > 300


def test_a_wrong_clone_is_one_finding_and_not_one_in_each_operator(vendor, run):
    (vendor / "wrong_clone.py").write_text(
        "import torch\n"
        "@torch.library.impl('aten::clone', 'PrivateUse1')\n"
        "def clone(x, *, memory_format=None):\n"
        "    result = torch.empty_like(x, memory_format=memory_format)\n"
        "    return result.copy_(x.as_strided(x.shape, x.stride(), 0))\n"
    )
    imports = ["--import", vendor / "toy_backend.py", "--import", vendor / "wrong_clone.py"]
    flags = ["--device", "toy", "--dtypes", "fp32", "--cases", 64]
    campaign = run("aten", "aten::sin,aten::neg", *imports, *flags, status=1)
    assert [(f["op"], f["trigger"]) for f in campaign.findings] == [("aten::clone", "self: offset")]
    assert {note["op"] for note in campaign.notes("shared_primitive")} == {"aten::sin", "aten::neg"}


def test_the_backends_synchronize_is_called_and_a_started_device_is_not_forked(vendor, run):
    (vendor / "faulty.py").write_text(
        "import os, torch\n"
        "importer = os.getpid()\n"
        "def synchronize():\n"
        "    raise RuntimeError('queue fault' if os.getpid() == importer else 'forked')\n"
        "torch.toy.synchronize = synchronize\n"
        "torch.toy.is_initialized = lambda: True\n"
    )
    imports = ["--import", vendor / "toy_backend.py", "--import", vendor / "faulty.py"]
    flags = ["--device", "toy", "--dtypes", "fp32", "--fail-fast", "--shrink-budget", 0]
    (finding,) = run("aten", "aten::sin", *imports, *flags, status=1).findings
    assert finding["kind"] == "error"
    assert "queue fault" in json.dumps(finding["verdict"])
