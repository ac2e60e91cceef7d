"""Calls a Python kernel with a schema's arguments, and says how the call ended."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._parameters import misplaced
from layoutfuzz._standalone.flat import flat
from layoutfuzz._standalone.module_parameters import parameters_of, values_held_by
from layoutfuzz._standalone.resolve_lazy_bits import resolve_lazy_bits
from layoutfuzz._standalone.without_defaults import without_defaults
from layoutfuzz._worker.error_text import place_of, site_of
from layoutfuzz._worker.launches import Launches, NotCompiledError
from layoutfuzz._worker.refusal import SpecMismatchError, classify
from layoutfuzz._worker.reply import Ending, LaunchMode, Reply

_STREAM_MODES = ("late_inputs", "early_read", "cuda_graph")


def synchronize(device: str) -> None:
    """A backend without synchronize() runs its kernels synchronously."""
    backend = torch.get_device_module(device)
    if hasattr(backend, "synchronize"):
        backend.synchronize()


def _refuse_dropout(function: Callable[..., Any]) -> None:
    """With dropout, results differ from call to call, and every case would fail."""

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
    scope = getattr(function, "__globals__", {})
    return place_of(site_of(code, scope, code.co_firstlineno)) if code else ""


class Caller:
    """With `as_dispatcher`, the kernel gets just what PyTorch's dispatcher would hand it."""

    def __init__(
        self,
        function: Callable[..., Any],
        schema: dict[str, Any],
        launches: Launches,
        as_dispatcher: bool = False,
    ) -> None:
        self._function = function
        self.waits = True  # For the device, after each call. A benchmark turns it off.
        self._launches = launches
        self._passes_lazy_bits = schema["passes_conj"], schema["passes_neg"]
        self._as_dispatcher = as_dispatcher
        self._parameters: list[dict[str, Any]] = schema["parameters"]
        by_keyword = [bool(p.get("keyword_only")) for p in self._parameters]
        self._positional = [*by_keyword, True].index(True)
        self._keywords = [p["name"] for p in self._parameters[self._positional :]]
        self._defaults: dict[int | str, Any] = {
            index if index < self._positional else p["name"]: p["default"]
            for index, p in enumerate(self._parameters)
            if "default" in p and (p["default"] is None or not p["type"].startswith("Tensor"))
        }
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

    def __call__(self, values: list[Any], device: str, tuning: int) -> Reply:
        for index in self._named_constants:
            constant = vars(torch).get(values[index]) if isinstance(values[index], str) else None
            if isinstance(constant, (torch.dtype, torch.memory_format)):
                values[index] = constant
        if self._names_device:
            values[self._positional + self._keywords.index("device")] = torch.device(device)
        if self._as_dispatcher:
            values = resolve_lazy_bits(values, *self._passes_lazy_bits)
        args = values[: self._positional]
        kwargs = dict(zip(self._keywords, values[self._positional :], strict=True))
        if not self._takes_all:
            args, kwargs = without_defaults(args, kwargs, self._defaults)
            if not self._binds(args, kwargs):
                given = [p["name"] for p in self._parameters[: len(args)]] + list(kwargs)
                reason = f"the kernel does not take ({', '.join(given)})"
                origin = _definition_of(self._function)
                return Reply(Ending.DECLINED, [], reason, origin=origin, is_unimplemented=True)
        reply = self._call(args, kwargs, device, tuning)
        return self._put_off(device) if self._launches.lacks_kernel else reply

    def _put_off(self, device: str) -> Reply:
        """Ends a call that needs a kernel which it may not compile."""
        try:
            if self._launches.count > 0:  # Or the next case is blamed for these launches' fault.
                synchronize(device)
        except RuntimeError as error:
            return classify(error, lambda: None, device)
        return Reply(Ending.NOT_COMPILED, [])

    def _invoke(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return self._function(*args, **kwargs)

    def _call(self, args: list[Any], kwargs: dict[str, Any], device: str, tuning: int) -> Reply:
        self._launches.begin_call(tuning)
        try:
            results = flat(self._invoke(args, kwargs))
            # The kernel may have used any stream. A mode that looks at streams waits by itself.
            if device != "cpu" and self.waits and self._launches.call_mode not in _STREAM_MODES:
                synchronize(device)
        except NotCompiledError:
            return Reply(Ending.NOT_COMPILED, [])
        except BaseException as error:
            if self._launches.was_attempted and (obstacle := self._launches.obstacle(False)):
                return Reply(Ending.BROKEN, [], obstacle)
            with self._launches.set_aside():
                reply = classify(error, lambda: self._invoke(args, kwargs), device)
            values = [*args, *kwargs.values()]
            reason = reply.ending is Ending.RAISED and self._conflict_with_weights(values)
            return Reply(Ending.DECLINED, [], reason, origin=reply.origin) if reason else reply
        is_plain = self._launches.call_mode == "plain"
        if self._launches.was_attempted and (obstacle := self._launches.obstacle(is_plain)):
            return Reply(Ending.BROKEN, [], obstacle)
        if self._as_dispatcher and self._launches.count == 0:
            return Reply(Ending.NOT_EXERCISED, results, "no Triton kernel was launched")
        return Reply(Ending.RETURNED, results)

    def _conflict_with_weights(self, values: list[Any]) -> str | None:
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

    def launch_mode(self) -> LaunchMode:
        return self._launches.mode()

    def remarks(self) -> list[str]:
        return self._launches.remarks()
