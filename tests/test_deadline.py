"""--deadline and --shrink-time. tools/benchmarks/deadline.py measures how closely they are kept."""

from conftest import Campaign, layoutfuzz

# Once it has failed, every call waits until the file `stall` is gone.
STALLS_AFTER_A_FAILURE = """
    import os, time

    has_failed = False

    def kernel(x):
        global has_failed
        while has_failed and os.path.exists("stall"):
            time.sleep(0.1)
        has_failed = has_failed or not x.is_contiguous()
        return -x if x.is_contiguous() else x + 1
"""
SLOW_WHEN_WRONG = """
    import time

    def kernel(x):
        if x.is_contiguous():
            return -x
        time.sleep(0.5)
        return x + 1
"""


def test_what_is_being_shrunk_is_saved_as_it_stands_and_resumed(kernel_file, tmp_path):
    (tmp_path / "stall").touch()
    campaign = Campaign(tmp_path / "out")
    command = ["run", "--target", kernel_file(STALLS_AFTER_A_FAILURE), "--op", "neg", "--cases", 16]
    command += ["--timeout", "1h", "--out", campaign.out, "--resume"]
    done = layoutfuzz(*command, "--deadline", "20s", cwd=tmp_path, status=1)
    assert "saved as it stood" in done.stdout
    assert not campaign.summary["finished"]
    assert campaign.findings[0]["shrinking"]["cut_short"]

    (tmp_path / "stall").unlink()
    layoutfuzz("replay", campaign.out, cwd=tmp_path, status=1)
    layoutfuzz(*command, cwd=tmp_path, status=1)
    assert campaign.identities == {("wrong_value", "self: non_contiguous")}
    assert (campaign.summary["cases"], campaign.findings[0]["size"]) == (16, 2)
    assert list((campaign.out / "findings").iterdir()) == campaign.files


def test_fixed_cases_that_the_deadline_cuts_off_are_no_pass(tmp_path):
    flags = ["--target", "aten", "--op", "neg", "--cases", 10**9, "--deadline", "15s"]
    done = layoutfuzz("gate", *flags, "--baseline", "baseline.json", cwd=tmp_path, status=3)
    assert "the deadline passed" in done.stderr


def test_a_deadline_alone_is_the_time_to_search(run):
    assert run("aten", "neg", "--deadline", "20s", status=0).summary["finished"]


def test_the_deadline_holds_while_the_target_loads(kernel_file, tmp_path):
    flags = ["--target", kernel_file("import time\ntime.sleep(3600)"), "--op", "neg"]
    done = layoutfuzz("run", *flags, "--deadline", "5s", cwd=tmp_path, status=3)
    assert "the deadline passed" in done.stderr


def test_triage_ends_without_a_deadline_too(run, kernel_file):
    flags = ["--cases", 2, "--shrink-time", "1s"]
    (finding,) = run(kernel_file(SLOW_WHEN_WRONG), "neg", *flags, status=1).findings
    assert finding["shrinking"]["cut_short"] and not finding["shrinking"]["complete"]
