"""Tile operators through the same commands as tensor operators, and `explain`."""

import json
import re

import pytest
from conftest import ROOT, layoutfuzz
from tiles.scripts import run_exported

ENCODERS = f"py:{ROOT / 'tests' / 'tiles' / 'encoders.py'}:"
UMMA = "tile::umma_descriptor"
FLAGS = ("--swizzle", "3,4,3", "--major", "K", "--dtype", "bf16")


def test_a_careful_encoder_is_clean_even_when_strict(run):
    for isa in ("gmma", "umma"):
        campaign = run(ENCODERS + isa, f"{isa}_descriptor", "--cases", 3000, "--strict", status=0)
        assert campaign.summary["outcomes"]["passed"] == 3000
        refusals = sum(note["count"] for note in campaign.summary["notes"])
        assert 1000 < refusals < 2000, "near misses and canonical tiles should both be common"


def test_an_illegal_combination_may_be_refused_or_left_to_the_caller(run, tmp_path):
    enforcing = run(ENCODERS + "umma", UMMA, "--cases", 1000, status=0)
    assert enforcing.summary["outcomes"]["passed"] == 1000
    trusting = run(ENCODERS + "trusts_its_caller", UMMA, "--cases", 1000, "--strict", status=0)
    (note,) = (note for note in trusting.summary["notes"] if note["kind"] == "not_exercised")
    assert "illegal combination" in note["reason"]

    # A stored finding on such a tile replays, and exports, without blaming either encoder.
    case = {"layout": "(32,8):(1,32)", "swizzle": "128B", "major": "MN", "dtype": "tf32"}
    stored = {"op": UMMA, "kind": "error", "target": ENCODERS + "umma", "case": case}
    file = tmp_path / "stored.json"
    file.write_text(json.dumps({**stored, "operator": {"name": UMMA, "domain": "tile"}}))
    assert "rightly refused" in layoutfuzz("replay", file, status=0).stdout
    assert "rightly refused" in run_exported(file, tmp_path, status=0).stdout
    target = ("--target", ENCODERS + "trusts_its_caller")
    assert "not_exercised" in layoutfuzz("replay", file, *target, status=0).stdout
    assert "not judged" in run_exported(file, tmp_path, *target, status=0).stdout


def test_a_misencoding_goes_through_every_command(run, tmp_path):
    faulty = ENCODERS + "forgets_the_exchange"
    campaign = run(faulty, UMMA, "--cases", 400, status=1)
    assert campaign.identities == {("wrong_value", "major: MN, swizzle: none")}
    layoutfuzz("replay", campaign.out, status=1)

    (file,) = campaign.files
    assert "is read from" in run_exported(file, tmp_path, status=1).stderr
    assert "passes" in run_exported(file, tmp_path, "--target", ENCODERS + "umma", status=0).stdout
    assert "\ndef test_tile" in layoutfuzz("export", file, "--as", "pytest", status=0).stdout
    issue = layoutfuzz("export", file, "--as", "issue", status=0).stdout
    assert "layoutfuzz explain" in issue and "def address_read" in issue
    for form in ("text", "markdown", "html", "junit", "sarif"):
        assert "swizzle: none" in layoutfuzz("report", campaign.out, "--format", form).stdout


def test_a_tile_written_by_hand_is_shrunk(tmp_path):
    layout = "((2,4,8),(4,4)):((64,128,512),(1,4))"
    case = {"layout": layout, "swizzle": "128B", "major": "K", "dtype": "fp16", "base": 5128}
    (tmp_path / "case.json").write_text(json.dumps({"op": UMMA, "case": case}))
    target = ENCODERS + "drops_low_base_bits"
    done = layoutfuzz("shrink", "case.json", "--target", target, status=1, cwd=tmp_path)
    assert "(8,16):(64,1), K-major bfloat16 at byte 8\n" in done.stdout
    assert "base: misaligned" in done.stdout


