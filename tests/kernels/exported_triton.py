"""An autotuned Triton kernel of which one configuration drops the tail."""

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"ROUNDS_DOWN": flag}) for flag in (False, True)], key=[])
@triton.jit
def _negate(source, target, count, ROUNDS_DOWN: tl.constexpr):
    lanes = tl.program_id(0) * 64 + tl.arange(0, 64)
    mask = lanes >= 0 and lanes < count
    value = tl.load(source + lanes, mask=mask)
    if ROUNDS_DOWN:
        value = tl.where(lanes < count - count % 2, value, 9.0)
    tl.store(target + lanes, -value, mask=mask)


def tuned_neg(x):
    x = x.contiguous()
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    if x.numel():
        _negate[(triton.cdiv(x.numel(), 64),)](x, out, x.numel())
    return out
