import json
import os
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LAYOUTFUZZ_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "bin" / "layoutfuzz"
KERNELS = ROOT / "tests" / "kernels"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a CUDA GPU")


def pytest_runtest_setup(item):
    has_gpu = shutil.which("nvidia-smi") and Path("/dev/nvidiactl").exists()
    if item.get_closest_marker("gpu") and not has_gpu:
        pytest.skip("no CUDA GPU on this machine")


def layoutfuzz(*arguments, status=None, **options):
    """Runs the built program, and checks its exit status when one is given."""
    command = [str(PROGRAM), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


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
