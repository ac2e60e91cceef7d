"""The main job on the zoo's kernels. tools/benchmarks/zoo.py scores all of them, at length."""

import json
import subprocess
import sys

from conftest import PROGRAM, ROOT, layoutfuzz

ZOO = ROOT / "corpus" / "zoo"
FAULTY_ARGMIN = f"py:{ZOO / 'faulty.py'}:argmin_unmasked_tail"


def score(*flags):
    script = ROOT / "tools" / "benchmarks" / "zoo.py"
    command = [sys.executable, script, "--program", PROGRAM, "--seeds", "1", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_wrong_addresses_are_found_named_and_shrunk():
    names = "topk_ignores weight_norm chebyshev softmax_backward add_ignores add_zero bmm avg_pool"
    score("--cases", "600", "--only", *names.split(), "argmax", "abs_stale")


def test_a_crash_and_a_hang_are_found_on_their_exact_cases():
    score("--cases", "600", "--only", "cat_empty")
    score("--cases", "48", "--only", "amax_zero", "--timeout=2s")


def test_correct_kernels_raise_no_alarm():
    score("--cases", "1500", "--only", "sound.py", "--max-elements=4096")


def test_a_finding_replays_until_the_kernel_is_fixed_and_has_one_id_on_every_seed(run):
    first, second = (
        run(FAULTY_ARGMIN, "aten::argmin", "--cases=500", f"--seed={seed}", status=1)
        for seed in (1, 2)
    )
    assert [file.name for file in first.files] == [file.name for file in second.files]
    assert first.findings[0]["size"] <= 6
    layoutfuzz("replay", first.files[0], status=1)
    fixed = f"py:{ZOO / 'sound.py'}:argmin_masked_tail"
    layoutfuzz("replay", first.files[0], "--target", fixed, status=0)


def test_a_case_copied_from_a_bug_report_shrinks(tmp_path):
    tensor = {"dtype": "float32", "sizes": [32, 20]}
    case = {"op": "argmin", "target": FAULTY_ARGMIN, "case": {"args": {"self": tensor, "dim": 1}}}
    (tmp_path / "report.json").write_text(json.dumps(case))
    layoutfuzz("shrink", tmp_path / "report.json", "--out", tmp_path / "out", status=1)
    (file,) = (tmp_path / "out" / "findings").iterdir()
    finding = json.loads(file.read_text())
    assert (finding["kind"], finding["size"]) == ("index_out_of_range", 3)
