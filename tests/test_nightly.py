"""Long campaigns: kills, signals, full disks, leaks, shards."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import KERNELS, PROGRAM, Campaign, layoutfuzz

UNRULY = f"py:{KERNELS / 'unruly.py'}"
BUGGY = ["run", "--target", f"{UNRULY}:three_bugs", "--op", "aten::neg", "--max-elements", "64"]
FIXED = [*BUGGY, "--cases", "600", "--seed", "2"]  # These cases meet all three bugs.
NATIVE = ["run", "--target", "aten", "--op", "aten::neg"]


def start(*arguments, **options):
    command = [str(PROGRAM), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def essence(campaign):
    summary = campaign.summary
    coverage = {op: record["coverage"] for op, record in summary["operators"].items()}
    return campaign.identities, summary["cases"], summary["elements"], coverage


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    campaign = Campaign(tmp_path_factory.mktemp("unbroken"))  # An empty folder is fine.
    layoutfuzz(*FIXED, "--out", campaign.out, status=1)
    assert {kind for kind, _ in campaign.identities} == {"crash", "error", "wrong_value"}
    return campaign


def test_kills_lose_nothing(unbroken, tmp_path):
    moments = random.Random(0)
    longest = unbroken.summary["search_seconds"] / 8
    for _ in range(4):
        process = start(*FIXED, "--out", tmp_path, "--resume", stderr=subprocess.PIPE, text=True)
        assert any(line.startswith("Fuzzing") for line in process.stderr)
        time.sleep(moments.uniform(0, moments.choice([longest, 1.5])))
        process.kill()
        process.communicate()
    layoutfuzz(*FIXED, "--out", tmp_path, "--resume", "--jobs", 2, status=1)
    assert essence(Campaign(tmp_path)) == essence(unbroken)
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("has_checkpoints", [True, False])
def test_resuming_after_a_special_case_repeats_nothing(kernel_file, tmp_path, has_checkpoints):
    target = kernel_file("""
        import pathlib

        def kernel(x):
            # As if the search had met the fault in a narrow form first.
            is_narrow = not any(pathlib.Path(__file__).parent.glob("out/findings/*.json"))
            return -x + (not x.is_contiguous() and not (is_narrow and 0 not in x.stride()))
    """)
    campaign = Campaign(tmp_path / "out")
    command = ["run", "--target", target, "--op", "neg", "--cases", 200, "--out", campaign.out]
    layoutfuzz(*command, status=1)
    assert campaign.notes("special_case")
    before = campaign.summary
    if not has_checkpoints:  # As version 0.1.0 left such a campaign.
        del before["operators"]["aten::neg"]["checkpoint"]
        (campaign.out / "summary.json").write_text(json.dumps(before))
    layoutfuzz(*command, "--resume", status=1)
    for key in "cases", "outcomes", "findings", "notes":
        assert campaign.summary[key] == before[key]


@pytest.mark.parametrize("victim", ["os.getppid()", "os.getpid()"])
def test_a_killed_process_is_replaced_and_its_case_runs_again(run, kernel_file, victim):
    target = kernel_file(f"""
        import itertools, os, pathlib, time

        killed, calls = pathlib.Path(__file__).with_name("killed"), itertools.count()

        def kernel(x):
            if next(calls) == 20 and not killed.exists():
                killed.touch()
                os.kill({victim}, 9)
                time.sleep(60)
            return -x
    """)
    broken = run(target, "neg", "--cases", 64, "--timeout", "2m", status=0)
    assert essence(broken) == essence(run(target, "neg", "--cases", 64, status=0))
    assert not broken.notes("could_not_test")


def test_jobs_change_nothing(unbroken, tmp_path):
    layoutfuzz(*FIXED, "--out", tmp_path, "--jobs", 3, "--devices", "cpu,cpu", status=1)
    assert essence(Campaign(tmp_path)) == essence(unbroken)
    cases = [[finding["case"] for finding in c.findings] for c in (Campaign(tmp_path), unbroken)]
    assert cases[0] == cases[1]


def test_four_shards_equal_one_run(unbroken, tmp_path):
    parts = [tmp_path / f"part{index}" for index in range(1, 5)]
    for index, part in enumerate(parts, 1):
        layoutfuzz(*FIXED, "--shard", f"{index}/4", "--out", part)
    layoutfuzz("merge", *parts, parts[0], "--out", tmp_path / "all", status=1)
    assert essence(Campaign(tmp_path / "all")) == essence(unbroken)
    assert Campaign(tmp_path / "all").summary["finished"]

    done = layoutfuzz("merge", parts[0], *parts[2:], "--out", tmp_path / "most", status=1)
    assert "shard 2/4 is missing" in done.stdout
    assert not Campaign(tmp_path / "most").summary["finished"]
    assert "already holds" in layoutfuzz("merge", *parts, "--out", parts[0], status=2).stderr


def test_a_clean_merge_with_a_gap_is_no_pass(unbroken, tmp_path):
    layoutfuzz(*NATIVE, "--cases", 8, "--shard", "1/3", "--out", tmp_path / "part", status=0)
    done = layoutfuzz("merge", tmp_path / "part", "--out", tmp_path / "all", status=3)
    assert "shard 2/3 is missing" in done.stderr
    done = layoutfuzz("merge", tmp_path / "part", unbroken.out, "--out", tmp_path / "x", status=2)
    assert "the first part tested aten" in done.stderr


def test_a_saved_campaign_is_never_mixed_with_another(unbroken):
    before = (unbroken.out / "summary.json").read_bytes()
    assert "--resume" in layoutfuzz(*FIXED, "--out", unbroken.out, status=2).stderr
    done = layoutfuzz(*BUGGY, "--cases", 600, "--out", unbroken.out, "--resume", status=2)
    assert "seed (2 and 0)" in done.stderr
    assert (unbroken.out / "summary.json").read_bytes() == before


def test_shrink_adds_to_a_campaign_of_the_same_target(unbroken, tmp_path):
    first, second = (file for file in unbroken.files if "crash" not in file.name)
    for file in first, second, first:
        done = layoutfuzz("shrink", file, "--out", tmp_path, status=1)
    assert "Replaced the same finding" in done.stderr
    assert [file.name for file in Campaign(tmp_path).files] == [first.name, second.name]
    done = layoutfuzz("shrink", first, "--target", "aten", "--out", tmp_path, status=2)
    assert "not of aten on cpu" in done.stderr


def test_a_running_campaign_owns_its_folder_and_saves_on_sigterm(tmp_path):
    first = Campaign(tmp_path / "layoutfuzz-out")
    process = start(*NATIVE, "--time", "1h", cwd=tmp_path)
    try:
        wait_until(lambda: (first.out / "summary.json").exists() and first.summary["cases"] > 0)
        done = layoutfuzz(*NATIVE, "--out", first.out, "--resume", status=2)
        assert "another layoutfuzz is writing" in done.stderr
        layoutfuzz(*NATIVE, "--cases", 8, cwd=tmp_path, status=0)
        assert Campaign(tmp_path / "layoutfuzz-out-2").summary["finished"]
    finally:
        process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    stopped = first.summary
    assert not stopped["finished"]
    longer = f"{stopped['search_seconds'] + 0.2:.3f}s"
    layoutfuzz(*NATIVE, "--time", longer, "--out", first.out, "--resume", status=0)
    assert first.summary["finished"]
    assert first.summary["cases"] > stopped["cases"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_signal_to_the_whole_group_is_no_crash(tmp_path, stop):
    """A terminal sends these to every process in the foreground."""
    campaign = Campaign(tmp_path)
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    process = start(*NATIVE, "--time", "1h", "--out", tmp_path, start_new_session=True)
    signal.signal(signal.SIGHUP, inherited)
    try:
        wait_until(lambda: (tmp_path / "summary.json").exists() and campaign.summary["cases"] > 0)
    finally:
        os.killpg(process.pid, stop)
    assert process.wait() == 128 + stop
    assert (campaign.summary["finished"], campaign.findings) == (False, [])


def test_a_hangup_under_nohup_is_ignored(tmp_path):
    def wait_for_a_save():
        before = Campaign(tmp_path).summary
        wait_until(lambda: process.poll() is not None or Campaign(tmp_path).summary != before)

    inherited = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    process = start(*NATIVE, "--time", "1h", "--out", tmp_path)
    signal.signal(signal.SIGHUP, inherited)
    try:
        wait_until((tmp_path / "summary.json").exists)
        process.send_signal(signal.SIGHUP)
        wait_for_a_save()
        wait_for_a_save()  # One that stops saves only once more.
    finally:
        process.terminate()
    assert process.wait() == 128 + signal.SIGTERM


def test_a_failed_write_is_told_and_can_be_resumed(unbroken, tmp_path):
    process = start(*FIXED, "--out", tmp_path, stderr=subprocess.PIPE, text=True)
    wait_until((tmp_path / "summary.json").exists)
    # A limit on file size stands in for a full disk: both fail the same write.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    errors = process.communicate()[1]
    assert process.returncode in (2, 3)
    assert "File too large" in errors
    assert not json.loads((tmp_path / "summary.json").read_text())["finished"]
    layoutfuzz(*FIXED, "--out", tmp_path, "--resume", status=1)
    assert essence(Campaign(tmp_path)) == essence(unbroken)


@pytest.mark.parametrize("where", ["kernel", "import"])
def test_no_worker_outlives_a_killed_supervisor(tmp_path, where):
    pids = tmp_path / "pids"
    (tmp_path / "stuck.py").write_text(
        f"import os, time\nopen({str(pids)!r}, 'w').write(str(os.getpid()))\ntime.sleep(1000)\n"
    )
    flags = ["--op", "aten::neg", "--timeout", "1h", "--out", tmp_path / "out"]
    flags += ["--import", "stuck"] if where == "import" else []
    variables = {**os.environ, "PID_FILE": str(pids), "PYTHONPATH": str(tmp_path)}
    process = start("run", "--target", f"{UNRULY}:hangs", *flags, env=variables)
    try:
        wait_until(lambda: pids.exists() and pids.read_text())
    finally:
        process.kill()
        process.wait()
    wait_until(lambda: not any(map(is_alive, pids.read_text().split())))


def test_a_leak_costs_workers_and_no_case(run):
    flags = ["--cases", 80, "--max-elements", 64, "--memory-limit", "300M"]
    summary = run(f"{UNRULY}:leaks", "aten::neg", *flags, status=0).summary
    assert sum(summary["outcomes"].values()) == 80
    assert "leak" in {note["kind"] for note in summary["notes"]}


def test_a_call_that_devours_memory_is_a_crash(run):
    flags = ["--fail-fast", "--shrink-budget", 0, "--max-elements", 8, "--memory-limit", "100M"]
    (finding,) = run(f"{UNRULY}:devours", "aten::neg", *flags, status=1).findings
    assert finding["kind"] == "crash"
    assert "memory limit of 100 MiB" in json.dumps(finding["verdict"])


@pytest.fixture
def slow_build(tmp_path, monkeypatch):
    """A compiler that takes as many seconds as it is told, and modules that import slowly."""
    (tmp_path / "ptxas").symlink_to(shutil.which("sleep"))
    for number in range(30):
        (tmp_path / f"slow{number}.py").write_text("import time\ntime.sleep(0.1)\n")
    monkeypatch.setenv("COMPILER", str(tmp_path / "ptxas"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")


def test_building_on_first_use_is_no_hang(run, slow_build):
    flags = ["--cases", 8, "--timeout", "2s"]
    assert run(f"{UNRULY}:builds_on_first_use", "neg", *flags, status=0).summary["outcomes"] == {
        "passed": 8
    }


def test_a_compiler_cannot_outlast_the_time_limit(run, slow_build):
    summary = run(f"{UNRULY}:builds_for_ever", "neg", "--time", "3s", status=0).summary
    assert summary["cases"] == 8
    assert [note["kind"] for note in summary["notes"]] == ["slow"]


def test_a_slow_call_is_neither_a_failure_nor_a_pass(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STALL_FILE", str(tmp_path / "stalled"))
    flags = ["--cases", 8, "--timeout", "2s", "--shrink-budget", 0]
    summary = run(f"{UNRULY}:stalls_once", "neg", *flags, status=0).summary
    assert [note["kind"] for note in summary["notes"]] == ["slow"]
    assert summary["outcomes"] == {"passed": 7, "not_exercised": 1}
    assert "failed" not in json.dumps(summary["operators"]["aten::neg"]["coverage"])


def test_a_worker_that_a_kernel_corrupts_is_replaced(run):
    summary = run(f"{UNRULY}:corrupts_its_worker", "aten::neg", "--cases", 64, status=0).summary
    assert (summary["cases"], summary["finished"]) == (64, True)
    assert any("broke down" in note["reason"] for note in summary["notes"])


def test_the_reference_is_not_blamed_for_what_earlier_calls_corrupted(run, tmp_path):
    spec = {"ops": "neg", "args": {"self": "shape()"}, "reference": f"{UNRULY}:fragile_reference"}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    flags = ["--spec", tmp_path / "spec.json", "--cases", 64, "--dtypes", "fp32"]
    summary = run(f"{UNRULY}:corrupts_the_reference", "neg", *flags, status=0).summary
    assert (summary["cases"], summary["finished"]) == (64, True)
    assert "invalid" not in summary["outcomes"]


def test_one_operators_trouble_does_not_stop_the_others(tmp_path):
    specs = [{"ops": name, "args": {"x": "shape()"}} for name in ("broken", "sound")]
    specs[0]["reference"] = "py:no_such_module:neg"
    (tmp_path / "specs.json").write_text(json.dumps(specs))
    flags = ["--spec", tmp_path / "specs.json", "--cases", 16, "--out", tmp_path]
    done = layoutfuzz("run", "--target", "py:torch:neg", *flags, status=3)
    assert "no_such_module" in done.stderr
    summary = Campaign(tmp_path).summary
    assert (summary["cases"], summary["finished"]) == (16, False)
    assert "could_not_test" in {note["kind"] for note in summary["notes"]}


@pytest.mark.gpu
def test_jobs_run_on_named_gpus(run):
    flags = ["--device", "cuda", "--devices", "cuda:0", "--jobs", 2, "--cases", 64]
    summary = run("aten", "aten::neg", *flags, status=0).summary
    assert summary["outcomes"]["passed"] > 0
    assert summary["environment"]["gpu"]["count"] >= 1


def test_a_campaign_goes_on_without_the_operators_that_have_gained_a_spec(tmp_path):
    campaign, spec = Campaign(tmp_path / "out"), tmp_path / "spec.json"
    command = ["run", "--target", "aten", "--cases", 1, "--dtypes", "complex128", "--resume"]
    command += ["--out", campaign.out]

    def resume_with_specs_for(*names):
        specs = [{"ops": op, "dtypes": "complex128", "args": {"self": "[M, N]"}} for op in names]
        spec.write_text(json.dumps(specs))
        return layoutfuzz(*command, "--spec", spec).stderr

    layoutfuzz(*command)
    operators = set(campaign.summary["operators"])
    said = resume_with_specs_for("_foobar")
    assert "which it leaves out" in said and "Resuming" in said
    assert set(campaign.summary["operators"]) == operators
    assert "differ in operators" in resume_with_specs_for("_foobar", "neg")


def test_a_campaign_does_not_leave_out_a_new_operator_of_the_users(kernel_file, tmp_path):
    target, spec = kernel_file("def kernel(x): return -x"), tmp_path / "spec.json"
    command = ["run", "--spec", spec, "--cases", 16, "--out", tmp_path / "out", "--resume"]
    specs = [{"ops": op, "callable": target, "args": {"x": "[M, N]"}} for op in ("one", "two")]
    spec.write_text(json.dumps(specs[:1]))
    layoutfuzz(*command, status=0)
    spec.write_text(json.dumps(specs))
    assert "differ in operators" in layoutfuzz(*command, status=2).stderr
