"""Joins what the processes saved into recording.json. docs/formats.md describes that file."""

from __future__ import annotations

import collections
import json
import os
import shutil
from collections.abc import Iterable, Sequence
from typing import Any

from layoutfuzz._record.folder import MANIFEST, Folder, write_atomically
from layoutfuzz._results import UsageError

FORMAT_VERSION = 1
_MOST_CALLS = 4
_MOST_CALLS_FOR_TENSORS = 6  # Beyond the first number, only for an argument not yet seen.
_MOST_SIGHTINGS = 32

Json = dict[str, Any]


def _union(lists: Iterable[Iterable[Any]]) -> list[Any]:
    return list(dict.fromkeys(item for each in lists for item in each))


def _one_for_each_form(parts: list[Json]) -> list[Json]:
    forms = collections.defaultdict(list)
    for part in parts:
        for key, call in part["calls"].items():
            forms[key].append(call)
    calls = []
    for _, alike in sorted(forms.items()):
        alike.sort(key=lambda call: (call["cost"], json.dumps(call["args"])))
        calls.append({**alike[0], "dtypes": _union(call["dtypes"] for call in alike)})
    return calls


def _most_diverse(calls: list[Json]) -> list[Json]:
    """The cheapest call, then each time the one that adds the most."""
    direct = [call for call in calls if not call["inside"]]
    first, *rest = sorted(direct or calls, key=lambda call: call["cost"])
    # One operator has one list of parameters, and runs in one context.
    rest = [
        call
        for call in rest
        if all(call[key] == first[key] for key in ("positional", "device"))
        and call["context"].get("autocast") == first["context"].get("autocast")
    ]
    kept, seen = [first], set(first["features"])

    def gain(call: Json) -> tuple[int, int]:
        new = set(call["features"]) - seen
        return sum(feature.endswith(": tensor") for feature in new), len(new)

    while rest and len(kept) < _MOST_CALLS_FOR_TENSORS:
        best = rest.pop(rest.index(max(rest, key=gain)))
        if gain(best) < ((0, 1) if len(kept) < _MOST_CALLS else (1, 0)):
            break
        kept.append(best)
        seen.update(best["features"])
    return kept


def _optional(calls: list[Json]) -> list[str]:
    """The arguments that some call leaves out, where passing None would not mean the same."""
    names = _union(call["args"] for call in calls)
    return [n for n in names if any(n not in c["args"] or n in c["omitted"] for c in calls)]


def _parameters(calls: list[Json]) -> tuple[list[str], list[str]]:
    """The positional and the keyword parameters, less those that no call passes."""
    names = _union(call["args"] for call in calls)
    unused = {n for n in names if all(n in call["defaulted"] for call in calls)}
    positional, fixed = calls[0]["positional"], _union(call["by_position"] for call in calls)
    gaps = {*unused, *_optional(calls)}
    count = next((i for i, name in enumerate(positional) if name in gaps), len(positional))
    count = max(
        [count, *(i + 1 for i, n in enumerate(positional) if n in fixed and n not in unused)]
    )
    others = [name for name in names if name not in unused and name not in positional[:count]]
    return positional[:count], others


def _backward(calls: list[Json]) -> Json | None:
    requests = [call["backward"] for call in calls if call["backward"]]
    requests = [each for each in requests if each["seen"]] or requests
    if not requests:
        return None
    count = max(len(each["results"]) for each in requests)
    flags = [any(each["results"][i : i + 1] == [True] for each in requests) for i in range(count)]
    return {"wrt": _union(each["wrt"] for each in requests), "results": flags}


