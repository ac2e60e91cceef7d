"""How a person would call a dispatcher operator, such as torch.topk for aten::topk."""

from __future__ import annotations

import functools

import torch

# Each with the table of functions that are generated from the operators' schemas.
_MODULES = (
    ("torch", "_VariableFunctions", ""),
    ("torch.nn.functional", "_nn", ""),
    ("torch.linalg", "_linalg", "linalg_"),
    ("torch.special", "_special", "special_"),
    ("torch.Tensor", "TensorBase", ""),
)


def native_name_of(op: str) -> str:
    """Empty where only torch.ops takes the schema's own arguments."""
    namespace, _, rest = op.partition("::")
    base, _, overload = rest.partition(".")
    if namespace != "aten" or overload == "backward":
        return ""
    if torch.Tag.generated in getattr(getattr(torch.ops.aten, base), overload or "default").tags:
        return ""
    for path, table, prefix in _MODULES:
        module = functools.reduce(getattr, path.split(".")[1:], torch)
        generated = getattr(getattr(torch._C, table), base, None)
        name = base.removeprefix(prefix)
        if generated is not None and getattr(module, name, None) == generated:
            return f"{path}.{name}"
    return ""
