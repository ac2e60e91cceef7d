"""What `record` saves, from a command, a `with` block and the pytest flag."""

import json
import os
import subprocess
import sys
import textwrap

import pytest
from conftest import BUILD, ROOT, Campaign, confirm, layoutfuzz

FOLDER = ROOT / "tests" / "recorded"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest"]

pytestmark = pytest.mark.cold_start


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(FOLDER))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def entry_points(folder):
    manifest = json.loads((folder / "recording.json").read_text())
    return {entry["op"].partition("::")[2]: entry for entry in manifest["entry_points"]}


def python(*arguments):
    path = {"PYTHONPATH": f"{BUILD / 'python'}:{FOLDER}"}
    return subprocess.run(arguments, capture_output=True, text=True, env=os.environ | path)


def test_a_block_records_layouts_aliases_and_a_budget_and_changes_nothing(tmp_path):
    script = """
        import pickle, torch, layoutfuzz, toylib
        from toylib import scale_rows

        def calls():
            torch.manual_seed(0)
            fused = torch.randn(6, 16)
            toylib.add_(fused[:, :8], fused[:, 8:])
            cache = torch.zeros(1 << 16, 16)
            toylib.store_rows(cache, fused, torch.tensor([5, -1, 0, 9, 65535, 2]))
            return [fused, cache, toylib.dropout(fused, 0.5), scale_rows(fused, fused[0])]

        original, before = scale_rows, calls()
        with layoutfuzz.record("toylib", "calls", budget=1 << 20) as recording:
            during = calls()
            assert pickle.loads(pickle.dumps(scale_rows)) is scale_rows
        assert all(map(torch.equal, before, during))
        assert scale_rows is original and toylib.scale_rows is original
        print(recording.result.target, len(recording.result.entry_points))
    """
    done = python(sys.executable, "-c", textwrap.dedent(script))
    assert done.stdout == "recorded:calls 4\n", done.stderr
    entries = entry_points(tmp_path / "calls")
    x, y = entries["add_"]["calls"][0]["args"].values()
    assert (x["strides"], x["offset"], y["offset"], y["storage"]) == ([16, 1], 0, 8, 0)
    assert entries["add_"]["roles"] == {"x": "mutated"}
    # The cache is four times the budget. That it was written shows all the same.
    assert entries["store_rows"]["roles"] == {"cache": "mutated"}
    assert entries["store_rows"]["calls"][0]["args"]["cache"]["sizes"] == [1 << 16, 16]
    assert sum(file.stat().st_size for file in (tmp_path / "calls/values").iterdir()) <= 1 << 20
    assert entries["dropout"]["calls"][0]["is_random"]


def test_the_pytest_flag_records_under_xdist_and_then_fuzzes(tmp_path):
    plugins = ["-p", "xdist.plugin", "-n", "2", "-p", "layoutfuzz.pytest_plugin"]
    flags = ["--layoutfuzz-record=toylib", "--layoutfuzz-cases=32"]
    done = python(*PYTEST, *plugins, *flags, FOLDER / "suite.py", "-k", "scale_rows or in_place")
    assert done.returncode == 1 and "4 passed" in done.stdout, done.stdout + done.stderr
    campaign = Campaign(tmp_path / "layoutfuzz-out" / "recorded")
    assert campaign.summary["operators"].keys() == {
        "toylib::scale_rows",
        "toylib::add_",
        "toylib::normalise",
    }
    assert [finding["op"] for finding in campaign.findings] == ["toylib::scale_rows"]
    assert "stray_read in toylib::scale_rows" in done.stdout


def test_a_command_that_dies_keeps_what_it_had_called(tmp_path):
    script = "import os, torch, toylib; toylib.normalise(torch.randn(4, 8)); os.abort()"
    command = ["--package", "toylib", "--out", "calls", "--", sys.executable, "-c", script]
    done = layoutfuzz("record", *command, status=0)
    assert "ended with status -6" in done.stderr
    assert list(entry_points(tmp_path / "calls")) == ["normalise"]


