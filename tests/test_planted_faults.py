"""Every class of fault is found, and named by its kind and trigger and nothing else."""

import pytest
from conftest import KERNELS, layoutfuzz

WRONG = {"wrong_value", "stray_read"}
FAULTS = [
    ("neg_windows", "neg", WRONG, ["self: overlapping"]),
    ("neg_steps_to_the_pitch", "neg", WRONG, ["self: stepped"]),
    ("neg_short_strides", "neg", WRONG, ["self: huge_stride"]),
    ("neg_short_byte_offsets", "neg", WRONG, ["self: span_above_16384"]),
    (
        "neg_bulk_copy_of_aligned_rows",
        "neg",
        WRONG,
        ["self: padded, self dim 0: stride_multiple_of_16"],
    ),
    ("neg_unit_inner_stride", "neg", WRONG, ["self: non_contiguous_last_dim"]),
    ("neg_dense_only", "neg", WRONG, ["self: not_dense"]),
    ("neg_by_view", "neg", {"error"}, ["self: not_flattenable"]),
    ("clone_drops_neg_bit", "clone", WRONG, ["self: neg"]),
    ("neg_four_dims", "neg", WRONG, ["self: rank_above_4"]),
    ("neg_grid_limit", "neg", WRONG, ["dim 0: longer_than_65535"]),
    ("neg_vector_path", "neg", WRONG, ["self: non_contiguous_rows, dim 1: multiple_of_8"]),
    ("neg_bfloat16_path", "neg", WRONG, ["self: non_contiguous, dtype: bfloat16"]),
    ("neg_scalar_as_vector", "neg", {"wrong_metadata"}, ["self: rank_zero"]),
    ("neg_overruns_own_output", "neg", {"stray_write"}, ["dim 0: size_one"]),
    ("neg_two_bugs", "neg", WRONG, ["self: offset", "self: zero_stride"]),
    ("neg_cached_by_address", "neg", WRONG, ["call: after_earlier_call"]),
    ("clone_float8_path", "clone", WRONG, ["self: non_contiguous, dtype: float8_e4m3fn"]),
    ("clone_through_int32", "clone", WRONG, ["self: non_contiguous, self: large, dtype: int64"]),
    ("argmax_through_float32", "argmax", WRONG, ["self: large, dtype: int64"]),
    ("argsort_flat", "argsort", WRONG, ["self: non_contiguous"]),
    ("scatter_add_with_one_indexer", "scatter_add", WRONG, ["src dim 1: longer_than_others"]),
    ("clone_skips_copy", "clone", {"unexpected_alias"}, ["any input"]),
    (
        "add_strided_path_drops_alpha",
        "add.Tensor",
        WRONG,
        ["other: non_contiguous, alpha: not_default"],
    ),
    ("add_without_promotion", "add.Tensor", {"wrong_metadata"}, ["dtype: mixed"]),
    (
        "mul_with_one_indexer",
        "mul.Tensor",
        WRONG,
        ["self: non_contiguous, other: non_contiguous"],
    ),
    (
        "gt_skips_last_byte",
        "gt.Tensor",
        {"unwritten_output"},
        ["dim 0: longer_than_128, dim 0: not_power_of_two"],
    ),
    ("hardshrink_strided_path_is_strict", "hardshrink", WRONG, ["self: non_contiguous"]),
    ("hermite_reads_permuted_degrees_flat", "special_hermite_polynomial_h", WRONG, ["n: permuted"]),
    ("pow_of_zero_is_zero", "pow.Tensor_Scalar", WRONG, ["exponent: 0"]),
    ("max_padded_with_zero", "max", WRONG, ["self dim 0: longer_than_32, self: negative"]),
    ("any_by_bits", "any", WRONG, ["self: negative_zero"]),
    ("cumsum_from_the_far_end", "cumsum", WRONG, ["self: stepped"]),
    (
        "mul_out_reads_after_writing",
        "mul.out",
        WRONG,
        ["other: shared_storage, out: shared_storage"],
    ),
    ("mul_out_packed_store", "mul.out", WRONG, ["out: permuted"]),
    ("neg_in_place_at_storage_start", "neg_", {"stray_write"}, ["self: offset"]),
    ("zero_to_the_end_of_storage", "zero_", {"stray_write"}, ["self: spare_storage"]),
    ("zero_whole_storage", "zero_", {"stray_write"}, ["self: offset"]),
    (
        "mul_squares_by_address",
        "mul.Tensor",
        WRONG,
        [
            "self: non_contiguous, self: shared_storage, other: shared_storage",
            "self: shared_storage, other: non_contiguous, other: shared_storage",
        ],
    ),
    ("masked_fill_flat_mask", "masked_fill.Scalar", WRONG, ["mask: non_contiguous"]),
    ("amax_strided_path_skips_nan", "amax", WRONG, ["self: non_contiguous, self: nan"]),
]


