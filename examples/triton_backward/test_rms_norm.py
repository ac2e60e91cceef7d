"""pytest examples/triton_backward: the second test fails, and shows why."""

import torch
from rms_norm import Hasty, RMSNorm

import layoutfuzz

ARGS = {"x": "[size(1, 16), size(1, 8192)]", "weight": "[x[1]]", "eps": 1e-3}


def reference(x, weight, eps):
    return torch.nn.functional.rms_norm(x, weight.shape, weight, eps)


def test_rms_norm():
    layoutfuzz.check(RMSNorm.apply, ARGS, reference=reference, backward=True)


def test_hasty_rms_norm():
    layoutfuzz.check(Hasty.apply, ARGS, reference=reference, backward=True)
