"""A fault is one finding, whose trigger names its cause and nothing that the spec forces."""

import json

import pytest
from conftest import KERNELS, Campaign, confirm, layoutfuzz

SOURCE = f"py:{KERNELS / 'serving.py'}"
RAGGED = {
    "let": {"B": "size(1, 6)", "L": "[size(0, 32) for i in range(B)]"},
    "args": {
        "x": "[sum(L), size(8, 64, 8)]",
        "cu": {
            "shape": "[B + 1]",
            "dtype": "int32",
            "values": "[sum(L[:i]) for i in range(B + 1)]",
        },
    },
}
IDS = {"shape": "[size(1, 16)]", "dtype": "int64", "below": "table[0]"}
PADDED = {"args": {"table": "[size(1, 32), size(1, 8)]", "ids": IDS | {"padding": -1}}}
FROM_MINUS_ONE = {"args": {"table": "[size(1, 32), size(1, 8)]", "ids": IDS | {"min": -1}}}
MODES = {
    "args": {
        "x": "[size(1), size(8, 64, 8)]",
        "kind": "one_of('relu', 'tanh', 'sigmoid')",
        "negate": "bool()",
    }
}
HEADS = {
    "let": {"KV": "size(1, 8)", "D": "size(8, 64, 8)"},
    "args": {"q": "[KV * size(1, 8), D]", "k": "[KV, size(1, 32), D]"},
}
ALIGNED = {"args": {"x": {"shape": "[size(2), size(1)]", "layout": "16-byte aligned rows"}}}
STATE = {"args": {"state": {"shape": "[size(1), size(1)]", "role": "mutated"}, "x": "state"}}


@pytest.fixture
def fuzz(tmp_path):
    def start(kernel, reference, spec, *flags, status=1, command="run"):
        spec = {"ops": "f", "reference": f"{SOURCE}:{reference}", "dtypes": "fp32", **spec}
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        flags += ("--spec", tmp_path / "spec.json", "--cases", 600, "--jobs", 1, "--out", out)
        layoutfuzz(command, "--target", f"{SOURCE}:{kernel}", *flags, status=status)
        return Campaign(out)

    return start


@pytest.mark.parametrize(
    ("kernel", "reference", "spec", "trigger"),
    [
        ("segment_sum_skips_empty", "segment_sum", RAGGED, "cu: empty_sequence"),
        ("segment_sum_ignores_strides", "segment_sum", RAGGED, "cu: non_contiguous"),
        ("gather_wraps", "gather", PADDED, "ids: contains_-1"),
        ("gather_wraps", "gather", FROM_MINUS_ONE, "ids: contains_-1"),
        ("activate_forgets_tanh", "activate", MODES, "kind: 'tanh'"),
        ("activate_never_negates", "activate", MODES, "negate: True"),
        ("scores_tiles_heads", "scores", HEADS, "q dim 0: ratio_above_1_to k dim 0"),
        ("triple", "double", ALIGNED, "any input"),
    ],
)
def test_the_trigger_names_the_cause(fuzz, kernel, reference, spec, trigger):
    for seed in 1, 2:
        findings = fuzz(kernel, reference, spec, "--seed", seed).findings
        assert [finding["trigger"] for finding in findings] == [trigger], seed


@pytest.mark.parametrize(
    ("kernel", "reference", "trigger"),
    [
        ("step_out_of_place", "step", "any input"),
        ("step_out_of_place", "step_returns_a_copy", "any input"),
        ("step_in_packed_copy", "step", "state: non_contiguous"),
    ],
)
def test_a_state_that_is_not_updated_in_place_is_named(fuzz, kernel, reference, trigger):
    campaign = fuzz(kernel, reference, STATE)
    (finding,) = campaign.findings
    assert finding["trigger"] == trigger
    assert "state was not updated in place" in json.dumps(finding["verdict"])
    confirm(campaign.out)


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        ("step_returns_a_copy", "step"),
        ("step", "step_returns_a_copy"),
        ("step_returns_nothing_more", "step_out_of_place"),
    ],
)
def test_returning_a_copy_of_the_updated_state_is_no_fault(fuzz, kernel, reference):
    fuzz(kernel, reference, STATE, status=0)


def test_nor_does_it_hide_one(fuzz):
    confirm(fuzz("step_with_wrong_output", "step", STATE).out)


def test_a_gate_accepts_an_entry_that_the_first_rules_named(fuzz, tmp_path):
    path = tmp_path / "baseline.json"

    def gate(*flags, status):
        flags += ("--baseline", path)
        fuzz("activate_never_negates", "activate", MODES, *flags, status=status, command="gate")
        return json.loads(path.read_text())

    def store(*triggers, **shrinking):
        entries = []
        for trigger in triggers:
            reproducer = entry["reproducer"] | {"trigger": trigger, "shrinking": shrinking}
            entries.append(entry | {"trigger": trigger, "reproducer": reproducer})
        path.write_text(json.dumps(baseline | {"findings": entries}))

    baseline = gate("--update-baseline", status=0)
    (entry,) = baseline["findings"]
    store("x: rank_below_3", trigger_rules=2)
    gate(status=1)
    store("x: stepped, x: rank_below_3")  # The fault has grown.
    gate(status=1)
    store("x: rank_below_3", "x dim 1: longer_than_7")
    gate(status=0)
    updated = gate("--update-baseline", status=0)
    assert [each["trigger"] for each in updated["findings"]] == ["negate: True"]
