"""Hashable keys for all that Triton's front end can know of a value."""

from __future__ import annotations

import struct
from collections.abc import Hashable
from typing import Any

import triton.language as tl

_TUPLE = getattr(tl, "tuple", tuple)  # Triton's own, from 3.3.
_float_bits = struct.Struct("d").pack  # Tells 0.0 from -0.0, and equals itself for a NaN.
_COMPOUND_TYPES: dict[Hashable, object] = {}


class NoKeyError(Exception):
    """The value may hold state that a key would miss."""


def type_key(dtype: Any) -> object:
    """Kept on the type as `layoutfuzz_key`, since Triton's types hash slowly or not at all."""
    key = getattr(dtype, "layoutfuzz_key", None)
    if key is not None:
        return key
    kind = type(dtype)
    if kind is tl.dtype:
        key = object()  # By identity, as kernels write `x.dtype is tl.float16`.
    elif kind is tl.pointer_type:
        parts = (type_key(dtype.element_ty), dtype.name, dtype.address_space)
        key = _COMPOUND_TYPES.setdefault(parts, object())
    elif kind is tl.block_type:  # Its name holds its shape.
        key = _COMPOUND_TYPES.setdefault((type_key(dtype.element_ty), dtype.name), object())
    else:
        raise NoKeyError
    dtype.layoutfuzz_key = key
    return key


def key_of(value: Any) -> Hashable:
    """A tensor counts by its type. Tensors may lie in Python's lists and tuples only."""
    kind: Any = type(value)
    if kind is tl.tensor:
        return type_key(value.type)
    if kind is tuple or kind is list:
        return (kind, *map(key_of, value))
    return _constant_key(value)


def _constant_key(value: Any) -> Hashable:
    kind: Any = type(value)
    if kind is int or kind is str or value is None:
        return value  # type: ignore[no-any-return]
    if kind is float:
        return _float_bits(value)
    if kind is bool or kind is tl.PropagateNan:
        return (kind, int(value))
    if isinstance(value, tl.dtype):
        return (kind, type_key(value))
    if kind is tl.constexpr:
        return (kind, _constant_key(value.value))
    if kind is slice:
        return (kind, *map(_constant_key, (value.start, value.stop, value.step)))
    if kind is tuple or kind is list or kind is _TUPLE:
        return (kind, *map(_constant_key, value))
    raise NoKeyError
