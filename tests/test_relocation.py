"""A reproducer finds its code from any directory, and after the repository has moved."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import layoutfuzz

FILES = {
    "ops/__init__.py": "",
    "ops/views.py": "def read(x):\n    return x.as_strided(x.shape, x.stride(), 0)\n",
    "ops/neg.py": "from ops.views import read\n\ndef neg(x):\n    return -read(x)\n",
    "reference.py": "def neg(x):\n    return -x\n",
    "spec.json": json.dumps(
        {"ops": "negate", "args": {"x": "[M, N]"}, "reference": "py:reference.py:neg"}
    ),
}


@pytest.mark.parametrize("source", ["ops/neg.py", "ops.neg", "{root}/ops/neg.py"])
def test_it_replays_wherever_the_repository_is(tmp_path, source):
    root, elsewhere = tmp_path / "repository", tmp_path / "elsewhere"
    elsewhere.mkdir()
    (root / "ops").mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).write_text(text)
    flags = ["--target", f"py:{source.format(root=root)}:neg", "--spec", "spec.json"]
    layoutfuzz("run", *flags, "--cases", 8, "--out", "found", cwd=root, status=1)

    (file,) = (root / "found" / "findings").iterdir()
    layoutfuzz("replay", shutil.copy(file, elsewhere), cwd=elsewhere, status=1)
    moved = root.rename(tmp_path / "moved")
    layoutfuzz("replay", moved / "found", cwd=elsewhere, status=1)

    script = layoutfuzz("export", moved / file.relative_to(root), cwd=elsewhere, status=0)
    done = subprocess.run([sys.executable, "-c", script.stdout], cwd=elsewhere, capture_output=True)
    assert b"AssertionError" in done.stderr, done.stderr

    # A copy tests its own code, although the original is still there.
    copy = shutil.copytree(moved, root)
    (moved / "ops" / "views.py").write_text("def read(x):\n    return x\n")
    layoutfuzz("replay", moved / "found", cwd=elsewhere, status=0)
    layoutfuzz("replay", copy / "found", cwd=elsewhere, status=1)
