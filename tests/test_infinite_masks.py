"""An infinity that the user means is ordinary input. Any other leaves room for a convention."""

import json

import pytest
import torch
from conftest import KERNELS, Campaign, confirm
from conftest import layoutfuzz as program

import layoutfuzz

MASKED = {"scores": "[M, N]", "mask": {"shape": "[M, N]", "choices": "[0, 0, -inf]"}}
LOGITS = {"logits": "[size(1), size(1)]"}
HEADS = {"q": "[size(1, 2), D]", "k": "[N, D]", "v": "[N, 2]"}


@pytest.fixture
def fuzz(tmp_path):
    def start(kernel, reference, args, status):
        source = f"py:{KERNELS / 'masked.py'}"
        spec = {"ops": "f", "reference": f"{source}:{reference}", "dtypes": "fp32", "args": args}
        spec["let"] = {"D": "size(1, 2)", "N": "size(1, 8)"}
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        out = tmp_path / kernel
        flags = ["--spec", tmp_path / "spec.json", "--cases", 2000, "--out", out]
        program("run", "--target", f"{source}:{kernel}", *flags, status=status)
        return Campaign(out)

    return start


def test_a_mask_of_the_spec_excuses_no_wrong_result(fuzz):
    fuzz("softmax", "softmax", MASKED, 0)
    confirm(fuzz("attends_to_masked", "softmax", MASKED, 1).out)


def test_nor_does_one_of_an_example(api):
    def reference(scores, mask):
        return torch.softmax(scores + mask, -1)

    example = (torch.arange(12.0).view(3, 4) / 4, torch.full((3, 4), -torch.inf).triu(1))
    layoutfuzz.check_call(reference, example, reference=reference, cases=200)
    with pytest.raises(layoutfuzz.FindingsError):
        layoutfuzz.check_call(
            lambda scores, mask: torch.softmax(scores, -1), example, reference=reference, cases=1
        )


def test_a_row_that_the_reference_knows_as_empty_must_not_give_nan(fuzz):
    fuzz("zero_on_empty_rows", "zero_on_empty_rows", LOGITS, 0)
    campaign = fuzz("of_logits", "zero_on_empty_rows", LOGITS, 1)
    assert [finding["trigger"] for finding in campaign.findings] == ["logits: inf"]
    confirm(campaign.out)


@pytest.mark.parametrize(
    ("kernel", "reference", "args"),
    [("of_logits", "zero_on_any_nan", LOGITS), ("attention", "safe_attention", HEADS)],
)
def test_a_reference_that_is_finite_by_the_way_promises_nothing(fuzz, kernel, reference, args):
    assert fuzz(kernel, reference, args, 0).summary["outcomes"]["numerics"] > 0
