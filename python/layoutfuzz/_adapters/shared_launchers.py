"""Lets kernels share the launchers that Triton 3.5 and 3.6 build for NVIDIA's GPUs.

A launcher takes the C compiler longer than most kernels take Triton. There is one for each
signature, in which every constant has a place although the launcher ignores it.
"""

from __future__ import annotations

import functools
import itertools
import sys
from types import SimpleNamespace
from typing import Any


def share_launchers() -> None:
    driver: Any = sys.modules.get("triton.backends.nvidia.driver")
    if not hasattr(driver, "make_launcher"):
        return
    plain = driver.CudaLauncher

    class SharedLauncher(plain):  # type: ignore[misc, valid-type]
        def __init__(self, source: Any, metadata: Any) -> None:
            self._is_passed = [kind != "constexpr" for kind in source.signature.values()]
            self._own = functools.cache(lambda: plain(source, metadata))
            kinds = itertools.compress(source.signature.values(), self._is_passed)
            super().__init__(SimpleNamespace(signature=dict(enumerate(kinds))), metadata)

        def __call__(self, *args: Any) -> Any:
            # The grid, the stream, the function, two kinds of metadata and two hooks come first.
            if len(args) != 9 + len(self._is_passed):
                return self._own()(*args)
            return super().__call__(*args[:9], *itertools.compress(args[9:], self._is_passed))

    driver.CudaLauncher = SharedLauncher
