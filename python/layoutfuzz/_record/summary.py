"""What a finished recording tells its user."""

from __future__ import annotations

import collections
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from layoutfuzz._record.folder import Folder
from layoutfuzz._record.merging import merge

_SHOWN_NAMES = 4


@dataclass(frozen=True)
class Recorded:
    """The outcome of recording."""

    out: Path
    entry_points: list[str]  # The operators of the target that this recording added.
    left_out: dict[str, str]  # Why, by name.
    text: str

    @property
    def target(self) -> str:
        return f"recorded:{self.out}"


def _line(entry: dict[str, Any]) -> str:
    count = len(entry["calls"])
    facts = [f"{count} call{'s' * (count != 1)}"]
    facts += [f"writes {', '.join(entry['roles'])}"] if "roles" in entry else []
    facts += ["backward"] if "backward" in entry else []
    facts += ["random"] if any(call["is_random"] for call in entry["calls"]) else []
    facts += [f"others left out: {entry['lost']}"] if "lost" in entry else []
    return f"  {entry['op']}  ({'; '.join(facts)})"


def _lines_of_reasons(left_out: dict[str, str], outer_of: dict[str, str]) -> list[str]:
    groups = collections.defaultdict(list)
    for name, reason in left_out.items():
        if name in outer_of:
            fate = "is left out" if outer_of[name] in left_out.keys() - outer_of else "was recorded"
            reason = f"it runs inside one that {fate}"
        groups[reason].append(name)
    return [
        f"  {reason}: {', '.join(names[:_SHOWN_NAMES])}"
        + (f" and {len(names) - _SHOWN_NAMES} more" if len(names) > _SHOWN_NAMES else "")
        for reason, names in groups.items()
    ]


def finish(folder: Folder, packages: Sequence[str]) -> Recorded:
    entries, omitted = merge(folder, packages)
    left_out = {each["op"]: each["reason"] for each in omitted}
    outer_of = {each["op"]: each["inside"] for each in omitted if each.get("inside")}
    for entry in entries:
        if "inside" in entry:
            left_out[entry["op"]] = f"it runs inside {entry['inside']}"
            outer_of[entry["op"]] = entry["inside"]
    outermost = [entry for entry in entries if "inside" not in entry]
    megabytes = (folder.budget - folder.bytes_left()) / (1 << 20)
    count = len(outermost)
    lines = [
        f"Recorded {count} entry point{'s' * (count != 1)}, with {megabytes:.1f} MiB of values"
    ]
    lines += map(_line, outermost)
    if left_out:
        lines += [f"Left out {len(left_out)}:", *_lines_of_reasons(left_out, outer_of)]
    if outermost:
        lines.append(f"Next: layoutfuzz run --target {shlex.quote(f'recorded:{folder.root}')}")
    printable = ("".join(c if c.isprintable() else "?" for c in line) for line in lines)
    return Recorded(folder.root, [e["op"] for e in outermost], left_out, "\n".join(printable))
