"""Reads rows of a latent KV cache and splits each into its plain and rotary parts. The fault: the
int32 slot is multiplied by the row stride in 32 bits.

https://github.com/lightseekorg/tokenspeed/pull/501
"""

import triton
import triton.language as tl


@triton.jit
def read_rows(
    cache,
    slots,
    plain,
    rotary,
    row_stride,
    col_stride,
    P,
    R,
    FIXED: tl.constexpr,
    BLOCK: tl.constexpr,
):
    token = tl.program_id(0).to(tl.int64)
    slot = tl.load(slots + token)
    if FIXED:
        slot = slot.to(tl.int64)
    cols = tl.arange(0, BLOCK).to(tl.int64)
    row = tl.load(cache + slot * row_stride + cols * col_stride, mask=cols < P + R)
    tl.store(plain + token * P + cols, row, mask=cols < P)
    tl.store(rotary + token * R + cols - P, row, mask=(cols >= P) & (cols < P + R))


def run(cache, slots, rotary_dim, repaired):
    if not 0 < rotary_dim < cache.size(1):
        raise ValueError("the rotary part must be shorter than a row")
    n, P = slots.numel(), cache.size(1) - rotary_dim
    plain, rotary = cache.new_empty(n, P), cache.new_empty(n, rotary_dim)
    if n:
        block = triton.next_power_of_2(cache.size(1))
        read_rows[(n,)](
            cache,
            slots.contiguous(),
            plain,
            rotary,
            *cache.stride(),
            P,
            rotary_dim,
            repaired,
            block,
        )
    return plain, rotary


def faulty(cache, slots, rotary_dim):
    return run(cache, slots, rotary_dim, False)


def fixed(cache, slots, rotary_dim):
    return run(cache, slots, rotary_dim, True)


def reference(cache, slots, rotary_dim):
    rows = cache[slots.long()]
    return rows[:, :-rotary_dim].clone(), rows[:, -rotary_dim:].clone()
