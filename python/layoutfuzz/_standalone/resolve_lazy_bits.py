"""Applies a tensor's lazy conjugation and negation."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def resolve_lazy_bits(value: Any, passes_conj: bool, passes_neg: bool) -> Any:
    """As the dispatcher does, except for a bit that it passes on to the operator."""
    if isinstance(value, list):
        return [resolve_lazy_bits(item, passes_conj, passes_neg) for item in value]
    if isinstance(value, torch.Tensor):
        value = value if passes_conj else value.resolve_conj()
        value = value if passes_neg else value.resolve_neg()
    return value
