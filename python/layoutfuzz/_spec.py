"""Completes the spec of an API call with what the kernel itself says."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from layoutfuzz import _naming, _parameters
from layoutfuzz._standalone.counterparts import counterparts
from layoutfuzz._standalone.module_parameters import module_behind, trainable_parameters

Kernel = Callable[..., Any]


def parameter_dtypes(kernel: Kernel | str) -> list[str]:
    """A module takes the dtypes of its parameters, unless the user says otherwise."""
    module = module_behind(kernel)
    weights = [] if module is None else module.parameters()
    return sorted({str(each.dtype) for each in weights if each.is_floating_point()})


def _warn_of_unmatched_parameters(kernel: Kernel | str, reference: Kernel) -> None:
    if count := sum(each is None for each in counterparts(kernel, reference)):
        warnings.warn(
            f"the reference holds no copy of {count} of the kernel's parameters, so their "
            "gradients are compared only with the kernel's own on packed inputs",
            stacklevel=_naming.depth_of_caller(),
        )


def _with_declared_writes(kernel: Kernel | str, args: Mapping[str, Any]) -> dict[str, Any]:
    """Copies the roles from an ATen operator's schema, which a spec of the user's own replaces."""
    keywords = [n for n, arg in args.items() if isinstance(arg, Mapping) and arg.get("keyword")]
    roles = _parameters.declared_writes(kernel, [n for n in args if n not in keywords], keywords)
    described = dict(args)
    for name, role in roles.items():
        given = args[name] if isinstance(args[name], Mapping) else {"shape": args[name]}
        described[name] = given if "value" in given else {"role": role, **given}
    return described


def _with_named_builders(spec: Mapping[str, Any], out: Path) -> dict[str, Any]:
    """A builder may be given as the function itself."""

    def named(owner: Any) -> Any:
        is_function = isinstance(owner, Mapping) and callable(owner.get("from"))
        return {**owner, "from": _naming.target_of(owner["from"], out)} if is_function else owner

    return {**named(spec), "args": {name: named(each) for name, each in spec["args"].items()}}


def completed(
    given: Mapping[str, Any], kernel: Kernel | str, reference: Kernel | str | None, out: Path
) -> dict[str, Any]:
    """Functions that no import can reach are pickled into `out`."""
    spec = _with_named_builders(given, out)
    if reference is not None:
        spec["reference"] = _naming.target_of(reference, out)
    if "dtypes" not in spec and (dtypes := parameter_dtypes(kernel)):
        spec["dtypes"] = dtypes
    if (request := spec.get("backward")) and trainable_parameters(kernel):
        spec["backward"] = {"parameters": True, **(request if isinstance(request, Mapping) else {})}
        if callable(reference):
            _warn_of_unmatched_parameters(kernel, reference)
    operator = _naming.operator_of(kernel)
    if operator is None:
        spec["args"] = _with_declared_writes(kernel, spec["args"])
    spec["ops"] = spec.get("ops") or operator or f"custom::{_naming.label_of(kernel)}"
    return spec
