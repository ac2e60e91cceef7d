"""Stores keys and values in a paged cache. It forgets that the slot of a padding token is -1."""

from __future__ import annotations

import torch
import triton
import triton.language as tl


@triton.jit
def _store(rows, cache, slots, page_size, width, page_stride, row_stride, BLOCK: tl.constexpr):
    token, columns = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    slot = tl.load(slots + token)
    place = slot // page_size * page_stride + slot % page_size * row_stride
    row = tl.load(rows + token * width + columns, mask=columns < width)
    tl.store(cache + place + columns, row, mask=columns < width)


def store_kv(
    key: torch.Tensor,
    value: torch.Tensor,
    key_cache: torch.Tensor,
    value_cache: torch.Tensor,
    slots: torch.Tensor,
) -> None:
    _, page_size, width = key_cache.shape
    sizes = (page_size, width, *key_cache.stride()[:2], triton.next_power_of_2(width))
    for rows, cache in (key, key_cache), (value, value_cache):
        _store[(len(slots),)](rows.contiguous(), cache, slots.contiguous(), *sizes)
