"""Unmodified FlagGems: two real bugs are found unguided, and what is right is left alone."""

import json

import pytest
from conftest import DEVICES, layoutfuzz

WRONG_RESULTS = {"wrong_value", "stray_read", "index_out_of_range"}


@pytest.mark.parametrize("device", DEVICES)
def test_known_bugs_are_found_and_shrunk(run, device):
    flags = ["--op=aten::topk", "--op=aten::_weight_norm_interface", "--cases=40"]
    findings = run("flaggems", "aten::argmin", "--device", device, *flags, status=1).findings

    def sizes(op, kinds, trigger):
        chosen = [f for f in findings if f["op"] == op and f["kind"] in kinds]
        return [f["size"] for f in chosen if trigger in f["trigger"]]

    assert min(sizes("aten::argmin", {"index_out_of_range"}, "not_power_of_two")) <= 6
    assert min(sizes("aten::topk", WRONG_RESULTS, "self: non_contiguous")) <= 4
    # Here it is native PyTorch that ignores the strides.
    assert not sizes("aten::_weight_norm_interface", WRONG_RESULTS, "v: ")


def test_a_random_kernel_finds_a_generator_under_the_interpreter(run):
    campaign = run("flaggems", "aten::normal.Tensor_float", "--cases=8", "--device=cpu", status=0)
    assert campaign.summary["outcomes"]["passed"] > 0


def test_every_operator_has_a_spec_or_a_reason_of_its_own():
    listed = json.loads(layoutfuzz("ops", "--target", "flaggems", "--json", status=0).stdout)
    reasons = {entry["op"]: entry["reason"] for entry in listed if not entry["covered"]}
    assert "no overload of this name" in reasons["aten::scaled_softmax_forward"]
    assert [op for op, reason in reasons.items() if "--spec" in reason] == []
