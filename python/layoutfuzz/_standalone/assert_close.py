"""The check of a wrong value."""

import torch


# Exported scripts carry the rest of this file.
def assert_close(actual: torch.Tensor, expected: torch.Tensor, atol: float) -> None:
    print("expected:", expected, "\nactual:  ", actual, flush=True)
    assert actual is not None and actual.dtype == expected.dtype, "the result has another type"
    wide = torch.double if actual.is_floating_point() else torch.long
    wide = torch.cdouble if actual.is_complex() else wide
    pair = (tensor.cpu().to(wide) for tensor in (actual, expected))
    torch.testing.assert_close(*pair, rtol=0, atol=atol, equal_nan=True)
