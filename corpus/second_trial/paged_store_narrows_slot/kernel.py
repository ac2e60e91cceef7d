"""Stores rows into a paged cache. The fault: the int64 slot is narrowed to int32, so page *
elements-per-page wraps.

Models https://github.com/sgl-project/sglang/pull/39948
"""

import triton
import triton.language as tl


@triton.jit
def store_rows(
    cache,
    rows,
    slots,
    PAGE: tl.constexpr,
    D: tl.constexpr,
    FIXED: tl.constexpr,
    BLOCK: tl.constexpr,
):
    token = tl.program_id(0).to(tl.int64)
    cols = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    slot = tl.load(slots + token).to(tl.int64)
    if not FIXED:
        slot = slot.to(tl.int32)
    if slot >= 0:
        place = (slot // PAGE) * (PAGE * D) + (slot % PAGE) * D
        tl.store(
            cache + place + cols, tl.load(rows + token * D + cols, mask=cols < D), mask=cols < D
        )


def run(cache, rows, slots, repaired):
    pages, page, D = cache.shape
    if not cache.is_contiguous():
        raise ValueError("the cache must be contiguous")
    if slots.dim() != 1 or rows.shape != (slots.numel(), D) or rows.dtype != cache.dtype:
        raise ValueError("expected rows [tokens, D] of the cache's dtype, and slots [tokens]")
    if (slots >= pages * page).any():
        raise ValueError("slot out of range")
    if rows.numel() and cache.numel():
        grid = (slots.numel(), triton.cdiv(D, 256))
        store_rows[grid](cache, rows.contiguous(), slots.contiguous(), page, D, repaired, 256)


def faulty(cache, rows, slots):
    return run(cache, rows, slots, False)


def fixed(cache, rows, slots):
    return run(cache, rows, slots, True)


def reference(cache, rows, slots):
    used = slots >= 0
    page = max(cache.shape[1], 1)
    cache[slots[used] // page, slots[used] % page] = rows[used]
