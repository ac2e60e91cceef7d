"""--config files, and the mistakes that people make in them and in specs."""

import json
import re

import pytest
from conftest import ROOT, Campaign, layoutfuzz

from layoutfuzz import Options

KERNELS = """
import os

def good(x):
    return x * float(os.environ["FACTOR"])

def bad(x):
    return good(x.as_strided(x.shape, x.stride(), 0))

def reference(x):
    return x * 2
"""
SUITE = """// Two targets.
{
  "cases": 64.0, "seed": 5, "max-elements": 64, "out": "results", "env": {"FACTOR": 2},

  "dtypes": ["fp16", "half", "torch.float16"],
  "tolerances": [{"op": "twice", "dtype": "half", "rtol": 0.001}],
  "specs": [{"ops": "twice", "args": {"x": "[M, N]"}, "reference": "py:kernels.py:reference"}],
  "targets": ["py:kernels.py:good", {"name": "offset", "target": "py:kernels.py:bad", "seed": 6},
              {"name": "absent", "target": "py:absent.py:kernel"}],
}
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "kernels.py").write_text(KERNELS)
    (folder / "suite.json").write_text(SUITE, encoding="utf-8-sig", newline="\r\n")
    done = layoutfuzz("run", "--config", folder / "suite.json", status=1)
    return folder, done


def test_every_target_runs_with_its_own_settings_and_folder(suite):
    folder, done = suite
    good, offset = Campaign(folder / "results/good"), Campaign(folder / "results/offset")
    assert not good.findings and good.summary["cases"] == 64
    assert [finding["trigger"] for finding in offset.findings] == ["x: offset"]
    assert good.summary["plan"]["dtypes"] == ["float16"]
    assert [each.summary["environment"]["seed"] for each in (good, offset)] == [5, 6]
    assert good.summary["settings"]["tolerances"][0]["rtol"] == 0.001
    assert "1 of 3 targets not tested: absent" in done.stderr


def test_flags_override_the_file(suite, tmp_path):
    flags = ["--target", "good", "--cases=16", "--env", "FACTOR=3", "--out", tmp_path]
    layoutfuzz("run", "--config", suite[0] / "suite.json", *flags, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["good"]
    assert Campaign(tmp_path / "good").summary["cases"] <= 16


def test_without_out_an_earlier_run_is_kept(tmp_path):
    (tmp_path / "layoutfuzz-out" / "other").mkdir(parents=True)
    (tmp_path / "suite.json").write_text(
        '{"op": "neg", "cases": 8, "targets": ["aten", "py:absent.py:other"]}'
    )
    layoutfuzz("run", "--config", "suite.json", cwd=tmp_path, status=3)
    assert Campaign(tmp_path / "layoutfuzz-out-2" / "aten").summary["cases"] == 8


def test_replay_keeps_the_recorded_target_unless_one_is_named(suite):
    replay = ["replay", suite[0] / "results/offset", "--config", suite[0] / "suite.json"]
    layoutfuzz(*replay, status=1)
    layoutfuzz(*replay, "--target", "good", status=0)


def test_replaying_a_clean_suite_is_no_error(suite, tmp_path):
    flags = ["--config", suite[0] / "suite.json", "--target", "good", "--out", tmp_path]
    layoutfuzz("run", *flags, status=0)
    assert "0 of 0 still failing" in layoutfuzz("replay", tmp_path, status=0).stdout


def test_ops_lists_a_suites_operators(suite):
    done = layoutfuzz("ops", "--config", suite[0] / "suite.json", "--target", "good", status=0)
    assert "custom::twice" in done.stdout


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"tiem": "1s"}, "unknown key 'tiem'; did you mean 'time'?"),
        ({"time": "soon"}, "time: 'soon' is not a duration; write it like 500ms"),
        ({"cases": 1.5}, "cases: expected a whole number"),
        ({"strict": "yes"}, "strict: expected true or false"),
        ({"op": "a", "ops": "b"}, "ops: another key already stands for --op"),
        ({"env": "DEBUG"}, "env: 'DEBUG' should read NAME=VALUE"),
        ({"tolerances": [{"rtl": 1}]}, "tolerances: unknown key 'rtl'; did you mean 'rtol'?"),
        ({"targets": [{"seed": 1}]}, "targets[0]: the key 'target' is missing"),
        ({"targets": ["aten", "aten"]}, "targets[1]: two targets are named 'aten'"),
        ({"targets": ["aten", {"target": "flaggems", "jobs": 0}]}, "targets[1]: jobs: expected"),
        ({"format_version": 2}, "format_version: this layoutfuzz reads only version 1"),
        ({"target": "aten", "ops": ["neg", "rleu"]}, "ops: unknown operator 'rleu'; did you"),
        ({"target": "py:kernels.py"}, "target: the target 'py:kernels.py' should read"),
        ({"target": "atne"}, "target: unknown target 'atne'"),
        ([], "expected an object"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, config, message):
    (tmp_path / "suite.json").write_text(json.dumps(config))
    done = layoutfuzz("run", "--config", "suite.json", cwd=tmp_path, status=2)
    assert f"suite.json: {message}" in done.stderr


def test_a_mistake_in_a_flag_is_not_blamed_on_the_file(tmp_path):
    (tmp_path / "suite.json").write_text('{"target": "aten", "op": "rleu"}')
    done = layoutfuzz("run", "--config", "suite.json", "--op", "rleu", cwd=tmp_path, status=2)
    assert done.stderr.startswith("layoutfuzz: error: unknown operator 'rleu'")


def test_the_python_options_are_the_flags_of_run():
    usage = layoutfuzz("run", "--help", status=0).stdout
    flags = {flag.replace("-", "_") for flag in re.findall(r"^ +--([\w-]+)", usage, re.MULTILINE)}
    renamed = {
        "rtol": "tolerance",
        "atol": "tolerance",
        "tolerances": "tolerance",
        "imports": "import",
    }
    options = {renamed.get(key, key) for key in Options.__annotations__}
    from_arguments = {"config", "target", "op", "spec", "dtypes"}
    untyped = {
        *("ops_from", "route", "native_import", "native_env", "devices", "memory_limit"),
        *("shard", "resume", "engine", "corpus", "minimise_corpus", "recording", "reference"),
    }
    assert options | from_arguments | untyped == flags


def test_mistakes_in_specs(tmp_path):
    mistakes = {
        "args.x: unknown key 'shap'; did you mean 'shape'?": {"args": {"x": {"shap": "[N]"}}},
        "reference: 'ref' should read py:FILE.py:NAME": {"reference": "ref"},
        "backward: wrt: 'y' is not a tensor argument": {"backward": {"wrt": "y"}},
    }
    for message, keys in mistakes.items():
        (tmp_path / "spec.json").write_text(json.dumps({"ops": "f", "args": {"x": "[N]"}, **keys}))
        done = layoutfuzz("run", "--target", "aten", "--spec", "spec.json", cwd=tmp_path, status=2)
        assert f"spec.json: custom::f: {message}" in done.stderr


def test_a_bad_routing_file(tmp_path):
    (tmp_path / "ops.conf").write_text("neg = fast\n\nrelu =\n")
    flags = ["run", "--target", "aten", "--ops-from", tmp_path / "ops.conf"]
    assert "ops.conf: line 3: expected `op.overload =" in layoutfuzz(*flags, status=2).stderr
    (tmp_path / "ops.conf").write_text("neg = fast.\n")
    assert "line 1: the backend 'fast.' should end in" in layoutfuzz(*flags, status=2).stderr
    flags[-1] = ROOT / "examples/vendor/backends.conf"
    assert "the backends are fast, native" in layoutfuzz(*flags, "--route", "x", status=2).stderr


def test_a_plain_list_from_windows(tmp_path):
    (tmp_path / "ops.txt").write_text("# ours\r\naten::neg\r\n\r\nadd.Tensor, nope\r\n", "utf-16")
    flags = ["--ops-from", tmp_path / "ops.txt", "--cases", 16, "--out", tmp_path / "out"]
    done = layoutfuzz("run", "--target", "aten", *flags, "--dtypes", "fp32", status=0)
    assert set(Campaign(tmp_path / "out").summary["operators"]) == {"aten::neg", "aten::add.Tensor"}
    assert "1 of the 3 listed operators" in done.stderr
