"""A custom operator.

The fault: its fake kernel promises the input's strides, and the real one returns a packed
tensor.
"""

import torch


def reference(x, gate):
    return x * torch.sigmoid(gate)


@torch.library.custom_op("cases::gate_faulty", mutates_args=())
def faulty(x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    return torch.empty(x.shape, dtype=x.dtype).copy_(reference(x, gate))


@torch.library.custom_op("cases::gate_fixed", mutates_args=())
def fixed(x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    return torch.empty(x.shape, dtype=x.dtype).copy_(reference(x, gate))


faulty.register_fake(lambda x, gate: torch.empty_like(x))
fixed.register_fake(lambda x, gate: x.new_empty(x.shape))
