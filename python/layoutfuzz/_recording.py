"""layoutfuzz.record: the recorder, around a block of the user's own code."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from layoutfuzz._record.folder import DEFAULT_BUDGET, Folder
from layoutfuzz._record.merging import read_manifest
from layoutfuzz._record.start import Recording
from layoutfuzz._record.summary import Recorded, finish
from layoutfuzz._results import UsageError


class record:
    """Saves the calls that a `with` block makes to these packages, for the target `recorded:OUT`.

    `budget` bounds the bytes of stored values. Afterwards, `result` says what was recorded.
    """

    result: Recorded

    def __init__(
        self,
        package: str | Sequence[str],
        out: str | os.PathLike[str],
        *,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        self._packages = [package] if isinstance(package, str) else list(package)
        if not self._packages or not all(isinstance(each, str) for each in self._packages):
            raise UsageError("name the package to record, as in record('conch', 'calls')")
        self._folder = Folder(Path(out), budget)
        self._absolute = Folder(Path(out).absolute(), budget)  # The block may change directory.
        self._recording = Recording(self._packages, self._absolute)

    def __enter__(self) -> record:
        read_manifest(self._reachable())
        self._reachable().prepare()
        self._recording.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._recording.stop()
        self.result = finish(self._reachable(), self._packages)

    def _reachable(self) -> Folder:
        """As the user named it, for as long as that name leads there."""
        is_same = self._folder.root.absolute() == self._absolute.root
        return self._folder if is_same else self._absolute
