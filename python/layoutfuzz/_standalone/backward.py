"""Differentiates a kernel's results, and keeps the layouts of its inputs and gradients."""

import contextlib
from typing import Any

import torch


# Exported scripts carry the rest of this file.
class _Activation(torch.autograd.Function):  # type: ignore[misc]
    """The same memory in the same layout, but not a leaf, so a kernel may write to it."""

    forward = staticmethod(lambda _, leaf: leaf.detach())
    backward = staticmethod(lambda _, grad: grad)


def is_inexact(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def tracked(value: Any, leaves: list[Any]) -> Any:
    """The value as autograd tracks it. Appends to `leaves` what gradients are taken of."""
    if isinstance(value, list):
        return [tracked(item, leaves) for item in value]
    if not is_inexact(value):
        return value
    leaves.append(value.detach().requires_grad_())
    return _Activation.apply(leaves[-1])


def gradients_of(
    outputs: list[Any], grads: list[Any], leaves: list[Any], twice: bool = False
) -> list[Any]:
    """One for each leaf. An output whose entry in `grads` is None or absent is left out.

    With `twice`, they are those of a second backward pass, unless that raises.
    """
    given = zip(outputs, grads, strict=False)
    pairs = [(output, grad) for output, grad in given if grad is not None and output.requires_grad]
    if not pairs:
        raise NotImplementedError("no result of the kernel requires a gradient")

    def differentiate(pairs: list[Any], retain: bool) -> Any:
        # On this thread, whose allocations are guarded. torch.autograd.grad would do the same,
        # but first imports sympy, which costs every fresh process a second.
        with torch.autograd.set_multithreading_enabled(False):
            return torch.autograd.Variable._execution_engine.run_backward(
                *zip(*pairs, strict=True), retain, False, tuple(leaves), True, False
            )

    found = None
    if twice:
        with contextlib.suppress(Exception):  # As a compiled backward pass may refuse to retain.
            found = differentiate([(output, grad.clone()) for output, grad in pairs], True)
            found = [None if each is None else each.clone() for each in found]
            found = differentiate(pairs, False)
    if found is None:
        found = differentiate(pairs, False)
    return [
        torch.zeros_like(leaf) if grad is None else grad.detach()
        for leaf, grad in zip(leaves, found, strict=True)
    ]
