"""A batched product as a custom operator, which can return rows first. The fault: its fake kernel
ignores that flag and always promises the batch first.

https://github.com/ROCm/aiter/pull/3166
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def product(x, w, rows_first):
    y = torch.bmm(wide(x), wide(w).mT)
    y = y.transpose(0, 1) if rows_first else y
    return x.new_empty(y.shape).copy_(y)


@torch.library.custom_op("blind::ordered_bmm_faulty", mutates_args=())
def faulty(x: torch.Tensor, w: torch.Tensor, rows_first: bool) -> torch.Tensor:
    return product(x, w, rows_first)


@torch.library.custom_op("blind::ordered_bmm_fixed", mutates_args=())
def fixed(x: torch.Tensor, w: torch.Tensor, rows_first: bool) -> torch.Tensor:
    return product(x, w, rows_first)


def promise(x, w, rows_first):
    B, M, N = x.size(0), x.size(1), w.size(1)
    return x.new_empty((M, B, N) if rows_first else (B, M, N))


faulty.register_fake(lambda x, w, rows_first: promise(x, w, False))
fixed.register_fake(promise)


def reference(x, w, rows_first):
    y = (wide(x) @ wide(w).mT).to(x.dtype)
    return y.transpose(0, 1).contiguous() if rows_first else y
