"""pip's installation into a fresh environment, which borrows only this one's PyTorch."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import tarfile
import tempfile
import venv
from pathlib import Path

import pytest
from conftest import BUILD, ROOT


def succeed(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
    return done


def package_files():
    files = (ROOT / "python" / "layoutfuzz").rglob("*.*")
    return {file.relative_to(ROOT / "python") for file in files if file.suffix != ".pyc"}


def settings_that_share_ccache():
    cache = (BUILD / "CMakeCache.txt").read_text()
    names = "CMAKE_CXX_COMPILER|CMAKE_CXX_COMPILER_LAUNCHER"
    found = re.findall(rf"^({names}):\w+=(.+)$", cache, re.MULTILINE)
    return [f"--config-settings=cmake.define.{name}={value}" for name, value in found]


@pytest.fixture
def prefix(tmp_path):
    prefix = tmp_path / "environment"
    venv.create(prefix, symlinks=True)
    (packages,) = prefix.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    # Beside the main build and from the same sources, so that ccache has nearly every object.
    with tempfile.TemporaryDirectory(prefix="build-wheel-", dir=BUILD.parent) as build:
        pip = [prefix / "bin" / "python", "-m", "pip", "install", "--no-index", "--no-deps"]
        options = [
            "--no-build-isolation",
            f"--config-settings=build-dir={build}",
            "--config-settings=cmake.define.CMAKE_CUDA_COMPILER=NOTFOUND",
        ]
        succeed(*pip, *options, *settings_that_share_ccache(), ROOT)
    return prefix


# One test, so that parallel workers do not each build a wheel.
def test_an_installation_works_alone_and_outside_a_virtual_environment(prefix, tmp_path):
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "LAYOUTFUZZ"))
    }
    options = {"cwd": tmp_path, "env": environment}
    shutil.copy(ROOT / "examples" / "demo" / "row_argmin.py", tmp_path)
    search = ["run", "--target", "py:row_argmin.py:argmin", "--op", "argmin", "--fail-fast"]
    succeed(prefix / "bin" / "layoutfuzz", *search, "--jobs", 1, status=1, **options)
    assert json.loads((tmp_path / "layoutfuzz-out" / "summary.json").read_text())["findings"]

    code = "from layoutfuzz._program import find_program; print(find_program())"
    found = succeed(prefix / "bin" / "python", "-c", code, **options).stdout
    assert Path(found.strip()) == prefix / "bin" / "layoutfuzz"
    assert (prefix / "include" / "layoutfuzz" / "kernel.h").is_file()
    assert (prefix / "share" / "cmake" / "layoutfuzz" / "layoutfuzz-config.cmake").is_file()

    (packages,) = prefix.glob("lib/python*/site-packages")
    assert [file for file in package_files() if not (packages / file).is_file()] == []
    # As after pip install --user, where the program has no Python beside it.
    elsewhere = tmp_path / "elsewhere" / "bin"
    shutil.copytree(prefix / "bin", elsewhere, ignore=shutil.ignore_patterns("python*"))
    found = json.loads(succeed(elsewhere / "layoutfuzz", "env", **options).stdout)
    assert found["bridge"]["prebuilt"]

    (packages / "borrowed.pth").unlink()
    done = succeed(prefix / "bin" / "layoutfuzz", "replay", "layoutfuzz-out", status=3, **options)
    assert "torch" in done.stderr


def test_the_source_package_holds_all_that_the_build_reads(tmp_path):
    code = "import sys, scikit_build_core.build as b; b.build_sdist(sys.argv[1])"
    succeed(sys.executable, "-c", code, tmp_path, cwd=ROOT)
    with tarfile.open(*tmp_path.glob("*.tar.gz")) as archive:
        packed = {ROOT.joinpath(*Path(name).parts[1:]) for name in archive.getnames()}
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    sources = {Path(each["file"]) for each in commands if BUILD not in Path(each["file"]).parents}
    for pattern in ("generators/specs/*", "targets/torch/bridge/*", "reports/*/*.*", "cmake/*"):
        sources |= set(ROOT.glob(pattern))
    sources |= {ROOT / "python" / file for file in package_files()}
    assert len(sources) > 100
    assert sources <= packed
    assert not any(BUILD in path.parents for path in packed)
