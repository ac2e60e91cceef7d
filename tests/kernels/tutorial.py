"""Ten correct Triton kernels in the style of a tutorial, each for one ATen operator."""

import math

import torch
import triton
import triton.language as tl

FLOATS = (torch.float16, torch.bfloat16, torch.float32)
MAX_BLOCK = 1024


def block_size(n):
    return min(triton.next_power_of_2(max(n, 1)), MAX_BLOCK)


def is_last_dim(x, dim):
    return x.ndim > 0 and dim in (-1, x.ndim - 1)


def as_rows(x):
    """Folds the leading dims into one. Copies only where no view can do that."""
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def reduced_shape(x, keepdim):
    return (*x.shape[:-1], 1) if keepdim else x.shape[:-1]


@triton.jit
def relu_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask).to(tl.float32)
    # Unlike tl.maximum, this keeps NaN.
    tl.store(out_ptr + offsets, tl.where(x < 0, 0.0, x), mask=mask)


def relu(x):
    """aten::relu"""
    assert x.dtype in FLOATS, "unsupported dtype"
    x = x.contiguous()
    out = torch.empty_like(x)
    n = x.numel()
    relu_kernel[(triton.cdiv(n, MAX_BLOCK),)](x, out, n, BLOCK=MAX_BLOCK)
    return out


@triton.jit
def add_kernel(x_ptr, y_ptr, out_ptr, alpha, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask).to(tl.float32)
    y = tl.load(y_ptr + offsets, mask=mask).to(tl.float32)
    tl.store(out_ptr + offsets, x + alpha * y, mask=mask)


def add(x, y, alpha=1):
    """aten::add.Tensor"""
    assert x.dtype in FLOATS and y.dtype == x.dtype, "unsupported dtypes"
    assert x.shape == y.shape, "shapes must be equal"
    assert x.device == y.device, "devices must be equal"
    x, y = x.contiguous(), y.contiguous()
    out = torch.empty_like(x)
    n = x.numel()
    add_kernel[(triton.cdiv(n, MAX_BLOCK),)](x, y, out, float(alpha), n, BLOCK=MAX_BLOCK)
    return out


@triton.jit
def silu_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=mask).to(tl.float32)
    tl.store(out_ptr + offsets, x * tl.sigmoid(x), mask=mask)


def silu(x):
    """aten::silu"""
    assert x.dtype in FLOATS, "unsupported dtype"
    x = x.contiguous()
    out = torch.empty_like(x)
    n = x.numel()
    silu_kernel[(triton.cdiv(n, MAX_BLOCK),)](x, out, n, BLOCK=MAX_BLOCK)
    return out


@triton.jit
def softmax_kernel(x_ptr, out_ptr, row_stride, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    x_ptr += row * row_stride
    out_ptr += row * n

    maxima = tl.full([BLOCK], float("-inf"), tl.float32)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + cols, mask=cols < n, other=float("-inf")).to(tl.float32)
        maxima = tl.maximum(maxima, x)
    row_max = tl.max(maxima, axis=0)

    sums = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + cols, mask=cols < n, other=float("-inf")).to(tl.float32)
        sums += tl.exp(x - row_max)
    denominator = tl.sum(sums, axis=0)

    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + cols, mask=cols < n).to(tl.float32)
        tl.store(out_ptr + cols, tl.exp(x - row_max) / denominator, mask=cols < n)


def softmax(x, dim, half_to_float):
    """aten::_softmax"""
    assert x.dtype in FLOATS and not half_to_float, "unsupported dtype"
    assert is_last_dim(x, dim), "dim must be the last"
    rows = as_rows(x)
    if rows.stride(1) != 1:
        rows = rows.contiguous()
    m, n = rows.shape
    out = x.new_empty(x.shape)
    softmax_kernel[(m,)](rows, out, rows.stride(0), n, BLOCK=block_size(n))
    return out


@triton.jit
def row_sum_kernel(x_ptr, out_ptr, row_stride, col_stride, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    x_ptr += row * row_stride
    sums = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK).to(tl.int64)
        sums += tl.load(x_ptr + cols * col_stride, mask=cols < n, other=0.0).to(tl.float32)
    tl.store(out_ptr + row, tl.sum(sums, axis=0))


def row_sum(x, dim, keepdim=False, dtype=None):
    """aten::sum.dim_IntList"""
    assert x.dtype in FLOATS and dtype in (None, x.dtype), "unsupported dtype"
    assert dim is not None and len(dim) == 1 and is_last_dim(x, dim[0]), "dim must be the last"
    rows = as_rows(x)
    m, n = rows.shape
    out = x.new_empty(reduced_shape(x, keepdim))
    row_sum_kernel[(m,)](rows, out, *rows.stride(), n, BLOCK=block_size(n))
    return out