def test_a_reference_or_a_method_is_recorded_if_it_launches_a_kernel(tmp_path, monkeypatch):
    source = """
        import dataclasses, torch, triton, triton.language as tl

        @triton.jit
        def copy(x, out, N: tl.constexpr):
            tl.store(out + tl.arange(0, N), tl.load(x + tl.arange(0, N)))

        def copy_ref(x):
            out = torch.empty_like(x)
            copy[(1,)](x, out, len(x))
            return out

        class NegateRef(torch.nn.Module):
            def forward(self, x):
                return -x

        @dataclasses.dataclass(slots=True, frozen=True)
        class Copier:
            factor: float

            def __call__(self, x):
                return self.twice(self.on_host(x), x) * self.factor

            def on_host(self, x):
                return x + 1

            @classmethod
            def twice(cls, out, x):
                copy[(1,)](x, out, 2)
                return out

            def run(self, x, then=None):
                out = x.new_empty(2)
                copy[(1,)](x, out, 2)
                return out * self.factor
    """
    (tmp_path / "lib.py").write_text(textwrap.dedent(source))
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    script = """
        import torch, lib
        x, copier = torch.rand(8), lib.Copier(2.0)
        lib.NegateRef()(lib.copy_ref(x))
        copier(x), copier.run(x), copier.run(x, lambda: 0)
    """
    script = textwrap.dedent(script)
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", script]
    output = layoutfuzz("record", *command, status=0).stdout
    assert "test's helper: lib::NegateRef" in output
    assert "no Triton kernel of its own: lib::Copier_on_host" in output
    assert "lib::Copier_run  (1 call; others left out: then holds a <lambda>" in output
    layoutfuzz("run", "--target", "recorded:calls", "--cases", 16, "--out", "out", status=1)
    faulty = {finding["op"] for finding in Campaign(tmp_path / "out").findings}
    assert {"lib::copy_ref", "lib::Copier_run"} < faulty
    confirm(tmp_path / "out")


def test_a_first_call_is_not_random_and_an_idle_write_counts(tmp_path):
    source = """
        import torch

        @torch.library.custom_op("lib::clear", mutates_args=["x"])
        def clear(x: torch.Tensor) -> None:
            x.zero_()
    """
    (tmp_path / "lib.py").write_text(textwrap.dedent(source))
    script = "import torch, lib; lib.clear(torch.zeros(8))"
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", script]
    assert "lib::clear  (1 call; writes x)" in layoutfuzz("record", *command, status=0).stdout


TUNED = """
import triton
import triton.language as tl

@triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 16})], key=["n"])
@triton.jit
def kernel(x, out, n, BLOCK: tl.constexpr):
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        tl.store(out + at, 2 * tl.load(x + at, at < n), at < n)

def twice(x):
    out = x.new_empty(x.shape)
    kernel[(1,)](x, out, x.numel())
    return out
"""


def test_an_autotuned_kernel_is_recorded_under_the_interpreter(tmp_path, monkeypatch):
    (tmp_path / "lib.py").write_text(TUNED)
    script = "import torch, lib; x = torch.randn(20); assert torch.equal(lib.twice(x), 2 * x)"
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", script]
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    done = layoutfuzz("record", *command, status=3)
    assert "it raised" in done.stdout and "needs TRITON_INTERPRET=1" in done.stdout
    assert "The list above says why" in done.stderr

    monkeypatch.setenv("TRITON_INTERPRET", "1")
    done = layoutfuzz("record", *command, status=0)
    assert "lib::twice" in done.stdout and "ended with status" not in done.stderr


def test_a_library_that_no_longer_imports_gives_its_first_error_once(tmp_path):
    source = "def twice(x):\n    return 2 * x\ndef thrice(x):\n    return 3 * x\n"
    (tmp_path / "lib.py").write_text(source)
    script = "import torch, lib; lib.twice(lib.thrice(torch.randn(8)))"
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", script]
    layoutfuzz("record", *command, status=0)
    (tmp_path / "lib.py").write_text(
        "import os\n"
        "tries = os.environ['TRIES'] = os.environ.get('TRIES', '') + 'I'\n"
        "raise RuntimeError('no driver' if tries == 'I' else 'cannot start twice')\n"
    )
    done = layoutfuzz("run", "--target", "recorded:calls", "--cases", 8, status=3)
    assert "cannot start twice" not in done.stdout + done.stderr
    assert sum("lib::" in line and "no driver" in line for line in done.stderr.splitlines()) == 1