def _entry_point(parts: list[Json]) -> Json:
    everything = _one_for_each_form(parts)
    calls = _most_diverse(everything)
    positional, keywords = _parameters(calls)
    names = positional + keywords
    roles: dict[str, str] = {}
    for call in everything:
        roles |= {
            n: r for n, r in call["roles"].items() if n in names and roles.get(n) != "scratch"
        }

    def stored(call: Json) -> Json:
        seen = [each for part in parts for each in part["sightings"].get(call["structure"], [])]
        distinct = sorted({json.dumps(each) for each in seen})[:_MOST_SIGHTINGS]
        return {
            "args": {name: call["args"].get(name) for name in names},
            **{key: call[key] for key in ("dtypes", "seconds", "is_random")},
            "sightings": [json.loads(each) for each in distinct],
        }

    entry = {
        **{key: parts[0][key] for key in ("op", "callable")},
        "imports": _union(part["imports"] for part in parts),
        "modules": _union(call["modules"] for call in calls),
        **{key: calls[0][key] for key in ("device", "inside")},
        "results": min(call["results"] for call in calls),
        "keyword": keywords,
        "optional": [name for name in _optional(calls) if name in keywords],
        **{
            key: [name for name in _union(call[key] for call in calls) if name in names]
            for key in ("hidden", "tuple", "host", "may_hold_indices")
        },
        "roles": roles,
        "backward": _backward(calls),
        "only_tensors": any(call["only_tensors"] for call in calls),
        "context": {key: value for call in calls for key, value in call["context"].items()},
        "objects": {
            label: node
            for call in calls
            for label, node in call["objects"].items()
            if any(call["args"].get(name) == label for name in names)
        },
        "lost": min((part["lost"] for part in parts if part["lost"]), default=None),
        "calls": [stored(call) for call in calls],
    }
    return {key: value for key, value in entry.items() if value}


def _why_left_out(parts: list[Json]) -> Json:
    reasons = sorted(part["reason"] for part in parts if part["reason"])
    outer = sorted(part["inside"] for part in parts if part["inside"])
    if outer and not reasons:
        return {"reason": f"it runs inside {outer[0]}", "inside": outer[0]}
    errors = sorted(f"it raised {part['error']}" for part in parts if part.get("error"))
    return {"reason": next(iter(reasons + errors), "no call of it returned")}


def _files_of(entries: list[Json]) -> set[str]:
    values = [v for entry in entries for call in entry["calls"] for v in call["args"].values()]
    members = [m for value in values for m in (value if isinstance(value, list) else [value])]
    return {member["file"] for member in members if isinstance(member, dict) and "file" in member}


def read_manifest(folder: Folder) -> Json:
    """An empty recording, where there is none yet."""
    file = folder.root / MANIFEST
    empty: Json = {"packages": [], "search_path": [], "entry_points": [], "left_out": []}
    try:
        manifest: Json = json.loads(file.read_bytes()) if file.exists() else empty
        if manifest.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise ValueError("a later layoutfuzz wrote it; upgrade")
        _files_of(manifest["entry_points"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"cannot add to {file}: {error}") from None
    return {**empty, **manifest}


def merge(folder: Folder, packages: Sequence[str]) -> tuple[list[Json], list[Json]]:
    """Returns the entry points that were recorded now, and those that were left out.

    They replace those of the same names in an earlier recording, whose others stay.
    """
    by_name = collections.defaultdict(list)
    for file in sorted(folder.parts.glob("[!.]*.json")):
        part = json.loads(file.read_bytes())
        by_name[part["op"], part["callable"]].append(part)
    recorded: dict[str, Json] = {}
    left_out = []
    for (name, _), parts in sorted(by_name.items()):
        if not any(part["calls"] for part in parts):
            left_out.append({"op": name, **_why_left_out(parts)})
        elif name in recorded:  # An operator, and a function of its name that calls it.
            recorded[f"python.{name}"] = {**_entry_point(parts), "op": f"python.{name}"}
        else:
            recorded[name] = _entry_point(parts)
    earlier = read_manifest(folder)
    entries = {entry["op"]: entry for entry in earlier["entry_points"]} | recorded
    reasons = {each["op"]: each for each in [*earlier["left_out"], *left_out]}
    folders = _union(part["search_path"] for parts in by_name.values() for part in parts)
    # From the recording, so that it can move with the repository around it.
    relative = [os.path.relpath(each, folder.root.resolve()) for each in folders]
    manifest = {
        "format_version": FORMAT_VERSION,
        "packages": _union([earlier["packages"], packages]),
        "search_path": _union([relative, earlier["search_path"]]),
        "entry_points": [entry for _, entry in sorted(entries.items())],
        "left_out": [each for name, each in sorted(reasons.items()) if name not in entries],
    }
    write_atomically(folder.root / MANIFEST, json.dumps(manifest).encode())
    needed = _files_of(list(entries.values()))
    for file in folder.values.iterdir():
        if file.name not in needed:
            file.unlink()
    shutil.rmtree(folder.parts, ignore_errors=True)
    return list(recorded.values()), [each for each in left_out if each["op"] not in recorded]
