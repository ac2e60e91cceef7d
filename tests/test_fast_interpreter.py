"""The worker's speed-up of Triton's interpreter changes no result, error or access."""

import json
import os
import subprocess
import sys

from conftest import KERNELS, PACKAGE_PATH


def test_random_operations_agree_with_the_plain_interpreter():
    command = [sys.executable, KERNELS / "interpreter_twins.py", "700"]
    variables = os.environ | PACKAGE_PATH | {"TRITON_INTERPRET": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["differing"] == 0, done.stderr
    assert seen["never_returned"] == []
    assert min(seen["raised"], seen["traces"]) > 500


def test_a_campaign_finds_the_same_without_it(run, monkeypatch):
    def search():
        target = f"py:{KERNELS / 'planted_triton.py'}:unmasked_store"
        flags = ["--dtypes", "float32", "--cases", 16, "--shrink-budget", 40]
        campaign = run(target, "neg", *flags, status=1)
        assert campaign.notes("check_off") == []
        sites = [finding["site"] for finding in campaign.findings]
        return campaign.summary["outcomes"], campaign.summary["findings"], sites

    fast = search()
    monkeypatch.setenv("LAYOUTFUZZ_PLAIN_INTERPRETER", "1")
    assert search() == fast