def test_a_script_tests_the_checkout_that_it_is_run_in(tmp_path):
    def run_script(folder):
        return subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)

    faulty, fixed, script = tmp_path / "faulty", tmp_path / "fixed", tmp_path / "script.py"
    for folder, body in (faulty, "x.as_strided(x.shape, x.stride(), 0)"), (fixed, "x"):
        (folder / "src").mkdir(parents=True)
        (folder / "src" / "lib.py").write_text(f"def twice(x):\n    return 2 * {body}\n")
    test = "import sys; sys.path[0] = 'src'; import torch, lib; lib.twice(torch.randn(8))"
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", test]
    layoutfuzz("record", *command, cwd=faulty, status=0)
    flags = ["--target", "recorded:calls", "--cases", 16, "--out", "found"]
    layoutfuzz("run", *flags, cwd=faulty, status=1)
    (file,) = (faulty / "found" / "findings").iterdir()
    assert file.name in layoutfuzz("export", faulty / "found", status=2).stderr
    script.write_text(layoutfuzz("export", file, status=0).stdout)
    assert "AssertionError" in run_script(faulty).stderr
    assert "AssertionError" in run_script(tmp_path).stderr
    assert run_script(fixed).returncode == 0


def test_recording_nothing_is_no_success(tmp_path):
    done = layoutfuzz("record", "--package", "toylib", "--out", "calls", "--", "true", status=3)
    assert "no call of toylib was recorded" in done.stderr
    layoutfuzz("run", "--target", "recorded:calls", status=3)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--package", "toylib", "--out", "calls"], "say after -- what to run"),
        (["--package", "toylib", "--out", "calls", "pytest"], "goes after --"),
        (["--out", "calls", "--", "true"], "--package"),
        (["--package", "toylib", "--out", "calls", "--", "no-such"], "cannot run no-such"),
        (["--package", "toylib", "--out", ".", "--", "true"], "neither empty nor a recording"),
    ],
)
def test_bad_usage_names_its_cause_and_loses_nothing(tmp_path, arguments, complaint):
    (tmp_path / "notes.txt").write_text("mine")
    assert complaint in layoutfuzz("record", *arguments, status=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_block_may_change_the_directory(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    script = """
        import os, torch, layoutfuzz, toylib
        with layoutfuzz.record("toylib", "calls") as recording:
            os.chdir("elsewhere")
            toylib.normalise(torch.randn(4, 8))
        print(recording.result.target)
    """
    done = python(sys.executable, "-c", textwrap.dedent(script))
    assert done.stdout == f"recorded:{tmp_path / 'calls'}\n", done.stderr
    assert list(entry_points(tmp_path / "calls")) == ["normalise"]


def test_a_module_that_is_imported_before_torch_is_recorded(tmp_path):
    (tmp_path / "lib.py").write_text("def twice(x):\n    return 2 * x\n")
    script = "from lib import twice; import torch; twice(torch.randn(8))"
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", script]
    layoutfuzz("record", *command, status=0)
    assert list(entry_points(tmp_path / "calls")) == ["twice"]


def test_an_argument_that_cannot_be_inspected_breaks_no_inner_call(tmp_path):
    source = """
        import weakref, torch
        def inner(x, owner):
            return 2 * x
        def outer(x):
            return inner(x, weakref.proxy(set()))
    """
    (tmp_path / "lib.py").write_text(textwrap.dedent(source))
    script = "import torch, lib; lib.outer(torch.randn(8))"
    command = ["--package", "lib", "--out", "calls", "--", sys.executable, "-c", script]
    layoutfuzz("record", *command, status=0)
    assert list(entry_points(tmp_path / "calls")) == ["outer"]
