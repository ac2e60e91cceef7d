"""Calls a Python kernel with a schema's arguments, and says how the call ended."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz import _launches
from layoutfuzz._modules import parameters_of, values_held_by
from layoutfuzz._parameters import misplaced
from layoutfuzz._refusal import Ending, Reply, SpecMismatchError, classify, place_of


def flatten(result: Any, into: list[torch.Tensor | None]) -> None:
    if result is None or isinstance(result, torch.Tensor):
        into.append(result)
    elif isinstance(result, (tuple, list)):
        for item in result:
            flatten(item, into)
    elif isinstance(result, dict):
        flatten([result[key] for key in sorted(result)], into)
    elif isinstance(result, int) and 1 << 63 <= result < 1 << 64:  # Such as a tile's descriptor.
        into.append(torch.tensor(result, dtype=torch.uint64))
    elif isinstance(result, (bool, int, float, complex)):
        into.append(torch.tensor(result, dtype=torch.float64 if type(result) is float else None))
    else:
        raise TypeError(f"the kernel returned a {type(result).__name__}, not a tensor")


def synchronize(device: str) -> None:
    """The backend's own; one that has none runs its kernels synchronously."""
    backend = torch.get_device_module(device)
    if hasattr(backend, "synchronize"):
        backend.synchronize()


def _refuse_dropout(function: Callable[..., Any]) -> None:
    """Its results would differ from call to call, and every case would fail."""

    def refuse(module: torch.nn.Module, _: Any) -> None:
        if module.training:
            name = type(module).__name__
            raise SpecMismatchError(f"{name} drops elements at random in training; call .eval()")

    for held in values_held_by(function):
        for module in held.modules() if isinstance(held, torch.nn.Module) else []:
            is_dropout = isinstance(module, torch.nn.modules.dropout._DropoutNd)
            is_stacked = isinstance(module, torch.nn.RNNBase) and module.num_layers > 1
            has_own = is_stacked or isinstance(module, torch.nn.MultiheadAttention)
            rate = module.p if is_dropout else module.dropout if has_own else 0
            if module.training and 0 < rate < 1:
                module.register_forward_pre_hook(refuse)


def _signature(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None


def _definition_of(function: Callable[..., Any]) -> str:
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None)
    return place_of(code, getattr(function, "__globals__", {}), code.co_firstlineno) if code else ""


class Caller:
    """With `as_dispatcher`, the kernel gets just what PyTorch's dispatcher would hand it."""

    def __init__(
        self, function: Callable[..., Any], schema: dict[str, Any], as_dispatcher: bool = False
    ) -> None:
        self._function = function
        self.waits = True
        self._schema = schema
        self._as_dispatcher = as_dispatcher
        self._parameters: list[dict[str, Any]] = schema["parameters"]
        by_keyword = [bool(p.get("keyword_only")) for p in self._parameters]
        self._positional = [*by_keyword, True].index(True)
        self._keywords = [p["name"] for p in self._parameters[self._positional :]]
        self._named_constants = [
            index
            for index, parameter in enumerate(self._parameters)
            if parameter["type"].startswith(("ScalarType", "MemoryFormat", "Any"))
        ]
        is_factory = not any(p["type"].startswith("Tensor") for p in self._parameters)
        self._names_device = is_factory and "device" in self._keywords
        self._signature = _signature(function)
        self._weights = [] if as_dispatcher else parameters_of(function)
        _refuse_dropout(function)
        self._takes_all = not as_dispatcher and self._binds(
            [None] * self._positional, dict.fromkeys(self._keywords)
        )

    def _binds(self, args: list[Any], kwargs: dict[str, Any]) -> bool:
        try:
            if self._signature is not None:
                self._signature.bind(*args, **kwargs)
        except TypeError:
            return False
        return True

    def mismatch(self) -> str | None:
        """For a schema that the user wrote: why it does not describe this function."""
        names = [p["name"] for p in self._parameters]
        if reason := misplaced(self._function, names[: self._positional]):
            return f'{reason}; list them in its order, or add "keyword": true to that argument'
        if not self._takes_all:
            return f"takes {self._signature}, but the spec gives ({', '.join(names)})"
        return None

    def _without_defaults(self, values: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        def is_default(index: int) -> bool:
            parameter, value = self._parameters[index], values[index]
            comparable = value is None or not parameter["type"].startswith("Tensor")
            return comparable and "default" in parameter and value == parameter["default"]

        count = self._positional
        while count > 0 and is_default(count - 1):
            count -= 1
        keywords = range(self._positional, len(values))
        return values[:count], {
            self._parameters[i]["name"]: values[i] for i in keywords if not is_default(i)
        }

    def _resolve_bits(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._resolve_bits(item) for item in value]
        if isinstance(value, torch.Tensor):
            value = value if self._schema["passes_conj"] else value.resolve_conj()
            value = value if self._schema["passes_neg"] else value.resolve_neg()
        return value

    def __call__(self, values: list[Any], device: str, tuning: int) -> Reply:
        for index in self._named_constants:
            constant = vars(torch).get(values[index]) if isinstance(values[index], str) else None
            if isinstance(constant, (torch.dtype, torch.memory_format)):
                values[index] = constant
        if self._names_device:
            values[self._positional + self._keywords.index("device")] = torch.device(device)
        if self._as_dispatcher:
            values = self._resolve_bits(values)
        if self._takes_all:
            args = values[: self._positional]
            kwargs = dict(zip(self._keywords, values[self._positional :], strict=True))
        else:
            args, kwargs = self._without_defaults(values)
            if not self._binds(args, kwargs):
                given = [p["name"] for p in self._parameters[: len(args)]] + list(kwargs)
                reason = f"the kernel does not take ({', '.join(given)})"
                return Reply(Ending.DECLINED, [], reason, origin=_definition_of(self._function))
        return self._call(args, kwargs, device, tuning)

    def _invoke(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return self._function(*args, **kwargs)

    def _call(self, args: list[Any], kwargs: dict[str, Any], device: str, tuning: int) -> Reply:
        _launches.state.begin_call(tuning)
        results: list[torch.Tensor | None] = []
        try:
            flatten(self._invoke(args, kwargs), results)
            if device != "cpu" and self.waits:  # The kernel may have used any stream.
                synchronize(device)
        except BaseException as error:
            reply = classify(error, lambda: self._invoke(args, kwargs), device)
            misfit = reply.ending is Ending.RAISED and self._misfit([*args, *kwargs.values()])
            return Reply(Ending.DECLINED, [], misfit, origin=reply.origin) if misfit else reply
        if self._as_dispatcher and _launches.state.launches == 0:
            return Reply(Ending.NOT_EXERCISED, results, "no Triton kernel was launched")
        return Reply(Ending.RETURNED, results)

    def _misfit(self, values: list[Any]) -> str | None:
        """Why a module cannot be expected to take these inputs, if it cannot."""
        dtypes = {each.dtype for each in self._weights if each.is_floating_point()}
        devices = {each.device.type for each in self._weights}
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        floats = {tensor.dtype for tensor in tensors if tensor.is_floating_point()}
        if dtypes and floats and not floats & dtypes:
            return f"its parameters are {', '.join(sorted(map(str, dtypes)))}, unlike the input"
        if devices and tensors and tensors[0].device.type not in devices:
            return f"its parameters are on {', '.join(sorted(devices))}, unlike the input"
        return None

    def remarks(self) -> list[str]:
        return _launches.state.remarks()
