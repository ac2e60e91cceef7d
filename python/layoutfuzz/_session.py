"""What the calls of the API share: in one test under pytest, and otherwise in the whole process."""

from __future__ import annotations

import contextlib
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from layoutfuzz._loading import file_of, is_installed
from layoutfuzz._results import Report


@dataclass
class Session:
    root: Path = Path("layoutfuzz-out")
    overrides: dict[str, Any] = field(default_factory=dict)
    reports: list[Report] = field(default_factory=list)
    used: set[Path] = field(default_factory=set)
    script_calls: int = 0  # A worker that loads the user's script skips all but the last.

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


def count_script_call() -> None:
    """Every call counts, as it will in the worker: one through a helper, or one that fails."""
    script = file_of(sys.modules["__main__"])
    is_in_test = len(_stack) > 1
    if script and not is_installed(script) and not is_in_test:
        current().script_calls += 1


@contextlib.contextmanager
def activate(session: Session) -> Iterator[Session]:
    _stack.append(session)
    try:
        yield session
    finally:
        _stack.pop()
