"""First token of each sequence.

The fault: the base batch * T * D of a packed tensor is formed in 32 bits.
"""

import triton
import triton.language as tl


@triton.jit
def first_token(x, out, T, D, FIXED: tl.constexpr, BLOCK: tl.constexpr):
    b = tl.program_id(0)
    if FIXED:
        b = b.to(tl.int64)
    cols = tl.arange(0, BLOCK)
    tl.store(out + b * D + cols, tl.load(x + b * T * D + cols, mask=cols < D), mask=cols < D)


def run(x, repaired):
    x = x.contiguous()
    B, T, D = x.shape
    out = x.new_empty(B, D)
    if out.numel():
        first_token[(B,)](x, out, T, D, repaired, triton.next_power_of_2(D))
    return out


def faulty(x):
    return run(x, False)


def fixed(x):
    return run(x, True)


def reference(x):
    return x[:, 0].clone()
