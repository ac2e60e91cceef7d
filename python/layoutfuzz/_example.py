"""Turns one call into a spec with the same shapes, dtypes, values and layouts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from layoutfuzz._parameters import declared_writes, parameter_names
from layoutfuzz._results import UsageError
from layoutfuzz._tensors import dtype_name, shares_storage

MAX_ELEMENTS = 1 << 22  # As for --max-elements.
# Values travel in the spec, and so in every reproducer. Larger floating tensors keep their range.
MAX_KEPT_FLOATS = 1 << 16
MAX_KEPT_INTEGERS = 1 << 20


def _tensors_in(value: Any) -> list[torch.Tensor]:
    members = list(value) if isinstance(value, (list, tuple)) else [value]
    return members if all(isinstance(member, torch.Tensor) for member in members) else []


def _is_plain(value: Any) -> bool:
    """Whether a spec carries it unchanged."""
    if type(value) is str:
        return value.isidentifier() and value not in vars(torch)
    return (
        value is None
        or type(value) in (bool, int)
        or (type(value) is float and math.isfinite(value))
    )


def _element(number: complex) -> Any:
    """As a reproducer writes it."""
    if isinstance(number, complex):
        return [_element(number.real), _element(number.imag)]
    return number if math.isfinite(number) else str(number)


def _contents(name: str, tensor: torch.Tensor) -> tuple[list[Any] | None, dict[str, Any]]:
    """The values to keep, and the rules for whatever else the tensor may come to hold."""
    flat = tensor.detach().cpu().resolve_conj().resolve_neg().flatten()
    if flat.numel() == 0:
        return None, {}
    if not (tensor.is_floating_point() or tensor.is_complex()):
        if flat.numel() > MAX_KEPT_INTEGERS:
            raise UsageError(f"{name} has over {MAX_KEPT_INTEGERS} integers; use a smaller example")
        numbers = flat.long().tolist()
        return numbers, {"min": min(numbers), "max": max(numbers)}
    if flat.numel() <= MAX_KEPT_FLOATS:
        return [_element(number) for number in flat.tolist()], {}
    if tensor.is_complex():
        return None, {}
    finite = flat.double().nan_to_num(0.0, 0.0, 0.0)
    return None, {"min": finite.min().item(), "max": finite.max().item(), "finite": True}


def _looks_like_positions(tensor: torch.Tensor, writes: bool) -> bool:
    """Rising offsets, or a scatter's distinct indices: an overlapping layout would spoil them."""
    if tensor.dtype not in (torch.int32, torch.int64) or tensor.numel() < 2:
        return False
    flat = tensor.flatten()
    rises = tensor.dim() == 1 and bool((flat.diff() >= 0).all() and flat[0] != flat[-1])
    return rises or (writes and flat.unique().numel() == flat.numel())


@dataclass
class Rebound:
    """Takes the spec's arguments, and calls a function as the example did.

    Saved pickles hold its module, its name and its fields.
    """

    function: Callable[..., Any]
    names: list[str]
    positional: list[str]
    groups: dict[str, tuple[type, list[str]]]
    constants: dict[str, Any]

    def held_values(self) -> list[Any]:
        return list(self.constants.values())

    def __call__(self, *values: Any) -> Any:
        given = {**self.constants, **dict(zip(self.names, values, strict=True))}
        for name, (kind, members) in self.groups.items():
            given[name] = kind(given.pop(member) for member in members)
        args = [given.pop(name) for name in self.positional]
        return self.function(*args, **given)


