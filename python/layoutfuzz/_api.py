"""The Python API. It runs the program on a config, so isolation and shrinking are the same."""

from __future__ import annotations

import difflib
import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from layoutfuzz import _loading, _naming, _parameters, _program, _session
from layoutfuzz._results import FindingsError, Report, UsageError
from layoutfuzz._standalone.counterparts import counterparts
from layoutfuzz._standalone.module_parameters import module_behind, trainable_parameters

if TYPE_CHECKING:
    from typing_extensions import Unpack

Kernel = Callable[..., Any]
Names = str | Sequence[str]

DEFAULT_CASES = 256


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


_SKIPPED = Report(Path(), 0, {}, [], "")


def _words(names: Names) -> list[str]:
    return names.replace(",", " ").split() if isinstance(names, str) else list(names)


def _config_from(options: Mapping[str, Any]) -> dict[str, Any]:
    named = [
        "args",
        "reference",
        "op",
        "backward",
        "layout",
        "dtypes",
        "spec",
        "mutated",
        "outputs",
    ]
    for key in options.keys() - Options.__annotations__.keys():  # The program reports the rest.
        if near := difflib.get_close_matches(key, set(named) - {key}, 1, 0.8):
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
    variables = {"PYTHONPATH": _naming.search_path(), _loading.EARLIER_CALLS: session.script_calls}
    config["env"] = {**{k: v for k, v in variables.items() if v}, **config.get("env", {})}
    session.script_calls += _naming.calling_module().__name__ == "__main__"
    return config


def _parameter_dtypes(kernel: Kernel | str) -> list[str]:
    """A module takes the dtypes of its parameters, unless the user says otherwise."""
    module = module_behind(kernel)
    weights = [] if module is None else module.parameters()
    return sorted({str(each.dtype) for each in weights if each.is_floating_point()})


def _warn_of_unmatched_parameters(kernel: Kernel | str, reference: Kernel) -> None:
    if count := sum(each is None for each in counterparts(kernel, reference)):
        warnings.warn(
            f"the reference holds no copy of {count} of the kernel's parameters, so their "
            "gradients are compared only with the kernel's own on packed inputs",
            stacklevel=4,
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


def fuzz(
    kernel: Kernel | str,
    args: Mapping[str, Any] | None = None,
    *,
    reference: Kernel | str | None = None,
    op: str | None = None,
    backward: bool | Mapping[str, Any] = False,
    layout: Names = (),
    dtypes: str | Sequence[Any] = (),
    spec: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Searches for inputs that `kernel` gets wrong, and returns what was found.

    `args` gives each argument's shape or value in the spec language; `spec` holds any other keys
    of a spec. Without `args`, `op` names the ATen operator that the kernel implements. Without a
    `reference`, the kernel on packed inputs is its own.
    """
    __tracebackhide__ = True
    if _loading.is_rerun():
        return _SKIPPED
    name = _naming.label_of(kernel)
    out = Path(options["out"]) if "out" in options else _session.current().claim_folder(name)
    config = {**_config_from(options), "target": _naming.target_of(kernel, out)}
    own = {**(spec or {}), **({} if args is None else {"args": dict(args)})}
    if "args" not in own:
        if op is None:
            raise UsageError(
                "describe the kernel with args={...}, or name its ATen operator in op="
            )
        if own or reference or backward or layout:
            raise UsageError("reference, backward, layout and spec need args={...} too")
        dtypes = dtypes or _parameter_dtypes(kernel)
        return _program.run({**config, "op": op, "dtypes": dtypes or None}, out)
    own = _with_named_builders(own, out)
    if reference is not None:
        own["reference"] = _naming.target_of(reference, out)
    shortcuts = {"backward": backward, "layout": layout, "dtypes": dtypes}
    own.update({key: value for key, value in shortcuts.items() if value})
    if "dtypes" not in own and (own_dtypes := _parameter_dtypes(kernel)):
        own["dtypes"] = own_dtypes
    if own.get("backward") and trainable_parameters(kernel):
        request = own["backward"]
        own["backward"] = {"parameters": True, **(request if isinstance(request, Mapping) else {})}
        if callable(reference):
            _warn_of_unmatched_parameters(kernel, reference)
    if _naming.operator_of(kernel) is None:
        own["args"] = _with_declared_writes(kernel, own["args"])
    own["ops"] = op or own.get("ops") or _naming.operator_of(kernel) or f"custom::{name}"
    chosen = [own["ops"], *([own["ops"] + ".backward"] if own.get("backward") else [])]
    return _program.run({**config, "spec": own, "op": chosen}, out)


def check(
    kernel: Kernel | str,
    args: Mapping[str, Any] | None = None,
    *,
    reference: Kernel | str | None = None,
    op: str | None = None,
    backward: bool | Mapping[str, Any] = False,
    layout: Names = (),
    dtypes: str | Sequence[Any] = (),
    spec: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Report:
    """As fuzz(), but raises FindingsError, an AssertionError, when something is found."""
    __tracebackhide__ = True
    report = fuzz(
        kernel,
        args,
        reference=reference,
        op=op,
        backward=backward,
        layout=layout,
        dtypes=dtypes,
        spec=spec,
        **options,
    )
    _session.current().reports.append(report)
    if report.findings:
        raise FindingsError(report)
    return report


def check_call(
    kernel: Kernel,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    reference: Kernel | None = None,
    backward: bool = False,
    layout: Names = (),
    mutated: Names = (),
    outputs: Names = (),
    scratch: Names = (),
    **options: Unpack[Options],
) -> Report:
    """As check(), for the one call kernel(*args, **kwargs): only its tensors' layouts vary.

    The kernel may overwrite those that its schema says it does, and those named in `mutated` (read
    first), `outputs` (not read) and `scratch` (not compared). The example's own are never touched.
    """
    __tracebackhide__ = True
    if _loading.is_rerun():
        return _SKIPPED
    from layoutfuzz._example import Example

    example = Example(kernel, args, kwargs or {})
    roles = {"mutated": mutated, "output": outputs, "scratch": scratch}
    role_of = {name: role for role, names in roles.items() for name in _words(names)}
    request = example.backward(reference or kernel) if backward else {}
    for name, grad in request.get("grads", {}).items():
        grad["role"] = role_of.pop(name, "input")
    sizes = [tensor.numel() for tensor in example.tensors.values()]
    sizes += [math.prod(grad["shape"]) for grad in request.get("grads", {}).values()]
    options.setdefault("device", example.device())
    options.setdefault("max_elements", max(1, *sizes))
    name = _naming.label_of(kernel)
    if "out" not in options:
        options["out"] = _session.current().claim_folder(name)
    return check(
        example.adapt(kernel),
        example.arguments(role_of),
        reference=None if reference is None else example.adapt(reference),
        op=f"custom::{name}",
        backward=request,
        layout=layout,
        dtypes=example.main_dtype(),
        spec={"neg_bit": True} if any(t.is_neg() for t in example.tensors.values()) else None,
        **options,
    )
