"""Includes point one way, as docs/architecture.md says."""

import re

from conftest import ROOT

BRIDGE = "targets/torch/bridge/"
# Each room may include those before it.
ROOMS = [
    "support",
    *(f"generators/{name}" for name in ("case", "spec", "draw", "recorded", "shrink")),
    *(f"generators/{name}" for name in ("trigger", "tile", "domain")),
    *(f"oracles/{name}" for name in ("verdict", "compare", "tile", "site", "memory", "check")),
    "oracles/watch",
    "targets",
    *(f"reports/{name}" for name in ("formats", "render", "export", "pages")),
    *(f"harness/{name}" for name in ("protocol", "steering", "worker", "process", "target")),
    *(f"harness/{name}" for name in ("triage", "campaign", "replay")),
    *(f"harness/{name}" for name in ("gate", "guided", "bench", "bisect")),
    "tools",
]


def rank_of(path):
    return next(rank for rank, room in enumerate(ROOMS) if path.startswith(room + "/"))


def includes():
    for top in {room.split("/")[0] for room in ROOMS}:
        for file in (ROOT / top).rglob("*"):
            if file.suffix in (".h", ".cpp"):
                for name in re.findall(r'^#include ["<](.+)[">]', file.read_text(), re.MULTILINE):
                    yield str(file.relative_to(ROOT)), name


def test_includes_point_one_way():
    own = [(file, name) for file, name in includes() if (ROOT / name).is_file()]
    assert own
    assert [(file, name) for file, name in own if rank_of(name) > rank_of(file)] == []


def test_libtorch_is_in_one_room():
    users = {file for file, name in includes() if name.startswith(("ATen/", "c10/", "torch/"))}
    assert users
    assert [file for file in users if not file.startswith(BRIDGE)] == []


def test_the_bridge_stands_alone_behind_its_table():
    own = [(file, name) for file, name in includes() if (ROOT / name).is_file()]
    crossing = {name for file, name in own if file.startswith(BRIDGE) != name.startswith(BRIDGE)}
    assert crossing == {BRIDGE + "table.h"}


def test_the_supervisor_runs_no_kernel():
    supervisor = tuple(f"{room}/" for room in ROOMS[ROOMS.index("harness/process") : -1])
    crossing = [
        (file, name)
        for file, name in includes()
        if file.startswith((*supervisor, "reports/", "tools/cli/"))
        and name.startswith(
            ("oracles/memory/", "oracles/check/", "oracles/watch/", "targets/", "harness/worker/")
        )
    ]
    assert crossing == []
