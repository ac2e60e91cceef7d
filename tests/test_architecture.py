"""Includes point one way, as docs/architecture.md says."""

import re

from conftest import ROOT

# Each folder, and the others that it may include.
MAY_INCLUDE = {
    "generators": [],
    "oracles/verdict": ["generators"],
    "oracles": ["generators"],
    "targets": ["generators", "oracles"],
    "reports": ["generators", "oracles/verdict", "oracles/tile"],
    "harness/link": ["generators", "oracles/verdict", "reports"],
    "harness/worker": ["generators", "oracles", "targets", "reports", "harness/link"],
    "harness/supervisor": ["generators", "oracles/verdict", "reports", "harness/link"],
}
WITHOUT_TORCH = ["generators", "oracles/verdict", "reports", "harness/link", "harness/supervisor"]


def includes_in(folder):
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")]
    assert files
    for file in files:
        for name in re.findall(r'^#include ["<](.+)[">]', file.read_text(), re.MULTILINE):
            yield file.relative_to(ROOT), name


def test_includes_point_down():
    upward = [
        f"{file} includes {name}"
        for folder, allowed in MAY_INCLUDE.items()
        for file, name in includes_in(folder)
        if (ROOT / name).is_file() and not name.startswith((folder, *allowed))
    ]
    assert upward == []


def test_the_core_needs_no_libtorch():
    names = {name for folder in WITHOUT_TORCH for _, name in includes_in(folder)}
    assert [name for name in names if name.startswith(("ATen/", "c10/", "torch/"))] == []
