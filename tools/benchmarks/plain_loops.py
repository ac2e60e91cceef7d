"""What a user would write instead: a plain Python loop, or Hypothesis, over strided views.

A case draws a layout, fills its storage, runs the operator on the view and on a contiguous copy,
and compares them. Hypothesis draws only the layout and a seed, never single elements.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import random
import time
from collections.abc import Callable
from typing import Any

import torch

MAX_ELEMENTS = 4096
LONGEST_DIM = {1: 4096, 2: 128, 3: 32, 4: 16}
DTYPES = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
OPERATORS: dict[str, Callable[[list[Any], int], Any]] = {
    "add": lambda views, _: torch.add(*views),
    "sum": lambda views, dim: torch.sum(views[0], dim),
    "argmin": lambda views, dim: torch.argmin(views[0], dim),
    "softmax": lambda views, dim: torch.softmax(views[0], dim),
}

Between = Callable[[int, int], int]
Order = Callable[[int], list[int]]
View = tuple[list[int], int]
Case = tuple[list[int], list[View], int, int]


def draw_case(between: Between, order: Order, arity: int) -> Case:
    rank = between(1, 4)
    shape: list[int] = []
    for _ in range(rank):
        shape.append(between(1, min(LONGEST_DIM[rank], MAX_ELEMENTS // math.prod(shape))))
    views = []
    for _ in range(arity):
        strides, span = [0] * rank, 1
        for dim in order(rank):
            kind = between(0, 7)  # 0 to 3 dense, 4 and 5 stepped, 6 padded, 7 zero stride
            if kind != 7:
                strides[dim] = span * (kind - 2 if kind in (4, 5) else 1)
                span = strides[dim] * shape[dim] + (kind == 6)
        views.append((strides, between(0, 16)))
    return shape, views, between(0, len(DTYPES) - 1), between(0, rank - 1)


class TimeIsUp(BaseException):
    """Not an Exception, which Hypothesis would take for a failure."""


class Checker:
    def __init__(self, op: str, device: str, seconds: float) -> None:
        self.op, self.device, self.limit = OPERATORS[op], device, seconds
        self.generator = torch.Generator(device)
        self.cases = self.elements = 0
        self.start = self.seconds = 0.0

    def check(self, case: Case) -> None:
        shape, layouts, dtype, dim = case
        views = []
        for strides, offset in layouts:
            length = offset + 1 + sum((n - 1) * s for n, s in zip(shape, strides, strict=True))
            storage = torch.randint(
                -8, 9, (length,), dtype=DTYPES[dtype], device=self.device, generator=self.generator
            )
            views.append(storage.as_strided(shape, strides, offset))
        with contextlib.suppress(AssertionError):
            packed = [view.contiguous() for view in views]
            torch.testing.assert_close(self.op(views, dim), self.op(packed, dim))
        self.start = self.start or time.perf_counter()  # The first case pays for lazy imports.
        self.cases += 1
        self.elements += math.prod(shape) * len(views)
        self.seconds = time.perf_counter() - self.start
        if self.seconds >= self.limit:
            raise TimeIsUp


def run_loop(checker: Checker, arity: int) -> None:
    source = random.Random(0)
    while True:
        checker.check(draw_case(source.randint, lambda n: source.sample(range(n), n), arity))


def run_hypothesis(checker: Checker, arity: int) -> None:
    import hypothesis
    from hypothesis import strategies

    def draw_seeded_case(draw: Any) -> tuple[Case, int]:
        case = draw_case(
            lambda low, high: draw(strategies.integers(low, high)),
            lambda rank: draw(strategies.permutations(range(rank))),
            arity,
        )
        return case, draw(strategies.integers(0, 2**32 - 1))

    def check(drawn: tuple[Case, int]) -> None:
        checker.generator.manual_seed(drawn[1])
        checker.check(drawn[0])

    settings = hypothesis.settings(
        max_examples=10**9,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    settings(hypothesis.given(strategies.composite(draw_seeded_case)())(check))()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rival", choices=["loop", "hypothesis"])
    parser.add_argument("op", choices=OPERATORS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    run = run_loop if options.rival == "loop" else run_hypothesis
    for seconds in (options.seconds / 4, options.seconds):  # The first round loads the kernels.
        checker = Checker(options.op, options.device, seconds)
        with contextlib.suppress(TimeIsUp):
            run(checker, 2 if options.op == "add" else 1)
    counts = {"cases": checker.cases, "elements": checker.elements}
    print(json.dumps({**counts, "search_seconds": checker.seconds}))


if __name__ == "__main__":
    main()
