"""The check of a result whose strides the spec promises."""

import torch


# Exported scripts carry the rest of this file.
def assert_strides(result: torch.Tensor, promised: list[int]) -> None:
    dims = zip(result.shape, result.stride(), promised, strict=True)
    is_kept = all(size == 1 or got == wanted for size, got, wanted in dims)
    assert is_kept or not result.numel(), f"has strides {result.stride()}, promised {promised}"
