import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LAYOUTFUZZ_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "bin" / "layoutfuzz"
KERNELS = ROOT / "tests" / "kernels"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
PACKAGE_PATH = {"PYTHONPATH": str(BUILD / "python")}

sys.path.insert(0, PACKAGE_PATH["PYTHONPATH"])

needs_libfuzzer = pytest.mark.skipif(
    not (BUILD / "lib" / "liblayoutfuzz_libfuzzer.so").exists(), reason="built without libFuzzer"
)


def pytest_addoption(parser):
    parser.addoption("--cold-start", action="store_true", help="import PyTorch in every command")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a CUDA GPU")
    config.addinivalue_line("markers", "cold_start: is about how Python starts, or its process")


def pytest_runtest_setup(item):
    has_gpu = shutil.which("nvidia-smi") and Path("/dev/nvidiactl").exists()
    if item.get_closest_marker("gpu") and not has_gpu:
        pytest.skip("no CUDA GPU on this machine")


@pytest.fixture(scope="session", autouse=True)
def warm_start(request):
    """Has the program fork its Python from one that has imported PyTorch: see warm_start/."""
    if request.config.getoption("cold_start"):
        yield
        return
    scripts = ROOT / "tests" / "warm_start"
    # As the program sets them for its Python.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(f"{folder}/socket")
            listener.listen()
            server = subprocess.Popen(
                [sys.executable, "-u", scripts / "server.py", str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | threads,
            )
        client = [sys.executable, "-IS", f"{scripts}/client.py", f"{folder}/socket"]
        python = Path(folder, "python")
        python.write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        python.chmod(0o755)
        patch.setenv("LAYOUTFUZZ_PYTHON", str(python))
        with server:
            yield


@pytest.fixture(autouse=True)
def cold_start(request, monkeypatch):
    if any(map(request.node.get_closest_marker, ["cold_start", "gpu"])):
        monkeypatch.setenv("LAYOUTFUZZ_PYTHON", sys.executable)


@pytest.fixture
def api(tmp_path, monkeypatch):
    """For tests of the Python API, which writes here and starts its workers with sys.executable."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "executable", os.environ.get("LAYOUTFUZZ_PYTHON", sys.executable))


def layoutfuzz(*arguments, status=None, **options):
    """Runs the built program, and checks its exit status when one is given."""
    command = [str(PROGRAM), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def confirm(*arguments):
    """Checks that every finding's script reproduces it. Takes folders, and flags of confirm.py."""
    script = [ROOT / "tools/benchmarks/confirm.py", "--program", PROGRAM, "--jobs", "2"]
    done = subprocess.run([sys.executable, *script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Campaign:
    out: Path

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    @property
    def files(self):
        return [self.out / finding["file"] for finding in self.summary["findings"]]

    @property
    def findings(self):
        return [json.loads(file.read_text()) for file in self.files]

    def notes(self, kind):
        return [note for note in self.summary["notes"] if note["kind"] == kind]

    @property
    def identities(self):
        return {(finding["kind"], finding["trigger"]) for finding in self.summary["findings"]}


@pytest.fixture
def kernel_file(tmp_path):
    """kernel_file(source) saves a module, and returns the target of its function `kernel`."""

    def save(source):
        (tmp_path / "kernels.py").write_text(textwrap.dedent(source))
        return f"py:{tmp_path / 'kernels.py'}:kernel"

    return save


@pytest.fixture
def run(tmp_path):
    """run(target, op, *flags, status=...) is one campaign in a folder of its own."""
    campaigns = []

    def start(target, op, *flags, status):
        campaigns.append(Campaign(tmp_path / f"campaign{len(campaigns)}"))
        where = ["--op", op, "--out", campaigns[-1].out]
        layoutfuzz("run", "--target", target, *where, *flags, status=status)
        return campaigns[-1]

    return start
