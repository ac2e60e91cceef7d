"""Choosing, compiling and caching the bridge. tools/try_wheel.py compiles a real one."""

import importlib.metadata
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

PACKAGE = BUILD / "python" / "layoutfuzz"
RELEASE = ".".join(importlib.metadata.version("torch").split(".")[:2])


class Unbuilt:
    """An installation without a prebuilt bridge, and a compiler that hands over the real one."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "the cache"
        shutil.copytree(PACKAGE, folder / "python/layoutfuzz", ignore=lambda *_: ["bridges"])
        (folder / "bin").mkdir()
        shutil.copy(BUILD / "bin/layoutfuzz", folder / "bin")

    def compiler(self, compiling=":"):
        built = next((PACKAGE / "bridges").glob(f"torch-{RELEASE}-*"))
        file = self.folder / "compiler"
        file.write_text(
            f'#!/bin/sh\ncase "$*" in *-shared*) cp "{built}" bridge.so;;\n'
            f'*) echo >>"{self.folder}/count"; {compiling};; esac\n'
        )
        file.chmod(0o755)
        return str(file)

    @property
    def compilations(self):
        count = self.folder / "count"
        return len(count.read_text()) if count.exists() else 0

    def start(self, compiler):
        variables = os.environ | {"CXX": compiler, "LAYOUTFUZZ_CACHE_DIR": str(self.cache)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([self.folder / "bin/layoutfuzz", "env"], env=variables, **pipes)

    def env(self, compiler, status):
        process = self.start(compiler)
        out, said = process.communicate(timeout=300)
        assert process.returncode == status, said
        return json.loads(out), said

    def start_held(self):
        """A run whose compiler waits until the file `go` exists."""
        run = self.start(self.compiler(f'until [ -e "{self.folder}/go" ]; do sleep 0.1; done'))
        assert f"Compiling the bridge to PyTorch {RELEASE}" in run.stderr.readline()
        while not self.compilations:
            time.sleep(0.05)
        return run


@pytest.fixture
def unbuilt(tmp_path):
    return Unbuilt(tmp_path)


def test_runs_at_once_compile_one_bridge_and_a_later_one_needs_no_compiler(unbuilt):
    first = unbuilt.start_held()
    second = unbuilt.start(str(unbuilt.folder / "compiler"))
    assert "Waiting for another run" in second.stderr.readline()
    (unbuilt.folder / "go").touch()
    for run in first, second:
        assert json.loads(run.communicate()[0])["bridge"]["prebuilt"] is False
    assert unbuilt.env("no-compiler", status=0)[1] == ""
    assert unbuilt.compilations == 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_while_compiling_leaves_nothing_in_the_way(unbuilt, how):
    first = unbuilt.start_held()
    first.send_signal(how)
    first.communicate()
    unbuilt.env(unbuilt.compiler(), status=0)
    assert sorted(file.suffix for file in unbuilt.cache.glob("*/*")) == [".lock", ".so"]


def test_a_damaged_bridge_in_the_cache_is_compiled_again(unbuilt):
    unbuilt.env(unbuilt.compiler(), status=0)
    (library,) = unbuilt.cache.glob("*/*.so")
    library.write_bytes(b"")
    unbuilt.env(unbuilt.compiler(), status=0)
    assert unbuilt.compilations == 2


def test_what_keeps_it_from_compiling_is_named(unbuilt):
    assert "needs 'no-compiler', which CXX names" in unbuilt.env("no-compiler", status=3)[1]
    failing = unbuilt.compiler("echo 'Dispatcher.h:3: error: no member'; exit 1")
    said = unbuilt.env(failing, status=3)[1]
    assert f"does not compile against this PyTorch {RELEASE}" in said
    assert "Dispatcher.h:3: error: no member" in said
    assert list(unbuilt.cache.glob("*/*.so")) == []
    unbuilt.cache = unbuilt.folder / "compiler" / "cache"
    assert "LAYOUTFUZZ_CACHE_DIR" in unbuilt.env(failing, status=3)[1]


def name_for(torch, files):
    for name, text in files.items():
        Path(torch, name).parent.mkdir(parents=True, exist_ok=True)
        Path(torch, name).write_text(text)
    script = ROOT / "python/layoutfuzz/_bridge/libtorch.py"
    done = subprocess.run([sys.executable, script, torch], capture_output=True, text=True)
    return done.stdout + done.stderr


def test_a_bridge_fits_by_headers_and_abi_and_not_by_the_version_alone(tmp_path):
    def version(minor):
        text = f"#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR {minor}\n"
        return {"include/torch/csrc/api/include/torch/version.h": text}

    assert "lacks its C++ headers" in name_for(tmp_path, {"lib/libc10.so": ""})
    files = {"include/ATen/ATen.h": "", "include/c10/core/DispatchKey.h": "CPU"}
    assert "needs PyTorch 2.7 or newer, not 2.6" in name_for(tmp_path, files | version(6))
    name = name_for(tmp_path, version(7))
    assert name.startswith("torch-2.7-cxx98-")
    assert name_for(tmp_path, {"include/ATen/Config.h": "#define AT_CUDNN_ENABLED 1"}) == name
    new_abi = name_for(tmp_path, {"lib/libc10.so": "_ZN3c106DeviceC1ERKNSt7__cxx11"})
    assert new_abi == name.replace("cxx98", "cxx11")
    assert name_for(tmp_path, {"include/c10/core/DispatchKey.h": "CPU, Vendor"}) != new_abi
