"""What the calls of the API share: in one test under pytest, and otherwise in the whole process."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from layoutfuzz._results import Report


@dataclass
class Session:
    root: Path = Path("layoutfuzz-out")
    overrides: dict[str, Any] = field(default_factory=dict)
    reports: list[Report] = field(default_factory=list)
    used: set[Path] = field(default_factory=set)
    script_calls: int = 0  # Those made by __main__, which a worker skips as it loads that script.

    def claim_folder(self, name: str) -> Path:
        """A folder that no other call of this session has. Earlier results there are deleted."""
        folder, count = self.root / name, 1
        while folder in self.used:
            count += 1
            folder = self.root / f"{name}-{count}"
        self.used.add(folder)
        if (folder / "summary.json").exists() or (folder / "findings").exists():
            shutil.rmtree(folder)
        return folder


_stack = [Session()]


def current() -> Session:
    return _stack[-1]


@contextlib.contextmanager
def activate(session: Session) -> Iterator[Session]:
    _stack.append(session)
    try:
        yield session
    finally:
        _stack.pop()
