"""Patches triton.language from a list, where the interpreter searches it at every launch."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import triton.language as tl

_ABSENT = object()
_Snapshot = list[dict[str, Any]]
_Changes = list[tuple[Any, str, Any]]


def _snapshot(owners: list[Any]) -> _Snapshot:
    return [dict(vars(owner)) for owner in owners]


def _changes(owners: list[Any], old: _Snapshot, new: _Snapshot) -> _Changes:
    return [
        (owner, name, after.get(name, _ABSENT))
        for owner, before, after in zip(owners, old, new, strict=True)
        for name in before | after
        if before.get(name, _ABSENT) is not after.get(name, _ABSENT)
    ]


def _apply(changes: _Changes) -> None:
    for owner, name, value in changes:
        if value is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, value)


def _is_bound_builtin(value: Any) -> bool:
    return str(getattr(value, "__qualname__", "")).startswith("_patch_attr.")


class _Patch:
    """What the interpreter's patch did once. Before 3.6 it is never taken back."""

    def __init__(self, scope: Any, wrap: Callable[[Any], Any]) -> None:
        touched = [owner for owner, *_ in scope._changes] if scope else []
        self._owners = list(dict.fromkeys([tl, tl.core, tl.math, tl.tensor, *touched]))
        plain = _snapshot(self._owners)
        fast = [{k: wrap(v) if _is_bound_builtin(v) else v for k, v in x.items()} for x in plain]
        if scope:
            scope.restore()
        self._idle = _snapshot(self._owners)
        self._changes = _changes(self._owners, self._idle, fast)
        self._undoing = _changes(self._owners, fast, self._idle)
        if not scope:
            _apply(self._changes)
            self._idle, self._changes = fast, []
        self._is_lasting = not scope

    def is_current(self) -> bool:
        """A library may add to the language, or replace part of it, between launches."""
        return all(
            len(now) == len(then) and all(map(operator.is_, now.values(), then.values()))
            for now, then in zip(map(vars, self._owners), self._idle, strict=True)
        )

    def apply(self) -> None:
        _apply(self._changes)

    def restore(self) -> None:
        _apply(self._undoing)

    def withdraw(self) -> None:
        if self._is_lasting:
            self.restore()


class LanguagePatcher:
    """Takes the place of the interpreter's `_patch_lang`, and has `wrap` wrap each builtin."""

    def __init__(self, patch_language: Callable[[Any], Any], wrap: Callable[[Any], Any]) -> None:
        self._patch_language, self._wrap = patch_language, wrap
        self._patch: _Patch | None = None

    def __call__(self, kernel: Any) -> _Patch:
        if not (self._patch and self._patch.is_current()):
            self._patch = _Patch(self._patch_language(kernel), self._wrap)
        self._patch.apply()
        return self._patch

    def withdraw(self) -> None:
        if self._patch:
            self._patch.withdraw()
