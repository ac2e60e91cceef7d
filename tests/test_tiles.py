"""Tile operators through the same commands as tensor operators, and `explain`."""

import json
import re

import pytest
from conftest import ROOT, layoutfuzz

ENCODERS = f"py:{ROOT / 'tests' / 'tiles' / 'encoders.py'}:"
UMMA = "tile::umma_descriptor"
FLAGS = ("--swizzle", "3,4,3", "--major", "K", "--dtype", "bf16")


@pytest.mark.parametrize("isa", ["gmma", "umma"])
def test_a_careful_encoder_is_clean_even_when_strict(run, isa):
    campaign = run(ENCODERS + isa, f"{isa}_descriptor", "--cases", 3000, "--strict", status=0)
    assert campaign.summary["cases"] == 3000
    assert not campaign.summary["notes"]


def test_a_misencoding_is_shrunk_replayed_and_reported(run):
    campaign = run(ENCODERS + "forgets_the_exchange", UMMA, "--cases", 400, status=1)
    assert campaign.identities == {("wrong_value", "major: MN, swizzle: none")}
    layoutfuzz("replay", campaign.out, status=1)
    layoutfuzz("replay", campaign.out, "--target", ENCODERS + "umma", status=0)


def test_refusing_the_tile_is_a_fix(run):
    campaign = run(ENCODERS + "drops_low_base_bits", UMMA, "--cases", 400, status=1)
    assert campaign.identities == {("wrong_value", "base: misaligned")}
    layoutfuzz("replay", campaign.out, "--target", ENCODERS + "umma", status=0)


def test_refusing_a_canonical_tile_is_a_finding(run):
    campaign = run(ENCODERS + "refuses_bytes", UMMA, "--cases", 200, status=1)
    assert campaign.identities == {("error", "dtype: 8_bit")}


def test_an_encoder_that_implements_nothing_does_not_pass(run):
    run(ENCODERS + "unimplemented", UMMA, "--cases", 20, status=3)


def test_tile_operators_are_listed_but_are_not_pytorchs(run):
    listed = {entry["op"] for entry in json.loads(layoutfuzz("ops", "--json", status=0).stdout)}
    assert {UMMA, "tile::gmma_descriptor"} <= listed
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
