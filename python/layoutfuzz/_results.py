"""What a campaign found, as the Python API hands it back."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

_MUTATION_HINT = (
    '\n\nIf the write is intended, give that argument "role": "mutated", "output" or "scratch"; '
    "check_call has mutated=, outputs= and scratch=."
)


class UsageError(ValueError):
    """A mistake in a spec or an option."""


class CannotTestError(RuntimeError):
    """The kernel or the device did not load, or an operator had no case that passed or failed."""


@dataclass(frozen=True)
class Finding:
    id: str
    op: str
    kind: str
    trigger: str
    file: Path  # The reproducer.


@dataclass(frozen=True)
class Report:
    out: Path
    cases: int
    outcomes: dict[str, int]
    findings: list[Finding]
    text: str = field(repr=False)  # As the command line prints it.

    @classmethod
    def load(cls, out: Path, text: str) -> Report:
        summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
        findings = [
            Finding(each["id"], each["op"], each["kind"], each["trigger"], out / each["file"])
            for each in summary["findings"]
        ]
        return cls(out, summary["cases"], summary["outcomes"], findings, text)


class FindingsError(AssertionError):
    """The kernel got a layout or a shape wrong."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        headline = "; ".join(f"{f.kind} in {f.op} ({f.trigger})" for f in self.report.findings)
        mutates = any(f.kind == "input_mutated" for f in self.report.findings)
        return f"{headline}\n\n{self.report.text}{_MUTATION_HINT if mutates else ''}"
