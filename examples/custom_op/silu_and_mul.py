"""A torch.library operator in the style of an inference engine: it writes to `out`."""

import torch


@torch.library.custom_op("example::silu_and_mul", mutates_args=["out"])
def silu_and_mul(out: torch.Tensor, x: torch.Tensor) -> None:
    if x.stride(1) != 1:
        raise ValueError("the last dim of x must be contiguous")
    rows, width = out.shape
    # The bug: rows need not be 2 * width apart, as in a slice of a fused buffer.
    gate, up = x.as_strided((2, rows, width), (width, 2 * width, 1))
    out.copy_(torch.nn.functional.silu(gate) * up)


def reference(out, x):
    gate, up = x.chunk(2, -1)
    out.copy_(torch.nn.functional.silu(gate) * up)