def test_a_misspelt_key_of_an_earlier_tile_is_refused(tmp_path):
    tile = {"layout": "(8,16):(64,1)", "swizzle": "128B", "major": "K", "dtype": "fp16"}
    case = {**tile, "before": [{**tile, "bas": 1024}]}
    (tmp_path / "case.json").write_text(json.dumps({"op": UMMA, "case": case}))
    done = layoutfuzz("replay", tmp_path / "case.json", "--target", ENCODERS + "umma", status=2)
    assert "before: unknown key 'bas'" in done.stderr


def test_the_gate_takes_a_refusal_as_the_fix(tmp_path):
    def gate(encoder, *flags, status):
        options = ("--op", UMMA, "--baseline", "baseline.json", "--jobs", 1, *flags)
        target = ENCODERS + encoder
        return layoutfuzz("gate", "--target", target, *options, status=status, cwd=tmp_path).stdout

    assert "base: misaligned" in gate("drops_low_base_bits", "--update-baseline", status=0)
    output = gate("refuses_bytes", status=1)
    assert re.search(r"^fixed .*\(base: misaligned\)", output, re.MULTILINE)
    assert re.findall(r"^NEW +(\w+) .*\((.*)\)", output, re.MULTILINE) == [
        ("error", "dtype: 8_bit")
    ]


def test_an_encoder_that_implements_nothing_does_not_pass(run):
    run(ENCODERS + "unimplemented", UMMA, "--cases", 20, status=3)


def test_tile_operators_are_not_pytorchs(run):
    run("aten", UMMA, "--cases", 1, status=3)


def test_explain_gives_the_descriptor_of_a_printed_layout():
    layout = "Sw<3,4,3> o smem_ptr[16b](unset) o (_64,_16):(_64,_1)"
    done = layoutfuzz("explain", layout, "--major", "K", "--base", 1024, "--map", status=0)
    assert "0x4000404000010040" in done.stdout
    assert re.search(r"^ +1 +1168 +1152$", done.stdout, re.MULTILINE)


def test_explain_names_the_rule_the_mode_and_the_nearest_layout():
    done = layoutfuzz("explain", "(64,16):(72,1)", *FLAGS, status=1)
    assert re.search(r"MN mode +row_stride", done.stdout)
    assert re.search(r"nearest +Sw<3,4,3> o \(64,16\):\(64,1\)", done.stdout)


def test_explain_offers_the_swizzle_that_fits():
    done = layoutfuzz("explain", "(64,16):(32,1)", *FLAGS, status=1)
    assert re.search(r"nearest +Sw<2,4,3> o \(64,16\):\(32,1\)", done.stdout)


def test_explain_offers_the_only_swizzle_of_transposed_tf32():
    flags = ("--swizzle", "128B", "--major", "MN", "--dtype", "tf32")
    done = layoutfuzz("explain", "((32,2),8):((1,256),32)", *flags, status=1)
    assert re.search(r"swizzle +illegal_combination", done.stdout)
    assert "Sw<2,5,2> o ((32,2),8):((1,256),32), MN-major" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("(64,16):(64;1)", *FLAGS), "column 12"),
        (("(" * 50_000, *FLAGS), "column 17: nested"),
        (("Sw<2,4,3> o (64,16):(64,1)", *FLAGS), "unlike --swizzle"),
        (("smem_ptr[8b](unset) o (64,16):(64,1)", *FLAGS), "unlike --dtype"),
        (("(64,16):(64,1)", *FLAGS[:4], "--dtype", "fp64"), "no descriptor holds"),
        (("(64,16):(64,1)", *FLAGS[:2]), "--major"),
    ],
    ids=["syntax", "depth", "swizzle", "width", "dtype", "major"],
)
def test_explain_refuses_bad_input(arguments, complaint):
    assert complaint in layoutfuzz("explain", *arguments, status=2).stderr