@triton.jit
def row_argmax_kernel(x_ptr, out_ptr, row_stride, col_stride, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    x_ptr += row * row_stride

    # Each lane keeps its first maximum. As in PyTorch, NaN is above every number.
    best = tl.full([BLOCK], float("-inf"), tl.float32)
    best_col = tl.arange(0, BLOCK).to(tl.int64)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK).to(tl.int64)
        x = tl.load(x_ptr + cols * col_stride, mask=cols < n, other=float("-inf")).to(tl.float32)
        better = (x > best) | ((x != x) & (best == best))
        best = tl.where(better, x, best)
        best_col = tl.where(better, cols, best_col)

    is_nan = best != best
    row_max = tl.max(tl.where(is_nan, float("-inf"), best), axis=0)
    first_max = tl.min(tl.where(best == row_max, best_col, n), axis=0)
    first_nan = tl.min(tl.where(is_nan, best_col, n), axis=0)
    tl.store(out_ptr + row, tl.where(first_nan < n, first_nan, first_max))


def row_argmax(x, dim=None, keepdim=False):
    """aten::argmax"""
    assert x.dtype in FLOATS, "unsupported dtype"
    assert is_last_dim(x, dim), "dim must be the last"
    assert x.shape[-1] > 0, "an empty row has no maximum"
    rows = as_rows(x)
    m, n = rows.shape
    out = x.new_empty(reduced_shape(x, keepdim), dtype=torch.int64)
    row_argmax_kernel[(m,)](rows, out, *rows.stride(), n, BLOCK=block_size(n))
    return out


@triton.autotune(
    configs=[
        triton.Config({"BLOCK_M": 32, "BLOCK_N": 32, "BLOCK_K": 32, "GROUP_M": 8}, num_stages=2),
        triton.Config({"BLOCK_M": 64, "BLOCK_N": 32, "BLOCK_K": 16, "GROUP_M": 4}, num_stages=3),
    ],
    key=["M", "N", "K"],
)
@triton.jit
def matmul_kernel(
    a_ptr,
    b_ptr,
    c_ptr,
    M,
    N,
    K,
    stride_am,
    stride_ak,
    stride_bk,
    stride_bn,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    GROUP_M: tl.constexpr,
):
    # Programs walk down GROUP_M tiles before they move right, so tiles of B stay in L2.
    pid = tl.program_id(0)
    per_group = GROUP_M * tl.cdiv(N, BLOCK_N)
    first_m = (pid // per_group) * GROUP_M
    height = tl.minimum(tl.cdiv(M, BLOCK_M) - first_m, GROUP_M)
    pid_m = first_m + (pid % per_group) % height
    pid_n = (pid % per_group) // height

    rows = (pid_m.to(tl.int64) * BLOCK_M + tl.arange(0, BLOCK_M))[:, None]
    cols = (pid_n.to(tl.int64) * BLOCK_N + tl.arange(0, BLOCK_N))[None, :]
    acc = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for start in range(0, K, BLOCK_K):
        ks = start + tl.arange(0, BLOCK_K).to(tl.int64)
        a_ptrs = a_ptr + rows * stride_am + ks[None, :] * stride_ak
        b_ptrs = b_ptr + ks[:, None] * stride_bk + cols * stride_bn
        a = tl.load(a_ptrs, mask=(rows < M) & (ks[None, :] < K), other=0.0)
        b = tl.load(b_ptrs, mask=(ks[:, None] < K) & (cols < N), other=0.0)
        acc = tl.dot(a, b, acc, input_precision="ieee")
    tl.store(c_ptr + rows * N + cols, acc, mask=(rows < M) & (cols < N))


def matmul(a, b):
    """aten::mm"""
    assert a.dtype in FLOATS and b.dtype == a.dtype, "unsupported dtypes"
    assert a.ndim == 2 and b.ndim == 2 and a.shape[1] == b.shape[0], "incompatible shapes"
    (M, K), N = a.shape, b.shape[1]
    c = a.new_empty((M, N))

    def grid(meta):
        return (triton.cdiv(M, meta["BLOCK_M"]) * triton.cdiv(N, meta["BLOCK_N"]),)

    matmul_kernel[grid](a, b, c, M, N, K, *a.stride(), *b.stride())
    return c


@triton.jit
def layer_norm_kernel(
    x_ptr, weight_ptr, bias_ptr, out_ptr, mean_ptr, rstd_ptr, n, eps, BLOCK: tl.constexpr
):
    row = tl.program_id(0).to(tl.int64)
    x_ptr += row * n
    out_ptr += row * n

    sums = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        sums += tl.load(x_ptr + cols, mask=cols < n, other=0.0).to(tl.float32)
    mean = tl.sum(sums, axis=0) / n

    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + cols, mask=cols < n).to(tl.float32)
        centred = tl.where(cols < n, x - mean, 0.0)
        squares += centred * centred
    rstd = 1 / tl.sqrt(tl.sum(squares, axis=0) / n + eps)
    tl.store(mean_ptr + row, mean)
    tl.store(rstd_ptr + row, rstd)

    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        mask = cols < n
        y = (tl.load(x_ptr + cols, mask=mask).to(tl.float32) - mean) * rstd
        if weight_ptr is not None:
            y *= tl.load(weight_ptr + cols, mask=mask).to(tl.float32)
        if bias_ptr is not None:
            y += tl.load(bias_ptr + cols, mask=mask).to(tl.float32)
        tl.store(out_ptr + cols, y, mask=mask)


