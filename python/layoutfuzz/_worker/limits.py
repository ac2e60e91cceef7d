"""The features that this PyTorch or Triton does not allow. A run goes on without, and says so."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from layoutfuzz._worker.error_text import first_line_of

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


class Limits:
    def __init__(self) -> None:
        self._causes: dict[str, str] = {}

    @contextlib.contextmanager
    def optional(self, feature: str, library: str) -> Iterator[None]:
        """Goes without the feature if the block raises."""
        try:
            yield
        except Exception as error:
            cause = first_line_of(error)
            self._causes[feature] = f"{library} is not as layoutfuzz expects ({cause})"

    def has(self, feature: str) -> bool:
        return feature not in self._causes

    def described(self) -> dict[str, str]:
        return {name: f"{_LOSSES[name]}, since {cause}" for name, cause in self._causes.items()}
