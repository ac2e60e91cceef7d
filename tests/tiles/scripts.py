"""Runs a tile finding's exported script where neither layoutfuzz nor PyTorch can be imported."""

import subprocess
import sys

from conftest import layoutfuzz

ALONE = (
    "import runpy, sys; sys.modules.update(layoutfuzz=None, torch=None); "
    "runpy.run_path('script.py', run_name='__main__')"
)


def run_exported(file, folder, *flags, status):
    script = layoutfuzz("export", file, "--as", "python", *flags, status=0).stdout
    (folder / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "-c", ALONE], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done
