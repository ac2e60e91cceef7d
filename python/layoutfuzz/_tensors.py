"""Small facts about a tensor, for the API and the recorder. It imports no torch."""

from typing import Any


def dtype_name(dtype: Any) -> str:
    """As specs write it. A memory format has its name in the same way."""
    return str(dtype).removeprefix("torch.")


def storage_address(tensor: Any) -> int:
    return int(tensor.untyped_storage().data_ptr())


def shares_storage(one: Any, other: Any) -> bool:
    """In a case, only views of one dtype have a storage in common."""
    return storage_address(one) == storage_address(other) and one.dtype == other.dtype
