"""Runs a kernel and then its backward pass: the operator of generators/spec/backward.h."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._standalone.backward import gradients_of, is_inexact, tracked
from layoutfuzz._standalone.counterparts import counterparts, in_kernels_order, unfrozen
from layoutfuzz._standalone.flat import flat
from layoutfuzz._standalone.module_parameters import trainable_parameters
from layoutfuzz._worker.caller import Caller
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.refusal import SpecMismatchError
from layoutfuzz._worker.reply import Ending, Reply


def _copied(value: Any) -> Any:
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return value.clone() if isinstance(value, torch.Tensor) else value


def _check_shapes(outputs: list[torch.Tensor], grads: dict[str, Any]) -> None:
    if not outputs:
        raise SpecMismatchError("the kernel returns no floating tensor to differentiate")
    for output, (name, grad) in zip(outputs, grads.items(), strict=False):
        if grad is not None and output.shape != grad.shape:
            raise SpecMismatchError(
                f"{name} is not shaped like the result; give that shape in backward.grads"
            )


class BackwardCaller(Caller):
    def __init__(
        self, function: Callable[..., Any], schema: dict[str, Any], launches: Launches
    ) -> None:
        names = [parameter["name"] for parameter in schema["parameters"]]
        count = names.index("wrt")
        super().__init__(function, {**schema, "parameters": schema["parameters"][:count]}, launches)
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
            named[name] = tracked(named[name], self._leaves)
        try:
            return super().__call__(list(named.values()), device, tuning)
        finally:
            self._leaves, self._grads = [], {}

    def _invoke(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        floating = [each for each in flat(super()._invoke(args, kwargs)) if is_inexact(each)]
        if all(grad is None for grad in self._grads.values()):
            flags = torch.tensor([each.requires_grad for each in floating], dtype=torch.bool)
            return [*(each.detach() for each in floating), flags]
        if len(floating) < len(self._grads) and not self._infers_grads:
            raise SpecMismatchError(
                f"backward.grads lists {len(self._grads)}, "
                f"but {len(floating)} floating tensors were returned"
            )
        _check_shapes(floating, self._grads)
        grads, twice = list(self._grads.values()), self._launches.call_mode == "second_backward"
        return gradients_of(floating, grads, self._leaves + self.trainable, twice)


class ReferenceBackwardCaller(BackwardCaller):
    """Gives the gradients of the kernel's parameters, in their order, in place of its own."""

    def __init__(
        self,
        function: Callable[..., Any],
        schema: dict[str, Any],
        launches: Launches,
        kernel: Callable[..., Any],
    ) -> None:
        super().__init__(function, schema, launches)
        self._kernel = BackwardCaller(kernel, schema, launches)
        self._theirs = counterparts(kernel, function)
        self.trainable = unfrozen(self._theirs)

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
