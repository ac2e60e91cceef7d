"""Real descriptor encoders, unmodified, from their packages."""

import importlib.util
import json
import os

import pytest
from conftest import ROOT, layoutfuzz
from tiles.scripts import run_exported

FLASH_ATTENTION = "py:layoutfuzz.cute_dsl:flash_attention"
UMMA = "tile::umma_descriptor"

needs_cutlass = pytest.mark.skipif(
    not (os.environ.get("CUTLASS_PATH") or importlib.util.find_spec("cutlass_library")),
    reason="needs CUTLASS's headers: pip install --no-deps nvidia-cutlass",
)
needs_dsl = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["nvidia_cutlass_dsl", "flash_attn"])),
    reason="needs nvidia-cutlass-dsl and flash-attn-4",
)


def assert_still_failing(encoder):
    folder = ROOT / "corpus" / "tiles" / encoder
    count = len(list(folder.glob("*.json")))
    assert f"{count} of {count} still failing" in layoutfuzz("replay", folder, status=1).stdout


@needs_cutlass
def test_an_unguided_search_finds_a_misencoding_in_cutlass(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    campaign = run("cutlass", UMMA, "--cases", 32, "--fail-fast", "--jobs", 1, status=1)
    (finding,) = campaign.findings
    assert finding["kind"] == "wrong_value"
    assert "should be refused" in json.dumps(finding)
    assert any("rightly refused" in note["reason"] for note in campaign.summary["notes"])
    assert "is read from" in run_exported(campaign.files[0], tmp_path, status=1).stderr

    assert_still_failing("cutlass")  # Here, since it shares the precompiled header.


def test_missing_headers_are_named(tmp_path):
    environment = {**os.environ, "CUTLASS_PATH": str(tmp_path)}
    done = layoutfuzz("run", "--target", "cutlass", status=3, env=environment, cwd=tmp_path)
    assert "holds no headers of CUTLASS" in done.stderr


@needs_dsl
def test_flash_attentions_encoder_misencodes_but_refuses_nothing_canonical(run, tmp_path):
    campaign = run(FLASH_ATTENTION, UMMA, "--cases", 150, "--jobs", 1, status=1)
    assert ("wrong_value", "K: broken_chunk") in campaign.identities
    assert {kind for kind, _ in campaign.identities} == {"wrong_value"}
    assert "flash-attn-4" in campaign.summary["environment"]["target"]["version"]
    assert "is read from" in run_exported(campaign.files[0], tmp_path, status=1).stderr
    assert_still_failing("flash-attention")


@needs_dsl
def test_the_profile_failure_is_a_right_refusal_that_explain_explains():
    file = ROOT / "corpus" / "tiles" / "profile_failure.json"
    output = layoutfuzz("replay", file, status=0).stdout
    assert "rightly refused" in output
    assert "Not a canonical UMMA_MN Layout: Expected profile failure." in output
    case = json.loads(file.read_text())["case"]
    flags = [f"--{key}={case[key]}" for key in ("swizzle", "major", "dtype")]
    assert "uneven_atoms" in layoutfuzz("explain", case["layout"], *flags, status=1).stdout
