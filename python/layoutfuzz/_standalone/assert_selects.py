"""The check of a result that holds indices, as those of argmax and sort do."""

import math
from typing import Any

import torch


# Exported scripts carry the rest of this file.
def assert_selects(
    actual: Any, expected: Any, index: int, values: int, source: Any, along: Any, distinct: bool
) -> None:
    """Among equal elements any index is right, so look at what the indices select."""
    print("expected:", expected, "\nactual:  ", actual, flush=True)
    dim, span = along  # Each index counts through `span` dims from `dim`, or through all of them.
    first = 0 if dim is None or source.dim() == 0 else dim % source.dim()
    last = source.dim() if dim is None else first + span
    lines = math.prod(source.shape[:first]), -1, math.prod(source.shape[last:])
    source, indices, right = (
        t.cpu().reshape(lines) for t in (source, actual[index], expected[index])
    )
    assert ((indices >= 0) & (indices < source.size(1))).all(), "an index is out of range"
    selected, wanted = (source.double().gather(1, each.long()) for each in (indices, right))
    if values != index and expected[values].numel() == wanted.numel():
        returned = [each[values].cpu().double().reshape(lines) for each in (actual, expected)]
        wanted = returned[0] if torch.allclose(returned[1], wanted, 0, 0, True) else wanted
    torch.testing.assert_close(selected, wanted, rtol=0, atol=0, equal_nan=True)
    assert not distinct or (indices.sort(1).values.diff(dim=1) != 0).all(), "an index repeats"
