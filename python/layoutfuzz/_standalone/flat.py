"""What a kernel returns, as a list of tensors."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def flat(value: Any) -> list[Any]:
    if value is None or isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, dict):
        return flat([value[key] for key in sorted(value)])
    if isinstance(value, (tuple, list)):
        return [leaf for item in value for leaf in flat(item)]
    if isinstance(value, int) and 1 << 63 <= value < 1 << 64:  # Such as a tile's descriptor.
        return [torch.tensor(value, dtype=torch.uint64)]
    if isinstance(value, (int, float, complex)):
        return [torch.tensor(value, dtype=torch.float64 if type(value) is float else None)]
    raise TypeError(f"the kernel returned a {type(value).__name__}, not a tensor")
