"""The GMMA decoder against the hardware itself."""

import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc on this machine")
    built = tmp_path_factory.mktemp("wgmma") / "wgmma_probe"
    flags = ["-std=c++20", "-gencode", "arch=compute_90a,code=sm_90a", f"-I{ROOT}"]
    libraries = (BUILD / "verdict-libraries.txt").read_text().splitlines()
    inputs = [ROOT / "tests/tiles/wgmma_probe.cu", *(f"-Xlinker={file}" for file in libraries)]
    done = subprocess.run(["nvcc", *flags, *inputs, "-o", built], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return built


def probe(program, mode):
    done = subprocess.run([program, mode], capture_output=True, text=True, timeout=120)
    if "no kernel image" in done.stdout:
        pytest.skip("only Hopper has wgmma")
    print(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_probe_builds_for_hopper(program):
    assert "usage" in subprocess.run([program], capture_output=True, text=True).stdout


@pytest.mark.gpu
def test_wgmma_reads_canonical_tiles_where_the_decoder_says(program):
    output = probe(program, "canonical")
    assert "2000 of 2000 layouts agree" in output
    # Four swizzles, as A and as B: K-major in three element sizes, and MN-major in one.
    assert len(re.findall(r"-bit: \d+/\d+", output)) == 4 * 2 * 4


@pytest.mark.gpu
def test_wgmma_swizzles_absolute_addresses_off_the_pattern_too(program):
    assert "300 of 300 layouts agree" in probe(program, "off-pattern")


@pytest.mark.gpu
def test_wgmma_misreads_a_tile_that_cutlass_accepts(program):
    assert "960 addresses differ" in probe(program, "misencoded")