def planted(name):
    return f"py:{KERNELS / 'planted.py'}:{name}"


@pytest.mark.parametrize(("name", "op", "kinds", "triggers"), FAULTS, ids=[f[0] for f in FAULTS])
def test_fault_is_found_and_named(run, name, op, kinds, triggers):
    campaign = run(planted(name), f"aten::{op}", "--cases", 4000, status=1)
    assert sorted(trigger for _, trigger in campaign.identities) == triggers
    assert {kind for kind, _ in campaign.identities} <= kinds


def test_a_lazy_bit_that_no_caller_passes_is_a_note_unless_strict(run):
    campaign = run(planted("neg_drops_neg_bit"), "aten::neg", "--cases", 1000, status=0)
    assert any("lazy neg bit" in note["reason"] for note in campaign.notes("not_exercised"))
    campaign = run(planted("neg_drops_neg_bit"), "aten::neg", "--cases", 1000, "--strict", status=1)
    assert campaign.identities == {("wrong_value", "self: neg")}
    layoutfuzz("replay", campaign.out, status=1)


def test_large_finds_32_bit_offsets(run):
    campaign = run(planted("neg_32_bit_offsets"), "aten::neg", "--cases", 400, "--large", status=1)
    (tensor,) = campaign.findings[0]["case"]["args"].values()
    assert campaign.findings[0]["trigger"] == "self: huge_span"
    assert tensor["sizes"] == [2]
    assert tensor["strides"][0] >= 2**31


def test_a_masked_over_read_is_a_finding_only_when_it_faults(run):
    run(planted("neg_masked_over_read"), "aten::neg", "--cases", 200, status=0)
    campaign = run(planted("neg_masked_over_read"), "aten::neg", "--cases", 8, "--guard", status=1)
    assert [kind for kind, _ in campaign.identities] == ["crash"]
    assert "at_guard_page" in campaign.findings[0]["trigger"]


def test_a_flaky_fault_says_how_often_it_fails(run):
    campaign = run(planted("neg_sometimes"), "aten::neg", "--fail-fast", status=1)
    assert campaign.findings[0]["trigger"] == "self: non_contiguous"
    confirmation = campaign.findings[0]["confirmation"]
    assert 0 < confirmation["failures"] < confirmation["runs"]
    layoutfuzz("replay", campaign.files[0], status=1)


def test_coarse_rounding_is_a_note_unless_the_user_tightens_the_tolerance(run):
    flags = ["--cases", 200, "--dtypes", "float64"]
    campaign = run(planted("exp_in_float32"), "aten::exp", *flags, status=0)
    assert campaign.summary["outcomes"]["numerics"] > 0
    run(
        planted("exp_in_float32"),
        "aten::exp",
        *flags,
        "--tolerance",
        "exp:float64=1e-12,0",
        status=1,
    )


def test_a_one_pass_variance_only_rounds_until_the_mean_is_large(run):
    flags = ["--cases", 1000, "--dtypes", "float32"]
    campaign = run(planted("var_in_one_pass"), "aten::var.correction", *flags, status=1)
    assert all("self: large" in trigger for _, trigger in campaign.identities)
    flags += ["--without", "extreme_values"]
    campaign = run(planted("var_in_one_pass"), "aten::var.correction", *flags, status=0)
    assert campaign.summary["outcomes"]["numerics"] > 0


def test_rounding_that_varies_beside_a_nan_convention_is_no_stray_read(run):
    flags = ["--cases", 2000, "--dtypes", "float32"]
    campaign = run(planted("sum_with_a_fickle_last_bit"), "aten::sum", *flags, status=0)
    assert campaign.summary["outcomes"]["numerics"] > 0


def test_another_order_of_ties_is_right_without_the_values_too(run):
    campaign = run(planted("argsort_last_ties_first"), "aten::argsort", "--cases", 1000, status=0)
    assert campaign.summary["outcomes"]["passed"] > 900


def test_a_wrong_dtype_on_every_input_does_not_hide_wrong_values(run):
    campaign = run(planted("sort_flat_with_narrow_indices"), "aten::sort", "--cases", 200, status=1)
    assert campaign.identities == {
        ("wrong_metadata", "any input"),
        ("stray_read", "self: non_contiguous"),
    }


def test_shrinking_keeps_to_the_chosen_dtypes(run):
    campaign = run(planted("neg_dense_only"), "aten::neg", "--cases=16", "--dtypes=fp16", status=1)
    assert campaign.findings[0]["case"]["args"]["self"]["dtype"] == "float16"


def test_another_nan_in_the_margin_is_no_stray_write(run):
    run(planted("neg_adds_zero_next_door"), "aten::neg", "--cases=200", "--dtypes=fp16", status=0)
