"""Makes the backward pass of a reference comparable with that of a kernel."""

from collections.abc import Callable
from typing import Any

from layoutfuzz._standalone.counterparts import counterparts, in_kernels_order, unfrozen
from layoutfuzz._standalone.packed import packed


# Exported scripts carry the rest of this file.
def gradients_like(kernel: Any, reference: Any, device: str) -> Callable[..., Any]:
    """The reference, with the gradients of the kernel's parameters in place of its own."""
    theirs = counterparts(kernel.forward, reference.forward)
    reference.trainable = unfrozen(theirs)

    def call(*args: Any, **kwargs: Any) -> list[Any]:
        own_args, own_kwargs = packed([list(args), kwargs], device)
        found, ours = reference(*args, **kwargs), kernel.trainable
        return in_kernels_order(found, ours, theirs, lambda: kernel(*own_args, **own_kwargs))

    return call
