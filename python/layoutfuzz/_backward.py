"""Runs a kernel and then its backward pass: the operator of generators/spec/backward.h."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._caller import Caller, Reply, flatten
from layoutfuzz._refusal import SpecMismatchError


class _Activation(torch.autograd.Function):  # type: ignore[misc]
    """The same memory in the same layout, but no leaf: a kernel may write to it."""

    @staticmethod
    def forward(ctx: Any, leaf: torch.Tensor) -> torch.Tensor:
        return leaf.detach()

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> torch.Tensor:
        return grad


def _is_inexact(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def _track(value: Any, leaves: list[torch.Tensor]) -> Any:
    if isinstance(value, list):
        return [_track(item, leaves) for item in value]
    if not _is_inexact(value):
        return value
    leaves.append(value.detach().requires_grad_())
    return _Activation.apply(leaves[-1])


def _pair(result: Any, grads: dict[str, torch.Tensor]) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """The floating results in order, each with its gradient; later results get none."""
    results: list[torch.Tensor | None] = []
    flatten(result, results)
    outputs: list[torch.Tensor] = [output for output in results if _is_inexact(output)]
    if len(outputs) < len(grads):
        raise SpecMismatchError(
            f"backward.grads lists {len(grads)}, but {len(outputs)} floating tensors were returned"
        )
    for output, (name, grad) in zip(outputs, grads.items(), strict=False):
        if output.shape != grad.shape:
            raise SpecMismatchError(
                f"{name} is not shaped like the result; give that shape in backward.grads"
            )
    pairs = zip(outputs, grads.values(), strict=False)
    return [(output, grad) for output, grad in pairs if output.requires_grad]


class BackwardCaller(Caller):
    def __init__(self, function: Callable[..., Any], schema: dict[str, Any]) -> None:
        names = [parameter["name"] for parameter in schema["parameters"]]
        count = names.index("wrt")
        super().__init__(function, {**schema, "parameters": schema["parameters"][:count]})
        self._forward_names, self._grad_names = names[:count], names[count + 1 :]
        self._leaves: list[torch.Tensor] = []
        self._grads: dict[str, torch.Tensor] = {}

    def __call__(self, values: list[Any], device: str, tuning: int) -> Reply:
        wrt, *grads = values[len(self._forward_names) :]
        self._grads = dict(zip(self._grad_names, grads, strict=True))
        named = dict(zip(self._forward_names, values, strict=False))
        for name in wrt:
            named[name] = _track(named[name], self._leaves)
        try:
            return super().__call__(list(named.values()), device, tuning)
        finally:
            self._leaves, self._grads = [], {}

    def _invoke(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        pairs = _pair(super()._invoke(args, kwargs), self._grads)
        if not pairs:
            raise NotImplementedError("no result of the kernel requires a gradient")
        outputs, grads = zip(*pairs, strict=True)
        # On this thread, whose allocations are guarded. torch.autograd.grad would do the same, but
        # first imports sympy, which costs every fresh worker a second.
        with torch.autograd.set_multithreading_enabled(False):
            found = torch.autograd.Variable._execution_engine.run_backward(
                outputs, grads, False, False, tuple(self._leaves), True, False
            )
        return [
            torch.zeros_like(leaf) if grad is None else grad.detach()
            for leaf, grad in zip(self._leaves, found, strict=True)
        ]