def layer_norm(x, normalized_shape, weight, bias, eps):
    """aten::native_layer_norm"""
    assert x.dtype in FLOATS, "unsupported dtype"
    shape = tuple(normalized_shape)
    assert shape and x.shape[-len(shape) :] == shape, "normalized_shape must end the input's"
    for p in (weight, bias):
        assert p is None or (p.shape == shape and p.dtype == x.dtype), "mismatched weight or bias"
    n = math.prod(shape)
    assert n > 0, "an empty row has no mean"
    x = x.contiguous()
    weight = None if weight is None else weight.contiguous()
    bias = None if bias is None else bias.contiguous()

    out = torch.empty_like(x)
    # PyTorch returns the statistics in float32 on a GPU, and in the input's dtype on the CPU.
    stats_dtype = torch.float32 if x.is_cuda else x.dtype
    mean = x.new_empty(x.shape[: -len(shape)] + (1,) * len(shape), dtype=stats_dtype)
    rstd = torch.empty_like(mean)
    layer_norm_kernel[(mean.numel(),)](
        x, weight, bias, out, mean, rstd, n, eps, BLOCK=block_size(n)
    )
    return out, mean, rstd


@triton.jit
def embedding_kernel(
    weight_ptr, indices_ptr, out_ptr, row_stride, col_stride, n, BLOCK: tl.constexpr
):
    token = tl.program_id(0).to(tl.int64)
    weight_ptr += tl.load(indices_ptr + token).to(tl.int64) * row_stride
    out_ptr += token * n
    for start in range(0, n, BLOCK):
        cols = start + tl.arange(0, BLOCK).to(tl.int64)
        values = tl.load(weight_ptr + cols * col_stride, mask=cols < n)
        tl.store(out_ptr + cols, values, mask=cols < n)


def embedding(weight, indices, padding_idx=-1, scale_grad_by_freq=False, sparse=False):
    """aten::embedding. Indices must be in range. The last three arguments only affect gradients."""
    assert weight.dtype in FLOATS and weight.ndim == 2, "weight must be a floating matrix"
    assert indices.dtype in (torch.int32, torch.int64), "unsupported index dtype"
    indices = indices.contiguous()
    n = weight.shape[1]
    out = weight.new_empty((*indices.shape, n))
    embedding_kernel[(indices.numel(),)](
        weight, indices, out, *weight.stride(), n, BLOCK=block_size(n)
    )
    return out


@triton.jit
def scale_kernel(x_ptr, factor, row_stride, col_stride, n_cols, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    ptrs = x_ptr + (offsets // n_cols) * row_stride + (offsets % n_cols) * col_stride
    x = tl.load(ptrs, mask=mask).to(tl.float32)
    tl.store(ptrs, x * factor, mask=mask)


def scale_(x, factor):
    """aten::mul_.Scalar. As in PyTorch, no two elements of x may share an address."""
    assert x.dtype in FLOATS, "unsupported dtype"
    assert x.ndim <= 2, "at most two dims"
    # Always a view, so the writes reach x.
    matrix = torch.atleast_2d(x)
    n = x.numel()
    scale_kernel[(triton.cdiv(n, MAX_BLOCK),)](
        matrix, float(factor), *matrix.stride(), matrix.shape[1], n, BLOCK=MAX_BLOCK
    )
    return x
