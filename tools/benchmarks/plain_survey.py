"""What a user would write instead: a plain layout survey of 73 FlagGems operators on CUDA.

Each operator gets a process and a fixed time. One JSON row for each goes to standard output, with
the first failure of each kind: "layout", "any_layout" or "raise".
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

SIZES = [1, 2, 3, 5, 7, 16, 17, 20, 32, 33, 64]
LAYOUTS = ["contiguous", "permuted", "stepped", "offset", "padded", "expanded"]
Arguments = Callable[[], list[Any]]
source = random.Random(0)


def shape(low: int = 1, high: int = 3) -> list[int]:
    return [source.choice(SIZES) for _ in range(source.randint(low, high))]


def view(sizes: list[int], below: int | None = None, written: bool = False) -> Any:
    """Floats; with `below`, indices, or a mask where it is negative."""
    import torch

    layout = source.choice(LAYOUTS[:-1] if written else LAYOUTS)
    order = list(range(len(sizes)))
    if layout == "permuted":
        source.shuffle(order)
    strides, span = [0] * len(sizes), 2 if layout == "stepped" else 1
    for dim in reversed(order):
        strides[dim] = span
        span = span * sizes[dim] + (3 if layout == "padded" else 0)
    if layout == "expanded":
        strides[source.randrange(len(sizes))] = 0
    offset = int(layout in ("offset", "stepped"))
    span += offset + 4096
    if below is None:
        storage = torch.randn(span)
    else:
        storage = torch.rand(span) < 0.5 if below < 0 else torch.randint(below, (span,))
    return storage.cuda().as_strided(sizes, strides, offset)


def along(build: Callable[[list[int], int], list[Any]], low: int = 1, high: int = 3) -> Arguments:
    def arguments() -> list[Any]:
        sizes = shape(low, high)
        return build(sizes, source.randrange(len(sizes)))

    return arguments


def image() -> Any:
    return view([2, 3, source.randint(3, 9), source.randint(3, 9)])


def softmax_gradient(sizes: list[int], dim: int) -> list[Any]:
    gradient, output = view(sizes), view(sizes)
    return [gradient, output, dim, output.dtype]


FAMILIES: dict[str, Arguments] = {
    "abs neg exp sigmoid tanh gelu silu relu sin cos erf floor ceil log1p hardsigmoid softplus "
    "selu sgn sinh_ relu6 zeros_like i0 asinh_ digamma_ logit": lambda: [view(shape(), None, True)],
    "add.Tensor mul.Tensor maximum fmin hypot logaddexp atan2 "
    "special_chebyshev_polynomial_v mse_loss": along(lambda s, _: [view(s), view(s)]),
    "argmin argmax max.dim min.dim cumsum cummax cummin prod.dim_int sort": along(
        lambda s, d: [view(s), d]
    ),
    "sum.dim_IntList mean.dim amax flip var_mean.correction": along(lambda s, d: [view(s), [d]]),
    "sum mean max min prod triu tril trace": lambda: [view(shape(2, 2))],
    "_softmax _log_softmax": along(lambda s, d: [view(s), d, False]),
    "_softmax_backward_data _log_softmax_backward_data": along(softmax_gradient),
    "topk": along(lambda s, _: [view(s), source.randint(1, min(5, s[-1])), len(s) - 1]),
    "_weight_norm_interface": along(lambda s, _: [view(s), view([s[0], 1]), 0], 2, 2),
    "native_layer_norm": along(lambda s, _: [view(s), s[-1:], view(s[-1:]), view(s[-1:]), 1e-5], 2),
    "mm": along(lambda s, _: [view(s[:2]), view(s[1:])], 3, 3),
    "mv": along(lambda s, _: [view(s), view(s[1:])], 2, 2),
    "dot": along(lambda s, _: [view(s), view(s)], 1, 1),
    "index_select": along(lambda s, d: [view(s), d, view([source.choice(SIZES)], s[d])]),
    "gather": along(lambda s, d: [view(s), d, view(s, s[d])]),
    "embedding": along(lambda s, _: [view(s), view(shape(1, 2), s[0])], 2, 2),
    "cat stack": along(lambda s, d: [[view(s), view(s)], d]),
    "masked_fill.Scalar": along(lambda s, _: [view(s), view(s, -1), 2.0]),
    "where.self": along(lambda s, _: [view(s, -1), view(s), view(s)]),
    "fill_.Scalar": lambda: [view(shape(), written=True), 2.0],
    "constant_pad_nd": lambda: [view(shape()), [1, 2], 0.5],
    "avg_pool2d max_pool2d_with_indices": lambda: [image(), [2, 2], [1, 1]],
    "upsample_nearest2d": lambda: [image(), [10, 11]],
}
OPERATORS = {name: draw for names, draw in FAMILIES.items() for name in names.split()}


def mapped(arguments: list[Any], change: Callable[[Any], Any]) -> list[Any]:
    return [
        mapped(each, change)
        if type(each) is list
        else change(each)
        if hasattr(each, "stride")
        else each
        for each in arguments
    ]


def pin_first_configuration() -> None:
    import triton

    initialise = triton.runtime.Autotuner.__init__

    def pinned(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        self.configs = self.configs[:1]

    triton.runtime.Autotuner.__init__ = pinned


def survey(name: str, seconds: float) -> dict[str, Any]:
    import torch

    if os.environ.get("PIN_AUTOTUNE"):
        pin_first_configuration()
    import flag_gems

    row: dict[str, Any] = {"op": name, "cases": 0}
    kernel = {entry[0]: entry[1] for entry in flag_gems._FULL_CONFIG}.get(name)
    packet, _, overload = name.partition(".")
    native = getattr(getattr(torch.ops.aten, packet), overload or "default")

    def packed(arguments: list[Any]) -> list[Any]:
        return mapped(arguments, lambda x: x.clone(memory_format=torch.contiguous_format))

    def agrees(got: Any, wanted: Any) -> bool:
        got, wanted = (x if isinstance(x, (tuple, list)) else [x] for x in (got, wanted))
        return all(
            a.numel() == b.numel()
            and torch.allclose(a.double().flatten(), b.double().flatten(), 1e-2, 1e-2, True)
            for a, b in zip(got[:1] if name in ("topk", "sort") else got, wanted, strict=False)
        )

    start = time.time()
    while kernel and time.time() - start < seconds and "CUDA" not in row.get("raise", ""):
        arguments = OPERATORS[name]()
        twin = packed(arguments)
        shown = str(mapped(arguments, lambda x: (list(x.shape), x.stride(), x.storage_offset())))
        row["cases"] += 1
        try:
            wanted = native(*packed(arguments))
            if not agrees(kernel(*arguments), wanted):
                row.setdefault("layout" if agrees(kernel(*twin), wanted) else "any_layout", shown)
        except Exception as error:
            if "raise" not in row or "CUDA" in repr(error)[:80]:
                row["raise"] = shown + repr(error)[:80]
    return row


def in_own_process(name: str, seconds: float) -> str:
    command = [sys.executable, __file__, "--seconds", str(seconds), "--one", name]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds + 45)
    except subprocess.TimeoutExpired:
        return json.dumps({"op": name, "died": "timeout"})
    if done.returncode != 0:
        return json.dumps({"op": name, "died": done.stderr[-200:]})
    return done.stdout.splitlines()[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="for each operator")
    parser.add_argument("--jobs", type=int, default=15)
    parser.add_argument("--one", help="survey only this operator, in this process")
    options = parser.parse_args()
    if options.one:
        print(json.dumps(survey(options.one, options.seconds)), flush=True)
        os._exit(0)
    with ThreadPoolExecutor(options.jobs) as pool:
        for line in pool.map(lambda name: in_own_process(name, options.seconds), OPERATORS):
            print(line, flush=True)


if __name__ == "__main__":
    main()
