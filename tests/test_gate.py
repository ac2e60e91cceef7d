"""A small kernel repository, gated commit by commit."""

import json
import os
import subprocess

import pytest
from conftest import Campaign, layoutfuzz

READS_COLUMNS_AS_ROWS = """
    if x.dim() == 2 and x.t().is_contiguous():
        x = x.t().reshape(x.shape)"""
DROPS_THE_OFFSET = """
    x = x.as_strided(x.shape, x.stride(), 0)"""
REFUSES_HALF = """
    if x.element_size() == 2:
        raise NotImplementedError"""


class Repository:
    def __init__(self, root):
        self.root = root
        self.baseline = root / "baseline.json"
        self.git("init")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True)

    def commit(self, *faults):
        (self.root / "neg.py").write_text(f"def neg(x):{''.join(faults)}\n    return -x\n")
        self.git("add", "neg.py")
        self.git("commit", "--allow-empty", "--message", "Change neg")

    def gate(self, *flags, status):
        target = ["--target", "py:neg.py:neg", "--op", "neg", "--dtypes", "fp32,fp16"]
        search = ["--cases", 256, "--max-elements", 64, "--baseline", self.baseline]
        done = layoutfuzz("gate", *target, *search, *flags, cwd=self.root, status=status)
        return done.stdout + done.stderr

    def edit_baseline(self, change):
        baseline = json.loads(self.baseline.read_text())
        change(baseline)
        self.baseline.write_text(json.dumps(baseline))

    @property
    def entries(self):
        return json.loads(self.baseline.read_text())["findings"]


def lines(output, label):
    return [line for line in output.splitlines() if line.startswith(f"{label} ")]


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_the_life_of_two_bugs(repository):
    link = "https://example.invalid/issues/1"
    repository.commit()
    assert "Gate passed: 0 new, 0 known" in repository.gate(status=0)

    repository.commit(READS_COLUMNS_AS_ROWS)
    (first,) = lines(repository.gate("--changed-since", "HEAD^", status=1), "NEW")
    assert "self: permuted" in first

    repository.gate("--update-baseline", status=0)
    repository.edit_baseline(lambda baseline: baseline["findings"][0].update(issue=link))
    (known,) = lines(repository.gate(status=0), "known")
    assert link in known

    repository.commit(READS_COLUMNS_AS_ROWS, DROPS_THE_OFFSET)
    output = repository.gate(status=1)
    (second,) = lines(output, "NEW")
    assert "self: offset" in second
    assert lines(output, "known") == [known]

    repository.commit()
    (fixed,) = lines(repository.gate("--update-baseline", status=0), "fixed")
    assert link in fixed
    assert repository.entries == []

    repository.commit(REFUSES_HALF)
    output = repository.gate(status=1)
    assert lines(output, "LOST")
    assert "permuted: float16\n" in output
    assert "no operator's source has changed" in repository.gate(
        "--changed-since", "HEAD", status=0
    )


def test_fail_fast_stops_only_at_a_new_finding(repository):
    def cases_in(folder):
        return Campaign(repository.root / folder).summary["cases"]

    repository.commit(READS_COLUMNS_AS_ROWS)
    repository.gate("--fail-fast", "--update-baseline", "--out", "updated", status=0)
    repository.gate("--fail-fast", "--out", "known", status=0)
    assert cases_in("updated") == cases_in("known") == 256

    repository.commit(READS_COLUMNS_AS_ROWS, DROPS_THE_OFFSET)
    (new,) = lines(repository.gate("--fail-fast", "--out", "new", status=1), "NEW")
    assert "self: offset" in new
    assert cases_in("new") < 256


def test_changes_are_looked_for_around_a_target_in_the_home_folder(repository):
    repository.commit()
    flags = ["--target", "py:~/neg.py:neg", "--op", "neg", "--baseline", repository.baseline]
    place = {"cwd": repository.root.parent, "env": {**os.environ, "HOME": str(repository.root)}}
    done = layoutfuzz("gate", *flags, "--changed-since", "HEAD", status=0, **place)
    assert "no operator's source has changed" in done.stdout


def test_a_generated_target_is_always_tested(repository):
    repository.commit()
    (repository.root / ".gitignore").write_text("*\n")
    repository.git("rm", "--cached", "neg.py")
    repository.git("commit", "--message", "Generate neg")
    (repository.root / "neg.py").write_text(f"def neg(x):{DROPS_THE_OFFSET}\n    return -x\n")
    assert "Testing every operator" in repository.gate("--changed-since", "HEAD", status=1)


