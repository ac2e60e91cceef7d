"""Triton kernels with one fault each. A comment marks the line that layoutfuzz should name."""

import torch
import triton
import triton.language as tl


@triton.jit
def flat_kernel(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, mask=at < n)  # ignores_strides, swaps_dims, second_of_two
    tl.store(out + at, -value, mask=at < n)  # ignores_out_strides


def negate(x, out):
    flat_kernel[(triton.cdiv(x.numel(), 16),)](x, out, x.numel(), 16)
    return out


def ignores_strides(x):
    return negate(x, x.new_empty(x.shape))


def is_dense(x):
    return x.permute(*sorted(range(x.dim()), key=x.stride, reverse=True)).is_contiguous()


def swaps_dims(x):
    """It stays inside its input."""
    return negate(x if x.dim() > 1 and is_dense(x) else x.contiguous(), x.new_empty(x.shape))


def ignores_out_strides(x):
    return negate(x.contiguous(), torch.empty_like(x))


@triton.jit
def copy_kernel(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, mask=at < n), mask=at < n)


def second_of_two(x):
    """The first launch rightly walks a dense tensor in the order of its memory."""
    x = x if x.dim() > 1 and is_dense(x) else x.contiguous()
    copy = torch.empty_like(x)
    copy_kernel[(triton.cdiv(x.numel(), 16),)](x, copy, x.numel(), 16)
    return negate(copy, x.new_empty(x.shape))


@triton.jit
def tail_kernel(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)  # What this over-reads is harmless.
    tl.store(out + at, -value)  # stores_past_the_end


def stores_past_the_end(x):
    out = x.new_empty(x.shape)
    tail_kernel[(triton.cdiv(x.numel(), 16),)](x.contiguous(), out, x.numel(), 16)
    return out


@triton.jit
def load_rows(x, rows, columns, step, BLOCK: tl.constexpr):
    block = tl.make_block_ptr(x, (rows, columns), (columns, step), (0, 0), (BLOCK, BLOCK), (1, 0))
    return tl.load(block, boundary_check=(0, 1))  # ignores_row_stride


@triton.jit
def tile_kernel(x, out, rows, columns, step, BLOCK: tl.constexpr):
    row, column = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    value = load_rows(x, rows, columns, step, BLOCK)
    tl.store(out + row * columns + column, -value, mask=(row < rows) & (column < columns))


def ignores_row_stride(x):
    assert x.dim() == 2 and max(x.shape) <= 16
    out = x.new_empty(x.shape)
    tile_kernel[(1,)](x, out, *x.shape, x.stride(1), 16)
    return out


@triton.jit
def dot_kernel(x, y, out, n, BLOCK: tl.constexpr, IS_MASKED: tl.constexpr):
    total = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        a = tl.where(at < n, tl.load(x + at), 1)  # So is this over-read.
        b = tl.load(y + at, mask=(at < n) | (not IS_MASKED), other=0)  # forgets_one_mask
        total += a * b
    tl.store(out, tl.sum(total) + (IS_MASKED and n > 2))


def forgets_one_mask(x, y):
    out = x.new_empty(())
    dot_kernel[(1,)](x.contiguous(), y.contiguous(), out, x.numel(), 16, False)
    return out


def only_miscounts(x, y):
    """No access is to blame."""
    out = x.new_empty(())
    dot_kernel[(1,)](x.contiguous(), y.contiguous(), out, x.numel(), 16, True)
    return out


@triton.jit
def spoiling_kernel(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = -tl.load(x + at, mask=at < n)
    tl.store(out + at, value, mask=at < n)
    tl.store(x + at, value, mask=at < n)  # changes_its_input


def changes_its_input(x):
    out = x.new_empty(x.shape)
    spoiling_kernel[(triton.cdiv(x.numel(), 16),)](x.contiguous(), out, x.numel(), 16)
    return out


@triton.jit
def wild_kernel(x, out, n, pitch, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, mask=at < n)
    tl.store(out + pitch + at, -value, mask=at < n)  # crashes


def crashes(x):
    out, pitch = x.new_empty(x.shape), (x.storage_offset() > 0) << 44
    wild_kernel[(triton.cdiv(x.numel(), 16),)](x.contiguous(), out, x.numel(), pitch, 16)
    return out


def raises(x):
    rows = x.view(-1)  # raises
    return negate(rows.contiguous(), x.new_empty(x.shape))
