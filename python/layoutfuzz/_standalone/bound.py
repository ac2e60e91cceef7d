"""Turns a case's flat arguments into a kernel's own call: see generators/spec/binding.h."""

import contextlib
from typing import Any

import torch

from layoutfuzz._standalone.rebuilt import rebuilt
from layoutfuzz._standalone.seed_everything import seed_everything
from layoutfuzz._standalone.tensors_in import tensors_in


# Exported scripts carry the rest of this file.
class bound:
    """Takes the arguments `positional` in that order, and the others by keyword."""

    def __init__(self, function: Any, positional: list[str], binding: dict[str, Any]) -> None:
        self.function, self.positional, self.binding = function, positional, binding

    def held_values(self) -> list[Any]:
        return []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        binding, objects = self.binding, self.binding.get("objects", {})
        given = dict(zip(self.positional, args, strict=True)) | kwargs
        device = next((each.device for each in tensors_in(given)), torch.device("cpu"))
        for key, convert in ("host", torch.Tensor.cpu), ("tuple", tuple):
            for name in binding.get(key, []):
                if isinstance(given[name], (list, torch.Tensor)):
                    given[name] = convert(given[name])
        passed = {
            name: rebuilt(objects.get(value, value), given, device) if type(value) is str else value
            for name, value in given.items()
            if name not in binding.get("hidden", [])
            and not (value is None and name in binding.get("optional", []))
        }
        if binding.get("random"):
            seed_everything(0)
        with contextlib.ExitStack() as contexts:
            if binding.get("default_device"):
                contexts.enter_context(device)
            if dtype := binding.get("autocast"):
                contexts.enter_context(torch.autocast(device.type, getattr(torch, dtype)))
            leading = [passed.pop(name) for name in self.positional if name in passed]
            returned = self.function(*leading, **passed)
        if not binding.get("only_tensors"):
            return returned
        # A result stays one whether or not it is an argument that was written.
        return [each if each.requires_grad else each.detach() for each in tensors_in(returned)]
