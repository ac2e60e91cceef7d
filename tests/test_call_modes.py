"""Streams, graphs, the tuner's trial runs and 32-bit offsets."""

import json

import pytest
from conftest import DEVICES, KERNELS, Campaign, confirm, layoutfuzz

ROWS = {"x": "[M, N]"}
FEW_ROWS = {"x": "[size(0, 64), size(0, 64)]"}
GATHER = {
    "x": "[size(1), size(1, 64)]",
    "rows": {"shape": "[size(1, 8)]", "dtype": "int32", "below": "x[0]"},
}


def miscalled(name):
    return f"py:{KERNELS / 'miscalled.py'}:{name}"


def triggers(campaign):
    return {trigger for _, trigger in campaign.identities}


@pytest.fixture
def run_rows(run, tmp_path):
    def start(name, args, *flags, status):
        reference = miscalled("gathered" if "rows" in args else "copied")
        spec = {"ops": "rows", "dtypes": "fp16", "reference": reference, "args": args}
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        flags = ["--spec", tmp_path / "spec.json", "--without", "large_dims", *flags]
        return run(miscalled(name), "custom::rows", *flags, status=status)

    return start


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("on_the_default_stream", "late_inputs"),
        ("never_waits", "late_inputs"),
        ("never_joins", "early_read"),
        ("clears_only_outside_a_graph", "cuda_graph"),
    ],
)
def test_a_fault_of_streams_is_found_by_its_mode(run, name, mode):
    flags = ["--device", "cuda", "--cases", 64, "--dtypes", "fp32"]
    campaign = run(miscalled(name), "aten::relu", *flags, status=1)
    assert f"call: {mode}" in triggers(campaign)
    assert all(trigger.startswith("call: ") for trigger in triggers(campaign))
    confirm(campaign.out)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["waits_for_the_host", "synchronises_the_device"])
def test_a_kernel_that_no_graph_can_capture_gets_a_note(run, name):
    target = f"py:{KERNELS / 'streams.py'}:{name}"
    campaign = run(target, "aten::relu", "--device", "cuda", "--cases", 400, status=0)
    assert any("no CUDA graph" in note["reason"] for note in campaign.notes("not_exercised"))


@pytest.mark.gpu
def test_a_kernel_that_moves_its_outputs_storage_is_no_fault_of_graphs(tmp_path):
    flags = ["--device", "cuda", "--cases", 400, "--out", tmp_path / "out"]
    layoutfuzz("run", "--target", "aten", "--op", "mse_loss.out,huber_loss.out", *flags)
    campaign = Campaign(tmp_path / "out")
    assert campaign.summary["outcomes"]["passed"] > 400
    assert not any("call: " in trigger for trigger in triggers(campaign))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("op", "faulty", "fixed"),
    [
        ("sum", "sum_without_reset", "sum_with_reset"),
        ("neg", "neg_without_restore", "neg_with_restore"),
    ],
)
def test_a_trial_run_must_be_undone(run, device, op, faulty, fixed):
    flags = ["--device", device, "--cases", 32]
    campaign = run(miscalled(faulty), f"aten::{op}", *flags, status=1)
    assert campaign.identities == {("wrong_value", "call: autotune_trials")}
    confirm(campaign.out)
    run(miscalled(fixed), f"aten::{op}", *flags, status=0)
    run(miscalled(faulty), f"aten::{op}", *flags, "--without", "autotune_trials", status=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "args"),
    [("packed_rows_32", ROWS), ("strided_rows_32", FEW_ROWS), ("gathered_rows_32", GATHER)],
)
def test_an_offset_that_wraps_is_confirmed(run_rows, device, name, args):
    campaign = run_rows(name, args, "--device", device, "--cases", 200, "--fail-fast", status=1)
    assert triggers(campaign) == {"call: past_int32"}
    layoutfuzz("replay", campaign.files[0], status=1)
    confirm(campaign.out)
    if device == "cpu":
        site = campaign.findings[0]["site"]
        line = (KERNELS / "miscalled.py").read_text().splitlines()[site["line"] - 1]
        assert site["function"] == "copy_row"
        assert "tl.load(x + row * stride" in line


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "args"),
    # No input of the last is large enough, and it packs what lies far apart.
    [("strided_rows_64", ROWS), ("gathered_rows_64", GATHER), ("packed_rows_32", FEW_ROWS)],
)
def test_offsets_that_cannot_wrap_pass(run_rows, device, name, args):
    run_rows(name, args, "--device", device, "--cases", 100, status=0)


@pytest.mark.gpu
def test_a_kernel_without_triton_is_run_past_2_31_elements(run_rows):
    flags = ["--device", "cuda", "--cases", 5000, "--fail-fast"]
    campaign = run_rows("counts_in_32_bits", ROWS, *flags, status=1)
    assert campaign.identities == {("wrong_value", "call: past_int32")}
    confirm(campaign.out)


@pytest.mark.parametrize("device", DEVICES)
def test_a_flat_kernel_is_a_note_unless_large_is_given(run, kernel_file, device):
    target = kernel_file("""
        import triton
        import triton.language as tl

        @triton.jit
        def negate(x, out, n, BLOCK: tl.constexpr):
            offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(out + offsets, -tl.load(x + offsets, offsets < n), offsets < n)

        def kernel(x):
            out = x.new_empty(x.shape)
            negate[(triton.cdiv(x.numel(), 256),)](x.contiguous(), out, x.numel(), 256)
            return out
    """)
    flags = ["--device", device, "--cases", 200, "--dtypes", "fp16", "--without", "large_dims"]
    campaign = run(target, "aten::neg", *flags, status=0)
    assert any("beyond int32" in note["reason"] for note in campaign.notes("unconfirmed"))
    campaign = run(target, "aten::neg", *flags, "--large", "--fail-fast", status=1)
    assert triggers(campaign) == {"call: past_int32"}


def test_an_unknown_check_is_refused():
    done = layoutfuzz("run", "--target", "aten", "--without", "cuda_graphs", status=2)
    assert "did you mean 'cuda_graph'" in done.stderr


def test_a_mode_that_the_device_lacks_is_not_a_pass(tmp_path):
    case = {"args": {"self": {"dtype": "float32", "sizes": [2]}}, "mode": "cuda_graph"}
    (tmp_path / "case.json").write_text(json.dumps({"op": "neg", "target": "aten", "case": case}))
    done = layoutfuzz("replay", tmp_path / "case.json", status=3)
    assert "no cuda_graph" in done.stdout + done.stderr
