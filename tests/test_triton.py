"""The memory oracles and autotune pinning, under Triton's interpreter and on a GPU."""

import json

import pytest
from conftest import DEVICES, KERNELS, confirm, layoutfuzz


@pytest.fixture
def fuzz(run):
    def start(name, device, *flags, status):
        target = f"py:{KERNELS / 'planted_triton.py'}:{name}"
        return run(target, "aten::neg", "--device", device, "--dtypes=fp32", *flags, status=status)

    return start


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "kind"), [("unmasked_store", "stray_write"), ("unwritten_tail", "unwritten_output")]
)
def test_memory_fault_is_found_and_marked(fuzz, device, name, kind):
    (finding,) = fuzz(name, device, "--fail-fast", status=1).findings
    assert finding["kind"] == kind
    remarks = finding["verdict"].get("remarks", [])
    assert any("interpreter" in remark for remark in remarks) == (device == "cpu")


@pytest.mark.parametrize("device", DEVICES)
def test_a_fault_of_one_autotune_configuration_is_named(fuzz, device):
    campaign = fuzz("grid_for_one_config", device, "--cases=800", "--fail-fast", status=1)
    (finding,) = campaign.findings
    assert finding["trigger"] == "dim 0: longer_than_32, call: autotune_config"
    assert any("BLOCK: 32" in remark for remark in finding["verdict"]["remarks"])
    layoutfuzz("replay", campaign.out, status=1)


@pytest.mark.gpu
def test_a_sound_kernel_passes_flush_against_guard_pages(fuzz):
    campaign = fuzz("sound", "cuda", "--cases=2000", "--guard", status=0)
    assert campaign.summary["outcomes"]["passed"] > 1500


@pytest.mark.gpu
def test_a_guard_page_and_the_sanitizer_show_a_masked_over_read(fuzz):
    campaign = fuzz("unmasked_load", "cuda", "--guard", "--fail-fast", status=1)
    assert campaign.findings[0]["kind"] == "crash"
    print(layoutfuzz("replay", "--sanitize", campaign.files[0], status=1).stdout)
    assert "Invalid __global__ read" in campaign.findings[0]["sanitizer"]["memcheck"]


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "identity"),
    [
        ("faults_on_zero_stride", ("crash", "self: zero_stride")),
        ("hangs_on_an_offset", ("timeout", "self: offset")),
    ],
)
def test_the_campaign_goes_on_after_the_device_is_lost(fuzz, name, identity):
    campaign = fuzz(name, "cuda", "--cases=16", "--timeout=2s", status=1)
    assert campaign.identities == {identity}
    assert campaign.summary["cases"] == 16


def test_sanitizing_needs_a_cuda_case(fuzz):
    campaign = fuzz("unmasked_store", "cpu", "--fail-fast", status=1)
    assert "try --device cuda" in layoutfuzz("replay", "--sanitize", campaign.out, status=2).stderr


def test_a_replay_that_cannot_run_the_kernel_is_no_pass(tmp_path):
    tensor = {"dtype": "bfloat16", "sizes": [3]}  # The interpreter miscomputes it.
    target = f"py:{KERNELS / 'planted_triton.py'}:sound"
    case = {"op": "neg", "target": target, "case": {"args": {"self": tensor}}}
    (tmp_path / "case.json").write_text(json.dumps(case))
    assert "could not run" in layoutfuzz("replay", tmp_path / "case.json", status=3).stdout


def test_an_atomic_addition_past_the_kernels_own_output_shows(run, kernel_file):
    target = kernel_file("""
        import triton, triton.language as tl

        @triton.jit
        def negate(x, out, n, BLOCK: tl.constexpr):
            i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.atomic_add(out + i, -tl.load(x + i, mask=i < n, other=1), mask=i <= n)

        def kernel(x):
            out = x.new_zeros(x.shape)
            negate[(triton.cdiv(x.numel(), 64),)](x.contiguous(), out, x.numel(), 64)
            return out
    """)
    campaign = run(target, "neg", "--dtypes", "float32", "--cases", 32, status=1)
    assert {kind for kind, _ in campaign.identities} == {"stray_write"}
    confirm(campaign.out)
