"""Calls a user's function that builds a spec's inputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch

from layoutfuzz._standalone.seed_everything import seed_everything
from layoutfuzz._worker.refusal import SpecMismatchError

_SEED = "builder_seed"  # As kBuilderSeed in generators/spec/binding.h.


class Builder:
    """Takes all of the operator's arguments, and hands on those that the function names."""

    def __init__(self, function: Callable[..., Any], schema: dict[str, Any]) -> None:
        self._function = function
        self._built: dict[str, int] = schema["builds"]
        self._parameters = {each["name"]: each for each in schema["parameters"]}
        own = inspect.signature(function).parameters.values()
        known = {"seed", *self._parameters} - {*self._built, _SEED}
        self._wanted = [each.name for each in own if each.name in known]
        for each in own:
            is_variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if each.name not in known and each.default is each.empty and not is_variadic:
                raise ValueError(
                    f"the builder takes '{each.name}', which the spec does not give; add it to "
                    'args, as in {"value": "size(1, 64)", "hidden": true}'
                )

    def __call__(self, *args: Any, **kwargs: Any) -> list[Any]:
        given = dict(zip(self._parameters, args, strict=False)) | kwargs
        given["seed"] = given[_SEED]
        seed_everything(given[_SEED])
        built = self._function(**{name: given[name] for name in self._wanted})
        return [self._part(built, name, position) for name, position in self._built.items()]

    def _part(self, built: Any, name: str, position: int) -> Any:
        if isinstance(built, Mapping):
            part = built.get(name)
        elif len(set(self._built.values())) < len(self._built):
            raise SpecMismatchError("it must return a dict, or each argument needs its from_result")
        else:
            parts = built if isinstance(built, (tuple, list)) else [built]
            part = parts[position] if position < len(parts) else None
        is_tensor = self._parameters[name]["type"].startswith("Tensor")
        if not isinstance(part, torch.Tensor if is_tensor else (int, float)):
            raise SpecMismatchError(
                f"it gave no {'tensor' if is_tensor else 'number'} for '{name}'"
            )
        return part
