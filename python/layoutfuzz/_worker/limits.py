"""The features that this PyTorch or Triton does not allow. A run goes on without, and says so."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

# What the user loses with each. targets/python/python_host.cpp asks for some by name.
_LOSSES = {
    "sites": "findings in Triton kernels get no source line",
    "wrapped_offsets": "offsets past 2^31 are not checked",
    "fast_interpreter": "Triton's interpreter runs several times more slowly",
    "triton_progress": "the time that Triton takes to compile counts towards --timeout",
    "rationing": "every case compiles its own Triton kernels, so a timed search runs few",
    "dynamo": "torch.compile's time counts towards --timeout, and its eager fallback is not seen",
    "extension_progress": "the time to build a PyTorch extension counts towards --timeout",
}


def first_line_of(error: BaseException) -> str:
    """Of the innermost cause: Triton wraps what its interpreter raises."""
    error = error.__cause__ or error
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


class Limits:
    def __init__(self) -> None:
        self._causes: dict[str, str] = {}

    def add(self, feature: str, cause: str) -> None:
        self._causes[feature] = cause

    @contextlib.contextmanager
    def optional(self, feature: str, library: str) -> Iterator[None]:
        """Goes without the feature if the block raises."""
        try:
            yield
        except Exception as error:
            self.add(feature, f"{library} is not as layoutfuzz expects ({first_line_of(error)})")

    def has(self, feature: str) -> bool:
        return feature not in self._causes

    def described(self) -> dict[str, str]:
        return {name: f"{_LOSSES[name]}, since {cause}" for name, cause in self._causes.items()}