class Example:
    def __init__(
        self, kernel: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        if isinstance(args, torch.Tensor):
            raise UsageError("give the arguments as a tuple, as in check_call(kernel, (x,))")
        known = parameter_names(kernel)[0]
        self._positional = [known[i] if i < len(known) else f"arg{i}" for i in range(len(args))]
        self._groups: dict[str, tuple[type, list[str]]] = {}
        self._constants: dict[str, Any] = {}
        self._values: dict[str, Any] = {}
        for name, value in [*zip(self._positional, args, strict=True), *kwargs.items()]:
            if isinstance(value, torch.Tensor) or _is_plain(value):
                self._values[name] = value
            elif members := {f"{name}_{i}": each for i, each in enumerate(_tensors_in(value))}:
                self._groups[name] = (list if isinstance(value, list) else tuple, list(members))
                self._values.update(members)
            else:
                self._constants[name] = value
        self.tensors = {n: v for n, v in self._values.items() if isinstance(v, torch.Tensor)}
        self._writes = declared_writes(kernel, self._positional, list(kwargs))
        if not self.tensors:
            raise UsageError("the example has no tensor whose layout could vary")
        for name, tensor in self.tensors.items():
            if tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta:
                raise UsageError(f"{name} is not an ordinary strided tensor")
            if tensor.numel() > MAX_ELEMENTS:
                raise UsageError(f"{name} has over {MAX_ELEMENTS} elements; use a smaller example")

    def adapt(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if not self._groups and not self._constants:
            return function
        return Rebound(
            function, list(self._values), self._positional, self._groups, self._constants
        )

    def device(self) -> str:
        """Host tensors beside a device's would be moved to it, so they are refused."""
        devices = {str(tensor.device) for tensor in self.tensors.values()}
        if len(devices) > 1:
            raise UsageError(
                f"the tensors lie on {' and '.join(sorted(devices))}; "
                "bind those of the host with functools.partial"
            )
        return devices.pop()

    def main_dtype(self) -> str:
        return dtype_name(max(self.tensors.values(), key=torch.is_floating_point).dtype)

    def arguments(self, roles: Mapping[str, str]) -> dict[str, Any]:
        for name in roles:
            if name not in self.tensors:
                raise UsageError(f"'{name}' is not one of the tensors: {', '.join(self.tensors)}")
        roles = {**self._declared_roles(), **roles}
        writes = any(role != "input" for role in roles.values())
        specs: dict[str, Any] = {}
        for name, value in self._values.items():
            if name in self.tensors:
                specs[name] = self._tensor_spec(name, roles.get(name, "input"), writes)
            else:
                specs[name] = {"value": repr(value) if isinstance(value, str) else value}
            if name not in self._positional and not self._groups and not self._constants:
                specs[name]["keyword"] = True
        return specs

    def _declared_roles(self) -> dict[str, str]:
        return {
            member: role
            for name, role in self._writes.items()
            for member in (self._groups[name][1] if name in self._groups else [name])
            if member in self.tensors
        }

    def _tensor_spec(self, name: str, role: str, writes: bool) -> dict[str, Any]:
        tensor = self.tensors[name]
        values, rules = (None, {}) if role == "output" else _contents(name, tensor)
        example = {
            "dtype": dtype_name(tensor.dtype),
            "sizes": list(tensor.shape),
            "strides": list(tensor.stride()),
            "offset": tensor.storage_offset(),
            "conj": tensor.is_conj(),
            "neg": tensor.is_neg(),
            **({} if values is None else {"values": values}),
        }
        # Integers that stand alone are the data itself.
        if len(self.tensors) > 1 and _looks_like_positions(tensor, writes):
            example["exact"] = True
        first = next(n for n, t in self.tensors.items() if shares_storage(t, tensor))
        if first != name and tensor.numel():
            example["shares"] = first
        return {**self._described(tensor), "role": role, **rules, "example": example}

    def backward(self, function: Callable[..., Any]) -> dict[str, Any]:
        """Calls the function once, on copies, to learn the shapes of its results."""
        wrt = [name for name, tensor in self.tensors.items() if tensor.requires_grad]
        copies = {
            n: v.detach().clone() if n in self.tensors else v for n, v in self._values.items()
        }
        call = Rebound(function, list(copies), self._positional, self._groups, self._constants)
        with torch.no_grad():
            result = call(*copies.values())
        outputs = [
            output
            for output in (result if isinstance(result, (tuple, list)) else [result])
            if isinstance(output, torch.Tensor)
            and (output.is_floating_point() or output.is_complex())
        ]
        if not outputs:
            raise UsageError("backward: the kernel returns no floating tensor")
        grads = {
            f"grad_output{index if len(outputs) > 1 else ''}": self._described(output)
            for index, output in enumerate(outputs)
        }
        return {"grads": grads, **({"wrt": wrt} if wrt else {})}

    def _described(self, tensor: torch.Tensor) -> dict[str, Any]:
        dtype = dtype_name(tensor.dtype)
        return {"shape": list(tensor.shape), "dtype": "T" if dtype == self.main_dtype() else dtype}
