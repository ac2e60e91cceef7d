"""Real descriptor encoders, unmodified, from their packages."""

import importlib.util
import json
import os

import pytest
from conftest import ROOT, layoutfuzz

FLASH_ATTENTION = "py:layoutfuzz.cute_dsl:flash_attention"

needs_cutlass = pytest.mark.skipif(
    not (os.environ.get("CUTLASS_PATH") or importlib.util.find_spec("cutlass_library")),
    reason="needs CUTLASS's headers: pip install --no-deps nvidia-cutlass",
)
needs_dsl = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["nvidia_cutlass_dsl", "flash_attn"])),
    reason="needs nvidia-cutlass-dsl and flash-attn-4",
)


@needs_cutlass
def test_an_unguided_search_finds_a_misencoding_in_cutlass(run):
    campaign = run("cutlass", "tile::umma_descriptor", "--cases", 32, "--fail-fast", status=1)
    (finding,) = campaign.findings
    assert finding["kind"] == "wrong_value"
    assert "should be refused" in json.dumps(finding)


@needs_cutlass
def test_the_cutlass_corpus_still_fails():
    folder = ROOT / "corpus" / "cutlass"
    count = len(list(folder.glob("*.json")))
    assert f"{count} of {count} still failing" in layoutfuzz("replay", folder, status=1).stdout


def test_missing_headers_are_named(tmp_path):
    environment = {**os.environ, "CUTLASS_PATH": str(tmp_path)}
    done = layoutfuzz("run", "--target", "cutlass", status=3, env=environment, cwd=tmp_path)
    assert "holds no headers of CUTLASS" in done.stderr


@needs_dsl
def test_flash_attentions_encoder_misencodes_only_what_it_should_refuse(run):
    campaign = run(FLASH_ATTENTION, "tile::umma_descriptor", "--cases", 150, status=1)
    assert ("wrong_value", "K: broken_chunk") in campaign.identities
    assert all("should be refused" in json.dumps(finding) for finding in campaign.findings)


@needs_dsl
def test_the_profile_failure_is_a_right_refusal_that_explain_explains(tmp_path):
    layout = "((64,2,2),(8,2)):((1,512,4096),(64,1024))"
    case = {"layout": layout, "swizzle": "3,4,3", "major": "MN", "dtype": "bf16"}
    (tmp_path / "case.json").write_text(json.dumps({"op": "tile::umma_descriptor", "case": case}))
    (tmp_path / "overhear.py").write_text(
        "import pathlib\n"
        "from layoutfuzz.cute_dsl import flash_attention\n"
        "def encode(*arguments):\n"
        "    try:\n"
        "        return flash_attention(*arguments)\n"
        "    except ValueError as error:\n"
        "        pathlib.Path('refusal').write_text(str(error))\n"
        "        raise\n"
    )
    layoutfuzz("replay", "case.json", "--target", "py:overhear.py:encode", status=0, cwd=tmp_path)
    refusal = (tmp_path / "refusal").read_text()
    assert refusal == "Not a canonical UMMA_MN Layout: Expected profile failure."
    flags = ("--swizzle", "3,4,3", "--major", "MN", "--dtype", "bf16")
    assert "uneven_atoms" in layoutfuzz("explain", layout, *flags, status=1).stdout
