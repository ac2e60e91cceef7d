"""Calls a kernel and then its backward pass."""

from typing import Any

from layoutfuzz._standalone.backward import gradients_of, is_inexact, tracked
from layoutfuzz._standalone.flat import flat
from layoutfuzz._standalone.module_parameters import trainable_parameters


# Exported scripts carry the rest of this file.
class with_backward:
    """Takes the arguments `names`, a list of those to differentiate, and the results' gradients."""

    def __init__(self, forward: Any, names: list[str]) -> None:
        self.forward, self.names, self.trainable = forward, names, trainable_parameters(forward)

    def __call__(self, *args: Any, **kwargs: Any) -> list[Any]:
        return self.differentiate(args, kwargs, False)

    def twice(self, *args: Any, **kwargs: Any) -> list[Any]:
        return self.differentiate(args, kwargs, True)

    def differentiate(self, args: Any, kwargs: Any, twice: bool) -> list[Any]:
        wrt, *grads = args[len(self.names) :]
        leaves: list[Any] = []
        named = dict(zip(self.names, args, strict=False)) | kwargs
        named |= {name: tracked(named[name], leaves) for name in wrt}
        positional = [named.pop(name) for name in self.names]
        outputs = list(filter(is_inexact, flat(self.forward(*positional, **named))))
        return gradients_of(outputs, grads, leaves + self.trainable, twice)
