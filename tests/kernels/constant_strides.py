"""Kernels that take their strides as constants, so that nearly every layout compiles its own."""

import torch
import triton
import triton.language as tl


@triton.jit
def _offsets(index, columns, row_stride: tl.constexpr, column_stride: tl.constexpr):
    return index // columns * row_stride + index % columns * column_stride


@triton.jit
def negate_kernel(
    source, target, count, columns, ROW: tl.constexpr, COLUMN: tl.constexpr, BLOCK: tl.constexpr
):
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + _offsets(index, columns, ROW, COLUMN), mask=index < count)
    tl.store(target + index, -values, mask=index < count)


@triton.jit
def needs_constant_kernel(target, rows):
    tl.store(
        target + tl.arange(0, rows), 1.0
    )  # Compiles only where Triton makes `rows` a constant.


def _negate(x, row_stride, column_stride):
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    if x.numel():
        grid = (triton.cdiv(x.numel(), 128),)
        negate_kernel[grid](x, out, x.numel(), x.shape[1], row_stride, column_stride, BLOCK=128)
    return out


def negate(x):
    return _negate(x, *x.stride())


def negate_dense_rows(x):
    return _negate(x, x.stride(0), 1)
