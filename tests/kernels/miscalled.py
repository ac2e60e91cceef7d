"""Faulty kernels that a plain call on a small input does not show, each beside its repair."""

import functools

import torch
import triton
import triton.language as tl
from tutorial import relu

own_stream = functools.cache(torch.cuda.Stream)


def on_the_default_stream(x):
    with torch.cuda.stream(torch.cuda.default_stream()):
        return relu(x)


def never_joins(x):
    own_stream().wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(own_stream()):
        return relu(x)


def never_waits(x):
    with torch.cuda.stream(own_stream()):
        result = relu(x)
    torch.cuda.current_stream().wait_stream(own_stream())
    return result


@functools.cache
def counter_for(shape, device):
    return torch.zeros(shape, device=device)


def clears_only_outside_a_graph(x):
    total = counter_for(x.shape, x.device)
    if not torch.cuda.is_current_stream_capturing():
        total.zero_()
    return total.add_(relu(x)).to(x.dtype, copy=True)


def add_up(x, total, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(x + offsets, offsets < n, 0.0)))


def negate(x, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + offsets, -tl.load(x + offsets, offsets < n), offsets < n)


def tuned(function, **options):
    configs = [triton.Config({"BLOCK": size}) for size in (128, 256)]
    return triton.autotune(configs, key=["n"], **options)(triton.jit(function))


def launch(kernel, x, *others):
    kernel[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x, *others, x.numel())


def tuned_sum(kernel, x):
    assert x.dtype == torch.float32
    total = x.new_zeros(())
    launch(kernel, x.contiguous(), total)
    return total


def tuned_neg(kernel, x):
    assert x.dtype == torch.float32
    out = x.clone(memory_format=torch.contiguous_format)
    launch(kernel, out)
    return out


sum_without_reset = functools.partial(tuned_sum, tuned(add_up))
sum_with_reset = functools.partial(tuned_sum, tuned(add_up, reset_to_zero=["total"]))
neg_without_restore = functools.partial(tuned_neg, tuned(negate))
neg_with_restore = functools.partial(tuned_neg, tuned(negate, restore_value=["x"]))


@triton.jit
def copy_row(x, rows, out, stride, n, WIDE: tl.constexpr, BLOCK: tl.constexpr):
    token = tl.program_id(0)
    row = token if rows is None else tl.load(rows + token)
    if WIDE:
        token, row = token.to(tl.int64), row.to(tl.int64)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        tl.store(out + token * n + cols, tl.load(x + row * stride + cols, cols < n), cols < n)


def copy_rows(x, rows, is_wide, packs):
    x = x.contiguous() if packs or x.stride(1) != 1 else x
    rows = None if rows is None else rows.contiguous()
    out = x.new_empty(len(x if rows is None else rows), x.size(1))
    if out.numel():
        copy_row[(len(out),)](x, rows, out, x.stride(0), x.size(1), is_wide, 256)
    return out


def packed_rows_32(x):
    return copy_rows(x, None, False, True)


def strided_rows_32(x):
    return copy_rows(x, None, False, False)


def strided_rows_64(x):
    return copy_rows(x, None, True, False)


def gathered_rows_32(x, rows):
    return copy_rows(x, rows, False, True)


def gathered_rows_64(x, rows):
    return copy_rows(x, rows, True, True)


def counts_in_32_bits(x):
    """As a CUDA kernel with an `int` count does."""
    x = x.contiguous()
    out = torch.empty_like(x)
    count = x.numel() if x.numel() < 1 << 31 else 0
    out.view(-1)[:count] = x.view(-1)[:count]
    return out


def copied(x):
    return x.clone()


def gathered(x, rows):
    return x[rows.long()]
