"""What a watch sees, as in oracles/site/trace.h."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch

from layoutfuzz._worker.reply import Site

_MOST_VALUES = 1 << 16
_MOST_ADDRESSES = 1 << 20


class Access(NamedTuple):
    place: int
    is_store: bool
    width: int
    lanes: list[int]
    addresses: list[int]


class TracedTensor:
    def __init__(self, name: str, tensor: torch.Tensor) -> None:
        storage = tensor.untyped_storage()
        self.name, self._tensor = name, tensor
        self.storage, self.storage_bytes = storage.data_ptr(), storage.nbytes()
        self.element_bytes, self.offset = tensor.itemsize, tensor.storage_offset()
        self.sizes, self.strides = list(tensor.shape), list(tensor.stride())
        self.values: list[float] = []

    def read_values(self) -> None:
        if self._tensor.numel() <= _MOST_VALUES:
            with contextlib.suppress(RuntimeError):  # After a fault, the device gives nothing.
                self.values = self._tensor.detach().cpu().double().flatten().tolist()


def _tensor_in(argument: Any) -> torch.Tensor | None:
    """Triton takes anything with a data_ptr(), so a library may wrap its tensors."""
    held = [argument, *getattr(argument, "__dict__", {}).values()]
    return next((each for each in held if isinstance(each, torch.Tensor)), None)


class Launch:
    def __init__(self, kernel: str, arguments: Iterable[tuple[str, Any]]) -> None:
        self.kernel = kernel
        self.accesses: list[Access] = []
        self.tensors = [
            TracedTensor(name, tensor)
            for name, argument in arguments
            for item in (argument if isinstance(argument, tuple) else [argument])
            if (tensor := _tensor_in(item)) is not None
        ]

    def read_values(self) -> None:
        for tensor in self.tensors:
            tensor.read_values()


@dataclass
class Trace:
    places: dict[Site, int]  # Shared by the traces that are compared.
    launches: list[Launch] = field(default_factory=list)
    room: int = _MOST_ADDRESSES

    def add(self, site: Site, is_store: bool, addresses: Any) -> None:
        """`addresses` is a flat NumPy array, with 0 in each lane that is masked."""
        if self.room <= 0:
            return
        lanes = addresses.nonzero()[0]
        self.room -= 8 + len(lanes)
        place = self.places.setdefault(site, len(self.places))
        access = Access(place, is_store, len(addresses), lanes.tolist(), addresses[lanes].tolist())
        self.launches[-1].accesses.append(access)
