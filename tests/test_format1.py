"""What users stored with format version 1 still works. Commit e712420 wrote fixtures/format1."""

import json
import shutil
import subprocess
from importlib.metadata import version

import pytest
from conftest import BUILD, ROOT, Campaign, confirm, layoutfuzz, needs_libfuzzer

OFFSET = "neg-stray_read-11c4c685"
# As e712420 names the faults that config.json leads to.
ALL_IDS = [
    "demo__aborts-crash-c187ed4c",
    "demo__overruns-stray_write-9f725d49",
    "demo__views-error-6d822697",
    OFFSET,
]
CONFIG = ["--config", "config.json"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def library(tmp_path):
    """The stored header comes first; the build adds only DLPack's."""
    flags = ["-O2", "-shared", "-fPIC", "-Iinclude", f"-I{BUILD}/include"]
    subprocess.run(["cc", *flags, "kernel.c", "-o", "kernel.so"], check=True)
    return f"lib:{tmp_path}/kernel.so"


def ids_of(campaign):
    return [finding["id"] for finding in campaign.summary["findings"]]


def test_a_campaign_resumes_by_its_config_and_spec_to_the_same_end(tmp_path):
    campaign = Campaign(tmp_path / "campaign")
    # A campaign resumes only on the packages that it began with.
    summary = campaign.summary
    summary["plan"] |= {name: version(name) for name in ("triton", "flag_gems")}
    summary["plan"]["torch"] = json.loads(layoutfuzz("env").stdout)["packages"]["torch"]["version"]
    (campaign.out / "summary.json").write_text(json.dumps(summary))

    done = layoutfuzz("run", *CONFIG, "--out", "campaign", "--resume", status=1)

    assert "Resuming campaign after 3 cases; findings so far: 1" in done.stderr
    assert ids_of(campaign) == ALL_IDS
    counts = {outcome: count for outcome, count in campaign.summary["outcomes"].items() if count}
    assert counts == {"passed": 640, "failed": 151, "declined": 104, "not_exercised": 65}


def test_a_campaign_is_reported_merged_replayed_and_exported(tmp_path):
    for page in ("text", "html", "markdown", "junit", "sarif"):
        assert OFFSET in layoutfuzz("report", "campaign", "--format", page).stdout
    layoutfuzz("merge", "campaign", "--out", "merged", status=1)
    assert ids_of(Campaign(tmp_path / "merged")) == [OFFSET]
    assert "1 of 1 still failing" in layoutfuzz("replay", "campaign", status=1).stdout
    script = layoutfuzz("export", f"campaign/findings/{OFFSET}.json", "--as", "python", status=0)
    (tmp_path / "script.py").write_text(script.stdout)
    done = subprocess.run([BUILD / "python3", "script.py"], capture_output=True, text=True)
    assert "AssertionError" in done.stderr


def test_bugs_of_pytorch_still_replay_and_so_do_their_scripts(tmp_path):
    if not version("torch").startswith("2.11."):
        pytest.skip("they were found in PyTorch 2.11")
    count = len(list((tmp_path / "reproducers/cpu").iterdir()))
    assert f"{count} of {count} still" in layoutfuzz("replay", "reproducers/cpu", status=1).stdout
    confirm(tmp_path / "reproducers/cpu")


@pytest.mark.parametrize("form", ["python", "pytest", "issue"])
def test_bugs_from_a_gpu_are_exported_without_one(tmp_path, form):
    files = sorted((tmp_path / "reproducers/cuda").iterdir())
    assert len(files) > 20
    for file in files:
        text = layoutfuzz("export", file, "--as", form, status=0).stdout
        script = text.partition("```python\n")[2].partition("```")[0] if form == "issue" else text
        assert "def check(" in script
        compile(script, file.name, "exec")


def test_a_baseline_accepts_its_findings_and_loses_no_coverage():
    done = layoutfuzz("gate", *CONFIG, "--baseline", "baseline.json", status=0)
    assert "Gate passed: 0 new, 4 known." in done.stdout


def test_a_c_kernel_runs_with_the_specs_that_it_carries(run, library):
    campaign = run(library, "demo::scale", "--cases", 200, status=1)
    assert ids_of(campaign) == ["demo__scale-stray_read-924faf12"]


@needs_libfuzzer
def test_a_corpus_still_draws_the_case_that_only_a_long_search_finds(run, library):
    flags = ["--engine", "libfuzzer", "--cases", 32, "--jobs", 1]
    run(library, "neg", *flags, status=0)
    campaign = run(library, "neg", *flags, "--corpus", "corpus", status=1)
    assert ids_of(campaign) == ["neg-unwritten_output-1a172a79"]
