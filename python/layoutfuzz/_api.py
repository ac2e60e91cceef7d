"""The Python API. It runs the program on a config, so isolation and shrinking are the same."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from layoutfuzz import _loading, _naming, _program, _session, _spec
from layoutfuzz._options import Options, config_from
from layoutfuzz._results import FindingsError, Report, UsageError
from layoutfuzz._spec import Kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

Names = str | Sequence[str]

_SKIPPED = Report(Path(), 0, {}, [], "")


def _words(names: Names) -> list[str]:
    return names.replace(",", " ").split() if isinstance(names, str) else list(names)


def _begin_call() -> bool:
    """False for a call that a worker skips as it loads the script that made it."""
    if _loading.is_rerun():
        return False
    _session.count_script_call()
    return True


def _search(
    kernel: Kernel | str,
    args: Mapping[str, Any] | None,
    reference: Kernel | str | None,
    spec: Mapping[str, Any],
    shortcuts: Mapping[str, Any],
    options: Options,
) -> Report:
    """`shortcuts` are the keys of a spec that have an argument of their own."""
    __tracebackhide__ = True
    name = _naming.label_of(kernel)
    out = Path(options["out"]) if "out" in options else _session.current().claim_folder(name)
    config = {**config_from(options), "target": _naming.target_of(kernel, out)}
    own = {**spec, **({} if args is None else {"args": dict(args)})}
    if "args" not in own:
        if shortcuts["ops"] is None:
            raise UsageError(
                "describe the kernel with args={...}, or name its ATen operator in op="
            )
        if own or reference or shortcuts["backward"] or shortcuts["layout"]:
            raise UsageError("reference, backward, layout and spec need args={...} too")
        dtypes = shortcuts["dtypes"] or _spec.parameter_dtypes(kernel)
        return _program.run({**config, "op": shortcuts["ops"], "dtypes": dtypes or None}, out)
    own |= {key: value for key, value in shortcuts.items() if value}
    own = _spec.completed(own, kernel, reference, out)
    chosen = [own["ops"], *([own["ops"] + ".backward"] if own.get("backward") else [])]
    return _program.run({**config, "spec": own, "op": chosen}, out)


def _raise_on_findings(report: Report) -> Report:
    __tracebackhide__ = True
    _session.current().reports.append(report)
    if report.findings:
        raise FindingsError(report)
    return report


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
    if not _begin_call():
        return _SKIPPED
    shortcuts = {"ops": op, "backward": backward, "layout": layout, "dtypes": dtypes}
    return _search(kernel, args, reference, spec or {}, shortcuts, options)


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
    return _raise_on_findings(report)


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
    if not _begin_call():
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
    spec = {"neg_bit": True} if any(t.is_neg() for t in example.tensors.values()) else {}
    shortcuts = {
        "ops": f"custom::{name}",
        "backward": request,
        "layout": layout,
        "dtypes": example.main_dtype(),
    }
    adapted = None if reference is None else example.adapt(reference)
    arguments = example.arguments(role_of)
    return _raise_on_findings(
        _search(example.adapt(kernel), arguments, adapted, spec, shortcuts, options)
    )
