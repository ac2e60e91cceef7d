"""A pytest plugin that makes a kernel library's suite short enough to record in minutes.

It keeps the first TESTS_EACH (default 2) parametrisations of each test, and lets no Triton
autotuner try more than its first configuration.
"""

from __future__ import annotations

import collections
import os
from typing import Any

from layoutfuzz._standalone.pin_autotuning import pin_autotuning


def pytest_load_initial_conftests() -> None:
    pin_autotuning(lambda: 0)


def pytest_collection_modifyitems(items: list[Any]) -> None:
    seen: collections.Counter[tuple[Any, str]] = collections.Counter()
    ranks = {}
    for item in items:
        ranks[item] = seen[item.path, item.originalname]
        seen[item.path, item.originalname] += 1
    # Every test has a turn before any has a second, should time run out.
    items[:] = sorted(
        (item for item in items if ranks[item] < int(os.environ.get("TESTS_EACH", "2"))),
        key=ranks.__getitem__,
    )
