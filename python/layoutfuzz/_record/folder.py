"""The folder of a recording, while processes add to it."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from layoutfuzz._results import UsageError

MANIFEST = "recording.json"
DEFAULT_BUDGET = 1 << 30


def digest_of(data: Any, length: int = 16) -> str:
    return hashlib.sha256(data).hexdigest()[:length]


def write_atomically(path: Path, data: Any) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(data)
    partial.replace(path)


@dataclass(frozen=True)
class Folder:
    root: Path
    budget: int = DEFAULT_BUDGET  # Bytes, for the values of all tensors.

    @property
    def parts(self) -> Path:
        """Each process saves here at once what it learns, since it may never exit in order."""
        return self.root / "parts"

    @property
    def values(self) -> Path:
        return self.root / "values"

    def prepare(self) -> None:
        try:
            names = set(os.listdir(self.root)) if self.root.exists() else set()
            if names and MANIFEST not in names and not names <= {"parts", "values"}:
                raise UsageError(f"{self.root} is neither empty nor a recording; name another")
            self.parts.mkdir(parents=True, exist_ok=True)
            self.values.mkdir(exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot record into {self.root}: {error.strerror}") from None

    def bytes_left(self) -> int:
        used = 0
        for file in os.scandir(self.values):
            with contextlib.suppress(FileNotFoundError):  # Another process has renamed it.
                used += file.stat().st_size
        return self.budget - used

    def save_values(self, data: bytes) -> str:
        """Returns the file's name in `values`. Equal tensors share one."""
        name = f"{digest_of(data)}.bin"
        if not (self.values / name).exists():
            write_atomically(self.values / name, data)
        return name

    def save_part(self, name: str, part: dict[str, Any]) -> None:
        file = self.parts / f"{digest_of(name.encode())}-{os.getpid()}.json"
        write_atomically(file, json.dumps(part).encode())
