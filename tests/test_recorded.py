"""Fuzzing toylib from a recording of its own tests, with no spec."""

import json
import os
import shutil
import sys

import pytest
from conftest import ROOT, Campaign, confirm, layoutfuzz

FOLDER = ROOT / "tests" / "recorded"
FAULTS = {
    ("Gate", "stray_read", "self_weight: non_contiguous"),
    ("Gate.backward", "stray_read", "self_weight: non_contiguous"),
    ("Square.backward", "stray_read", "grad_output: non_contiguous"),
    ("dequantise", "stray_read", "weight_scales: non_contiguous"),
    ("double_in_blocks", "unwritten_output", "x dim 1: longer_than_16, x dim 1: not_power_of_two"),
    ("scale_rows", "stray_read", "x: non_contiguous_last_dim"),
    ("store_rows", "wrong_value", "cache: non_contiguous"),
    ("sum_with_next", "stray_read", "any input"),
}


def faults_of(campaign):
    return {(f["op"].partition("::")[2], f["kind"], f["trigger"]) for f in campaign.findings}


def record_toylib(folder):
    suite = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", FOLDER / "suite.py"]
    variables = {
        "LAYOUTFUZZ_PYTHON": sys.executable,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = ["--package", "toylib", "--out", folder, "--", sys.executable, *suite]
    return layoutfuzz("record", *command, env=os.environ | variables, status=0)


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toylib") / "calls"
    done = record_toylib(folder)
    assert " passed" in done.stdout and "failed" not in done.stdout
    for reason in (
        "no import can reach: toylib::apply_to",
        "a reference or a test's helper: toylib::scale_rows_ref",
        "runs inside one that was recorded: toylib::launch_scale",
    ):
        assert reason in done.stdout, done.stdout
    return folder


@pytest.fixture(scope="module")
def campaign(calls):
    out = calls.parent / "out"
    layoutfuzz("run", "--target", f"recorded:{calls}", "--cases", 128, "--out", out, status=1)
    return Campaign(out)


def test_every_fault_is_found_and_shrunk_and_nothing_else(campaign):
    assert faults_of(campaign) == FAULTS
    assert all(finding["size"] <= 24 for finding in campaign.findings)
    for name, record in campaign.summary["operators"].items():
        is_tested = bool({"passed", "failed"} & record["outcomes"].keys())
        assert is_tested == (name != "toylib::allocate_output"), name
    assert "declined" not in campaign.summary["operators"]["toylib::masked_sum"]["outcomes"]
    assert {note["op"] for note in campaign.notes("unrecorded_shape")} <= {
        "toylib::allocate_output",
        "toylib::double_in_blocks",
        "toylib::sum_with_next",
        "toylib::dequantise",
        "toylib::unpack_pairs",
        "toylib::scale_heads",
    }


def test_a_call_whose_result_is_all_zero_comes_last(calls):
    entries = json.loads((calls / "recording.json").read_text())["entry_points"]
    (entry,) = (each for each in entries if each["op"] == "toylib::masked_sum")
    assert entry["calls"][0]["args"]["x"]["sizes"] == [8, 32]


def test_findings_need_no_recording(campaign, calls):
    hidden = calls.rename(calls.with_name("hidden"))
    try:
        assert "8 of 8 still failing" in layoutfuzz("replay", campaign.out, status=1).stdout
        confirm(campaign.out)
    finally:
        hidden.rename(calls)


def test_the_table_gives_each_argument_its_guard(campaign):
    lines = layoutfuzz("report", campaign.out, "--format", "markdown", status=0).stdout.splitlines()
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
    table = {(row[0].partition("::")[2], row[1]): row[2:] for row in rows if len(row) == 7}
    wrong, guard, contract, _, right = table["scale_rows", "x"]
    assert (wrong, guard) == ("non_contiguous_last_dim", "assert x.stride(-1) == 1")
    assert contract == '"last dim contiguous"' and "padded" in right and "stepped" not in right
    assert table["Square.backward", "grad_output"][1] == "grad_output = grad_output.contiguous()"
    wrong, _, _, refused, right = table["checked_copy", "x"]
    assert not wrong and "stepped" in refused and "offset" in right
    assert "SILENTLY WRONG  non_contiguous_last_dim" in layoutfuzz("report", campaign.out).stdout


def test_written_out_specs_gate_without_the_recording(calls, tmp_path):
    text = layoutfuzz("specs", "--target", f"recorded:{calls}", status=0).stdout
    specs = {spec["ops"].partition("::")[2]: spec for spec in json.loads(text)}
    assert len(text) < 1500 * len(specs)
    assert specs["segment_sum"]["args"]["cu_seqlens"]["values"].startswith("offsets(")
    assert specs["store_rows"]["args"]["slots"]["padding"] == -1
    assert specs["read_cells"]["args"]["cells"]["columns_below"].startswith("[1, min(16, ")
    del specs["allocate_output"]
    text = json.dumps(list(specs.values()))
    file = tmp_path / "toylib.json"
    file.write_text(text)
    gate = ["gate", "--spec", file, "--env", f"PYTHONPATH={FOLDER}", "--cases", 128]
    gate += ["--baseline", tmp_path / "baseline.json"]
    layoutfuzz(*gate, "--out", tmp_path / "all", status=1)
    found = {op for op, _, _ in faults_of(Campaign(tmp_path / "all"))}
    assert found == {op for op, _, _ in FAULTS}
    # The table's contract silences its finding.
    specs["scale_rows"]["args"]["x"]["layout"] = "last dim contiguous"
    file.write_text(json.dumps(specs["scale_rows"]))
    layoutfuzz(*gate, "--out", tmp_path / "edited", status=0)


def test_a_named_reference_finds_what_every_layout_gets_wrong(calls, tmp_path):
    references = tmp_path / "references.py"
    references.write_text("def same(x):\n    return x.clone()\ndef more(x):\n    return x + 1\n")
    run = ["run", "--target", f"recorded:{calls}", "--op", "toylib::checked_copy", "--cases", 32]
    for name, status in ("same", 0), ("more", 1):
        reference = f"toylib::checked_copy=py:{references}:{name}"
        layoutfuzz(*run, "--reference", reference, "--out", tmp_path / name, status=status)
    assert Campaign(tmp_path / "more").identities == {("wrong_value", "any input")}


def test_shards_find_what_one_run_does(calls, campaign, tmp_path):
    run = ["run", "--target", f"recorded:{calls}", "--cases", 128]
    for shard in 1, 2:
        layoutfuzz(*run, "--shard", f"{shard}/2", "--out", tmp_path / str(shard))
    layoutfuzz("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all", status=1)
    merged = Campaign(tmp_path / "all")
    assert faults_of(merged) == FAULTS
    # Studying a failure must not change which cases come after it.
    assert merged.summary["outcomes"] == campaign.summary["outcomes"]


def test_a_damaged_recording_is_refused_with_its_cause(calls, tmp_path):
    copy = shutil.copytree(calls, tmp_path / "copy")
    file = next((copy / "values").iterdir())
    file.write_bytes(file.read_bytes()[:-1])
    done = layoutfuzz("run", "--target", f"recorded:{copy}", status=2)
    assert f"{file.name} does not hold its tensor's values" in done.stderr
    done = layoutfuzz("run", "--target", f"recorded:{tmp_path}", status=2)
    assert "holds no recording" in done.stderr


GUESSES = {
    # Too narrow for its fields at every size, which shows only after some values.
    "lucky_neighbours": """
        x = x.contiguous()
        return x + (raw(x, len(x) + 1)[-1] if x[-1] > 3 else 0)
    """,
    "rare_race": """
        return x + (random.SystemRandom().random() < 0.01)
    """,
}


@pytest.mark.parametrize("name", GUESSES)
def test_chance_makes_no_finding_of_a_guess(name, tmp_path):
    header = "import random\nfrom toylib._memory import raw\ndef kernel(x):"
    (tmp_path / "guess.py").write_text(header + GUESSES[name])
    spec = {"ops": name, "callable": "py:guess.py:kernel", "dtypes": "fp32", "guessed": True}
    spec |= {"arithmetic": "measured", "args": {"x": {"shape": "[size(1, 64)]", "finite": True}}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    flags = ["--env", f"PYTHONPATH={FOLDER}", "--cases", 2000, "--out", tmp_path / "out"]
    layoutfuzz("run", "--spec", tmp_path / "spec.json", *flags, status=0)
    kind = "unrecorded_shape" if name == "lucky_neighbours" else "reference_inconsistent"
    assert Campaign(tmp_path / "out").notes(kind)