def test_the_gate_says_which_copy_it_loaded(repository, tmp_path_factory):
    installed = tmp_path_factory.mktemp("installed")
    for folder in installed / "mylib", repository.root / "src" / "mylib":
        folder.mkdir(parents=True)
        (folder / "__init__.py").write_text("def neg(x):\n    return -x\n")
    repository.git("add", "src")

    def gate(path):
        flags = ["--target", "py:mylib:neg", "--op", "neg", "--cases", 8, "--baseline", "b.json"]
        flags += ["--env", f"PYTHONPATH={path}"]
        return layoutfuzz("gate", *flags, cwd=repository.root, status=0).stderr

    output = gate(installed)
    assert f"Loaded {installed}/mylib/__init__.py" in output
    assert f"this checkout holds {repository.root}/src/mylib" in output
    assert "Warning" not in gate("src")


LOSSES = {
    "reference": ({}, "assert x.dtype != torch.float16"),
    "dtypes": ({"dtypes": "fp32"}, ""),
    "contract": ({"layout": "no offset"}, ""),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_coverage_that_is_lost_outside_the_kernel_fails_the_gate(tmp_path, loss):
    def gate(keys, check, *flags, status):
        spec = {"ops": "negate", "args": {"x": "[M, N]"}, "dtypes": "fp32 fp16", **keys}
        (tmp_path / "spec.json").write_text(json.dumps({**spec, "reference": "py:ref.py:neg"}))
        (tmp_path / "ref.py").write_text(f"import torch\ndef neg(x):\n    {check}\n    return -x\n")
        flags = ["--target", "py:torch:neg", "--spec", "spec.json", "--cases", 256, *flags]
        return layoutfuzz("gate", *flags, "--baseline", "b.json", cwd=tmp_path, status=status)

    gate({}, "", "--update-baseline", status=0)
    assert lines(gate(*LOSSES[loss], status=1).stdout, "LOST")


def test_a_narrowed_update_keeps_what_it_did_not_test(repository):
    repository.commit(DROPS_THE_OFFSET)
    repository.gate("--update-baseline", status=0)
    whole = json.loads(repository.baseline.read_text())
    for target, op in ("py:neg.py:neg", "neg"), ("py:torch:sin", "sin"):
        flags = ["--target", target, "--op", op, "--dtypes", "fp32", "--cases", 1]
        flags += ["--baseline", repository.baseline, "--update-baseline"]
        layoutfuzz("gate", *flags, cwd=repository.root, status=0)
        now = json.loads(repository.baseline.read_text())
        assert now["coverage"]["aten::neg"] == whole["coverage"]["aten::neg"]
        assert whole["findings"][0] in now["findings"]


def test_an_entry_survives_an_upgrade_that_renames_it(repository):
    repository.commit(DROPS_THE_OFFSET)
    repository.gate("--update-baseline", "--out", "first", status=0)

    def age(baseline):
        (entry,) = baseline["findings"]
        entry["trigger"] = entry["reproducer"]["trigger"] = "self: gapped"
        entry["reproducer"]["environment"]["layoutfuzz"] = "0.0.1"

    repository.edit_baseline(age)
    assert not lines(repository.gate("--update-baseline", status=0), "NEW")
    assert [entry["trigger"] for entry in repository.entries] == ["self: offset"]

    # The corpus finds what the one packed case cannot.
    repository.baseline.unlink()
    output = repository.gate("--corpus", "first", "--cases", 1, status=1)
    assert "Corpus cases replayed: 1" in output
    assert len(lines(output, "NEW")) == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"findings": [', "baseline.json"),
        ('{"format_version": 99}', "upgrade layoutfuzz"),
        ('{"finding": []}', "finding"),
        ('{"findings": [{"op": "aten::neg"}]}', "reproducer"),
        ('{"coverage": {"aten::neg": {"bent": []}}}', "unknown layout class 'bent'"),
    ],
)
def test_a_bad_baseline_is_refused_and_kept(repository, text, complaint):
    repository.baseline.write_text(text)
    assert complaint in repository.gate("--update-baseline", status=2)
    assert repository.baseline.read_text() == text
