"""A Triton RMSNorm with its backward pass. `Hasty` has the usual bug, and `RMSNorm` the fix."""

import torch
import triton
import triton.language as tl


@triton.jit
def forward_kernel(x, x_row, x_col, w, w_col, y, eps, n, BLOCK: tl.constexpr):
    row, col = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK).to(tl.int64)
    values = tl.load(x + row * x_row + col * x_col, col < n, 0).to(tl.float32)
    weights = tl.load(w + col * w_col, col < n, 0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) / n + eps)
    tl.store(y + row * n + col, values * scale * weights, col < n)


@triton.jit
def backward_kernel(x, x_row, x_col, w, w_col, dy, dx, dw, eps, n, BLOCK: tl.constexpr):
    row, col = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK).to(tl.int64)
    values = tl.load(x + row * x_row + col * x_col, col < n, 0).to(tl.float32)
    weights = tl.load(w + col * w_col, col < n, 0).to(tl.float32)
    grads = tl.load(dy + row * n + col, col < n, 0).to(tl.float32)  # Takes dy for packed.
    scale = tl.rsqrt(tl.sum(values * values) / n + eps)
    normed, pulled = values * scale, grads * weights
    tl.store(dx + row * n + col, scale * (pulled - normed * tl.sum(pulled * normed) / n), col < n)
    tl.store(dw + row * n + col, grads * normed, col < n)


def launch(kernel, x, weight, eps, *packed):
    rows, n = x.shape
    block = triton.next_power_of_2(n)
    kernel[(rows,)](x, *x.stride(), weight, weight.stride(0), *packed, eps, n, BLOCK=block)


class Hasty(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, eps):
        ctx.save_for_backward(x, weight)
        ctx.eps = eps
        y = x.new_empty(x.shape)
        launch(forward_kernel, x, weight, eps, y)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, weight = ctx.saved_tensors
        dx, dw = x.new_empty(x.shape), x.new_empty(x.shape, dtype=torch.float32)
        launch(backward_kernel, x, weight, ctx.eps, dy, dx, dw)
        return dx, dw.sum(0).to(weight.dtype), None


class RMSNorm(Hasty):
    @staticmethod
    def backward(ctx, dy):
        return Hasty.backward(ctx, dy.contiguous())
