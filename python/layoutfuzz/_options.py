"""The options of the Python API, and the config that they become."""

from __future__ import annotations

import difflib
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from layoutfuzz import _loading, _session
from layoutfuzz._results import UsageError

DEFAULT_CASES = 256
# Those of fuzz() and check_call(). A misspelt one arrives among the options.
_NAMED_ARGUMENTS = {
    *("args", "reference", "op", "backward", "layout", "dtypes", "spec"),
    *("mutated", "outputs", "scratch"),
}


class Options(TypedDict, total=False):
    """The flags of `layoutfuzz run`; docs/configuration.md describes them."""

    device: Any  # A name, or a torch.device.
    seed: int
    cases: int
    time: str | float
    deadline: str | float
    timeout: str | float
    jobs: int
    threads: int
    max_elements: int
    shrink_budget: int
    shrink_time: str | float
    fail_fast: bool
    strict: bool
    guard: bool
    large: bool
    without: Sequence[str]
    autotune: str
    rtol: float
    atol: float
    tolerances: Sequence[str | Mapping[str, Any]]
    imports: Sequence[str]
    env: Mapping[str, str]
    out: str | os.PathLike[str]


def config_from(options: Mapping[str, Any]) -> dict[str, Any]:
    for key in options.keys() - Options.__annotations__.keys():  # The program reports the rest.
        if near := difflib.get_close_matches(key, _NAMED_ARGUMENTS - {key}, 1, 0.8):
            raise UsageError(f"unknown argument '{key}'; did you mean '{near[0]}'?")
    config = {key: value for key, value in options.items() if key not in ("out", "rtol", "atol")}
    if tolerance := {key: options[key] for key in ("rtol", "atol") if key in options}:
        config["tolerances"] = [tolerance, *config.get("tolerances", ())]
    session = _session.current()
    if {"time", "cases"} & session.overrides.keys():
        config.update(time=None, cases=None)
    config.update(session.overrides)
    if all(config.get(key) is None for key in ("time", "cases", "deadline")):
        config["cases"] = DEFAULT_CASES
    config["device"] = str(config.get("device") or "cpu")
    folders = dict.fromkeys(map(_loading.short_path, _loading.added_search_path()))
    earlier_calls = max(session.script_calls - 1, 0)
    variables = {"PYTHONPATH": os.pathsep.join(folders), _loading.EARLIER_CALLS: earlier_calls}
    config["env"] = {**{k: v for k, v in variables.items() if v}, **config.get("env", {})}
    return config
