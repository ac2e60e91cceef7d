"""Faults that come and go, or that need an earlier call, are one finding each."""

import json

import pytest
from conftest import layoutfuzz

RACY = """
    import random

    def kernel(x):
        if {is_shifted}:
            x = x.as_strided(x.shape, x.stride(), 0)
        return -x + (random.SystemRandom().random() < 0.03)
"""
STALE_CACHES = {
    "by_shape": "x.shape, x.dtype",
    "by_size": "x.numel(), x.dtype",
    "by_dtype": "x.dtype",
}


def test_a_flaky_fault_keeps_its_identity_and_hides_no_steady_one(kernel_file, tmp_path):
    def gate(*flags, status, is_shifted=False):
        target = ["--target", kernel_file(RACY.format(is_shifted=is_shifted)), "--op", "neg"]
        search = ["--cases", 400, "--dtypes", "fp32", "--max-elements", 64]
        flags = [*target, *search, "--baseline", "baseline.json", *flags]
        return layoutfuzz("gate", *flags, cwd=tmp_path, status=status).stdout

    gate("--update-baseline", status=0)
    (entry,) = json.loads((tmp_path / "baseline.json").read_text())["findings"]
    assert (entry["kind"], entry["trigger"]) == ("wrong_value", "any input")
    for seed in (1, 2):
        assert "0 new, 1 known" in gate("--seed", seed, status=0)
    output = gate(status=1, is_shifted=True)
    (new,) = (line for line in output.splitlines() if line.startswith("NEW"))
    assert "self: offset" in new


@pytest.mark.parametrize("cache", STALE_CACHES)
def test_a_stale_cache_is_one_finding(run, kernel_file, cache):
    target = kernel_file(f"""
        results = {{}}

        def kernel(x):
            key = {STALE_CACHES[cache]}
            if key not in results:
                results[key] = -x
            return results[key].clone()
    """)
    campaign = run(target, "neg", "--cases", 200, "--max-elements", 64, status=1)
    (finding,) = campaign.findings
    assert "call: after_earlier_call" in finding["trigger"]
    layoutfuzz("replay", campaign.out, status=1)
