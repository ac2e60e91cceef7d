"""The tensors of a call as they were before it, and what the call did to them."""

from __future__ import annotations

import ctypes
import math
import random
import sys
from typing import Any

import torch

from layoutfuzz._record.arguments import Arguments
from layoutfuzz._record.folder import Folder
from layoutfuzz._tensors import dtype_name, shares_storage

# A failing case must fit into a reproducer.
MAX_CALL_BYTES = 32 << 20
_MAX_TENSOR_ELEMENTS = 1 << 24
_CORNER_ELEMENTS = 1 << 14
_MAX_OFFSET = 1 << 20
_INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def _bytes_of(tensor: torch.Tensor) -> bytes:
    """Row-major, after the lazy bits."""
    packed = tensor.detach().resolve_conj().resolve_neg().contiguous().cpu()
    return ctypes.string_at(packed.data_ptr(), packed.nbytes) if packed.numel() else b""


def _corner_of(tensor: torch.Tensor) -> torch.Tensor:
    sizes = list(tensor.shape)
    while math.prod(sizes) > _CORNER_ELEMENTS:
        longest = sizes.index(max(sizes))
        sizes[longest] = (sizes[longest] + 1) // 2
    return tensor.detach()[tuple(slice(size) for size in sizes)]


def _checksum(tensor: torch.Tensor) -> list[int]:
    """On the device and piece by piece, since a cache may fill most of its memory."""
    plain = tensor.detach().resolve_conj().resolve_neg()
    plain = torch.view_as_real(plain) if plain.is_complex() else plain
    pieces = plain.view(_INTEGERS[plain.itemsize]).chunk(1 + plain.numel() // (1 << 22))
    return list(torch.stack([piece.sum() for piece in pieces]).tolist())


def _random_state(device: torch.device) -> list[Any]:
    states = [random.getstate(), torch.get_rng_state().tolist()]
    backend = torch.get_device_module(device)
    if device.type != "cpu" and hasattr(backend, "get_rng_state"):
        states.append(backend.get_rng_state(device).tolist())
    if "numpy.random" in sys.modules:
        state = sys.modules["numpy.random"].get_state()
        states.append([state[1].tolist(), state[2]])
    return states


class Snapshot:
    """Of a tensor that does not fit into `room` bytes, it keeps a corner."""

    def __init__(self, flat: Arguments, room: int) -> None:
        self._flat = flat
        self._entries: dict[int, dict[str, Any]] = {}  # By the tensor's position.
        self._values: dict[int, bytes] = {}
        self._checksums: dict[int, list[int]] = {}
        room = min(room, MAX_CALL_BYTES)
        for index, (_, tensor) in sorted(enumerate(flat.tensors), key=lambda e: e[1][1].nbytes):
            is_whole = tensor.numel() <= _CORNER_ELEMENTS or (
                tensor.nbytes <= room and tensor.numel() <= _MAX_TENSOR_ELEMENTS
            )
            kept = tensor if is_whole else _corner_of(tensor)
            room -= kept.nbytes
            self._values[index] = _bytes_of(kept)
            self._entries[index] = self._describe(index)
            if not is_whole:
                self._entries[index]["stored"] = list(kept.shape)
                self._checksums[index] = _checksum(tensor)
        self._random_state = _random_state(flat.device)
        self._modules = len(sys.modules)

    def _describe(self, index: int) -> dict[str, Any]:
        tensors = [tensor for _, tensor in self._flat.tensors]
        tensor = tensors[index]
        sharers = [
            position for position, other in enumerate(tensors) if shares_storage(other, tensor)
        ]
        start = min(tensors[position].storage_offset() for position in sharers)
        # Far into a large buffer, only the alignment can matter.
        skipped = start - start % 256 if start > _MAX_OFFSET else 0
        return {
            "dtype": dtype_name(tensor.dtype),
            "sizes": list(tensor.shape),
            "strides": list(tensor.stride()),
            "offset": tensor.storage_offset() - skipped,
            "storage": sharers[0] if tensor.numel() else index,
        }

    @property
    def size(self) -> int:
        return sum(map(len, self._values.values()))

    def has_drawn_random_numbers(self) -> bool:
        now, before = _random_state(self._flat.device), self._random_state
        if len(sys.modules) != self._modules:  # An import may draw, or bring a generator along.
            now, before = now[1 : len(before)], before[1:]
        return now != before

    def written(self) -> list[tuple[str, torch.Tensor]]:
        """By their bytes: a kernel that writes through a pointer tells PyTorch nothing."""
        return [
            (name, tensor)
            for index, (name, tensor) in enumerate(self._flat.tensors)
            if (
                _checksum(tensor) != self._checksums[index]
                if index in self._checksums
                else _bytes_of(tensor) != self._values[index]
            )
        ]

    def save(self, folder: Folder) -> dict[str, Any]:
        """Returns the call's "args"."""
        positions = iter(range(len(self._values)))

        def described(value: Any) -> Any:
            if isinstance(value, list):
                return [described(member) for member in value]
            if isinstance(value, torch.Tensor):
                index = next(positions)
                return {**self._entries[index], "file": folder.save_values(self._values[index])}
            is_special = type(value) is float and not math.isfinite(value)
            return {"float": str(value)} if is_special else value

        return {name: described(value) for name, value in self._flat.values.items()}
