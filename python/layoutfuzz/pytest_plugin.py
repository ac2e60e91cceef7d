"""Gives each test a folder for its reproducers, and has flags that record and lengthen searches."""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from layoutfuzz import _session
from layoutfuzz._pytest_recording import RecordThenFuzz

_OVERRIDES = {
    "time": "search this long in each check, as in 30s or 10m",
    "cases": "try this many cases in each check",
    "seed": "the seed of all cases",
    "device": "run every check on this device",
    "jobs": "use this many workers in each check",
}
_PROPERTY = "layoutfuzz_replay"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("layoutfuzz")
    for name, purpose in _OVERRIDES.items():
        group.addoption(f"--layoutfuzz-{name}", metavar=name.upper(), help=purpose)
    group.addoption(
        "--layoutfuzz-out", metavar="DIR", default="layoutfuzz-out", help="where reproducers go"
    )
    group.addoption(
        "--layoutfuzz-record",
        metavar="PACKAGE",
        action="append",
        help="record the tests' calls to this package, and then fuzz them",
    )


def _overrides_in(config: pytest.Config) -> dict[str, str]:
    given = {name: config.getoption(f"layoutfuzz_{name}") for name in _OVERRIDES}
    return {name: value for name, value in given.items() if value is not None}


def pytest_configure(config: pytest.Config) -> None:
    packages = config.getoption("layoutfuzz_record")
    if packages and not config.getoption("collectonly") and not config.getoption("help"):
        root = Path(config.getoption("layoutfuzz_out"))
        config.pluginmanager.register(RecordThenFuzz(config, packages, root, _overrides_in(config)))


def _folder_name(item: pytest.Item) -> str:
    digest = hashlib.sha256(item.nodeid.encode()).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', item.name).strip('-')[:80]}-{digest}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    root = Path(item.config.getoption("layoutfuzz_out")) / _folder_name(item)
    with _session.activate(_session.Session(root, _overrides_in(item.config))) as session:
        yield
    # Properties reach the summary from xdist's workers too, and appear in JUnit files.
    item.user_properties += [
        (_PROPERTY, str(report.out)) for report in session.reports if report.findings
    ]


def pytest_terminal_summary(terminalreporter: Any) -> None:
    folders = [
        value
        for report in terminalreporter.getreports("failed")
        for name, value in getattr(report, "user_properties", ())
        if name == _PROPERTY
    ]
    if folders:
        terminalreporter.section("layoutfuzz reproducers")
    for folder in folders:
        terminalreporter.line(f"layoutfuzz replay {shlex.quote(folder)}")
