"""All that one process knows of one entry point. merging.py joins what each has saved."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from layoutfuzz._loading import added_search_path
from layoutfuzz._record import forms
from layoutfuzz._record.arguments import Arguments
from layoutfuzz._record.entry_points import EntryPoint
from layoutfuzz._record.folder import Folder

_MOST_SIGHTINGS = 16


class Log:
    def __init__(self, entry: EntryPoint, folder: Folder) -> None:
        self._entry, self._folder = entry, folder
        self.calls: dict[str, dict[str, Any]] = {}  # By the key of their form.
        self.sightings: dict[str, list[dict[str, Any]]] = {}  # By structure.
        self.features: set[str] = set()
        self.reason: str | None = None  # Why a call was first left out.
        self.lost: str | None = None  # Why a call that may have had a new form was not stored.
        self.error: str | None = None  # What the first call that raised said.
        self.idle_calls = 0  # Those that launched or computed nothing.

    def leave_out(self, reason: str) -> None:
        if self.reason is None:
            self.reason = reason
            self.save()

    def lose(self, reason: str) -> None:
        if self.lost is None:
            self.lost = reason
            self.save()

    def note_error(self, error: str) -> None:
        if self.error is None and not self.calls:
            self.error = error
            self.save()

    def note_sizes(self, form: forms.Form, flat: Arguments) -> bool:
        """Even a call that is not kept shows which sizes go together. True if that is new."""
        known = self.calls.get(form.key)
        is_new = known is not None and form.dtype not in known["dtypes"]
        if known is not None and is_new:
            known["dtypes"].append(form.dtype)
        seen = self.sightings.setdefault(form.structure, [])
        sizes = forms.sizes_of(flat) if len(seen) < _MOST_SIGHTINGS else None
        if sizes is None or any(each["sizes"] == sizes for each in seen):
            return is_new
        seen.append({"sizes": sizes, "largest": forms.largest_indices(flat)})
        return True

    def save(self, inside: str | None = None) -> None:
        entry = self._entry
        part = {
            "op": entry.op,
            "callable": entry.target,
            "imports": entry.imports,
            "search_path": list(map(os.path.abspath, added_search_path())) if self.calls else [],
            "calls": self.calls,
            "sightings": self.sightings,
            "reason": self.reason,
            "lost": self.lost,
            "error": self.error,
            "inside": inside,
        }
        with contextlib.suppress(OSError):  # A full disk must not fail the user's tests.
            self._folder.save_part(entry.target + entry.op, part)
