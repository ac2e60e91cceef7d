"""Runs a kernel and then its backward pass: the operator of generators/spec/backward.h."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._caller import Caller, flatten
from layoutfuzz._modules import counterparts, in_kernels_order, thawed, trainable_parameters
from layoutfuzz._refusal import Ending, Reply, SpecMismatchError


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


def _copied(value: Any) -> Any:
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return value.clone() if isinstance(value, torch.Tensor) else value


def _pair(outputs: list[torch.Tensor], grads: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The floating results in order, each with its gradient; later results get none."""
    if not outputs:
        raise SpecMismatchError("the kernel returns no floating tensor to differentiate")
    pairs = []
    for output, (name, grad) in zip(outputs, grads.items(), strict=False):
        if grad is not None and output.shape != grad.shape:
            raise SpecMismatchError(
                f"{name} is not shaped like the result; give that shape in backward.grads"
            )
        if grad is not None and output.requires_grad:
            pairs.append((output, grad))
    return pairs


class BackwardCaller(Caller):
    def __init__(self, function: Callable[..., Any], schema: dict[str, Any]) -> None:
        names = [parameter["name"] for parameter in schema["parameters"]]
        count = names.index("wrt")
        super().__init__(function, {**schema, "parameters": schema["parameters"][:count]})
        self._forward_names, self._grad_names = names[:count], names[count + 1 :]
        self._infers_grads = schema["infers_grads"]
        self.trainable = trainable_parameters(function)
        self._leaves: list[torch.Tensor] = []
        self._grads: dict[str, Any] = {}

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
        results: list[Any] = []
        flatten(super()._invoke(args, kwargs), results)
        floating = [result for result in results if _is_inexact(result)]
        if all(grad is None for grad in self._grads.values()):
            flags = torch.tensor([each.requires_grad for each in floating], dtype=torch.bool)
            return [*(each.detach() for each in floating), flags]
        if len(floating) < len(self._grads) and not self._infers_grads:
            raise SpecMismatchError(
                f"backward.grads lists {len(self._grads)}, "
                f"but {len(floating)} floating tensors were returned"
            )
        pairs = _pair(floating, self._grads)
        if not pairs:
            raise NotImplementedError("no result of the kernel requires a gradient")
        outputs, grads = zip(*pairs, strict=True)
        leaves = (*self._leaves, *self.trainable)
        # On this thread, whose allocations are guarded. torch.autograd.grad would do the same, but
        # first imports sympy, which costs every fresh worker a second.
        with torch.autograd.set_multithreading_enabled(False):
            found = torch.autograd.Variable._execution_engine.run_backward(
                outputs, grads, False, False, leaves, True, False
            )
        return [
            torch.zeros_like(leaf) if grad is None else grad.detach()
            for leaf, grad in zip(leaves, found, strict=True)
        ]


class ReferenceBackwardCaller(BackwardCaller):
    """Gives the gradients of the kernel's parameters, in their order, in place of its own."""

    def __init__(
        self, function: Callable[..., Any], schema: dict[str, Any], kernel: Callable[..., Any]
    ) -> None:
        super().__init__(function, schema)
        self._kernel = BackwardCaller(kernel, schema)
        self._theirs = counterparts(kernel, function)
        self.trainable = thawed(self._theirs)

    def __call__(self, values: list[Any], device: str, tuning: int) -> Reply:
        has_grads = any(grad is not None for grad in values[len(self._forward_names) + 1 :])
        needs_kernel = has_grads and len(self.trainable) < len(self._theirs)
        unwritten = _copied(values) if needs_kernel else values
        reply = super().__call__(values, device, tuning)
        if reply.ending is not Ending.RETURNED or not has_grads:
            return reply

        def own() -> list[Any]:
            return self._kernel(unwritten, device, tuning).results

        results = in_kernels_order(reply.results, self._kernel.trainable, self._theirs, own)
        return reply._replace(results=results)
