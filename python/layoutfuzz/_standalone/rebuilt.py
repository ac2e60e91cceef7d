"""Builds an argument from its description under a spec's "objects"."""

import functools
import importlib
import inspect
from typing import Any

import torch


# Exported scripts carry the rest of this file.
def rebuilt(node: Any, arguments: dict[str, Any], device: torch.device) -> Any:
    if isinstance(node, list):
        return [rebuilt(item, arguments, device) for item in node]
    if not isinstance(node, dict):
        return node
    if "arg" in node:
        return arguments[node["arg"]]
    if "device" in node:
        return device
    if "dict" in node:
        return {key: rebuilt(item, arguments, device) for key, item in node["dict"].items()}
    module, _, name = node["import"].partition(":")
    found: Any = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    if "args" in node:
        return found(*rebuilt(node["args"], arguments, device))
    if "state" not in node:
        return found
    instance = object.__new__(found)
    if isinstance(instance, torch.nn.Module):
        torch.nn.Module.__init__(instance)
    for name, value in rebuilt({"dict": node["state"]}, arguments, device).items():
        if inspect.ismemberdescriptor(getattr(found, name, None)):  # One of its __slots__.
            object.__setattr__(instance, name, value)
        else:
            vars(instance)[name] = value
    return instance
