"""Bias and SiLU with a Triton backward pass. The fault: the saved pre-activation, which is packed,
is addressed with the row stride of the incoming gradient.

https://github.com/fla-org/flash-linear-attention/pull/1139
"""

import torch
import triton
import triton.language as tl


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


@triton.jit
def silu_backward(
    pre,
    grad,
    out,
    M,
    N,
    row_stride,
    col_stride,
    FIXED: tl.constexpr,
    ROWS: tl.constexpr,
    COLS: tl.constexpr,
):
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    cols = tl.program_id(1).to(tl.int64) * COLS + tl.arange(0, COLS)[None, :]
    inside = (rows < M) & (cols < N)
    if FIXED:
        z = tl.load(pre + rows * N + cols, mask=inside, other=0)
    else:
        z = tl.load(pre + rows * row_stride + cols, mask=inside, other=0)
    g = tl.load(grad + rows * row_stride + cols * col_stride, mask=inside, other=0).to(z.dtype)
    sigmoid = 1 / (1 + tl.exp(-z))
    tl.store(out + rows * N + cols, g * sigmoid * (1 + z * (1 - sigmoid)), mask=inside)


class BiasSilu(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, bias, repaired):
        pre = (wide(x) + wide(bias)).contiguous()
        ctx.save_for_backward(pre)
        ctx.repaired = repaired
        return torch.nn.functional.silu(pre).to(x.dtype)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, grad):
        pre = ctx.saved_tensors[0].contiguous()
        M, N = pre.shape
        out = pre.new_empty(M, N)
        if out.numel():
            grad = grad.resolve_neg()
            silu_backward[(triton.cdiv(M, 16), triton.cdiv(N, 128))](
                pre, grad, out, M, N, *grad.stride(), ctx.repaired, 16, 128
            )
        return out.to(grad.dtype), out.sum(0).to(grad.dtype), None


def faulty(x, bias):
    return BiasSilu.apply(x, bias, False)


def fixed(x, bias):
    return BiasSilu.apply(x, bias, True)


def reference(x, bias):
    return torch.nn.functional.silu(wide(x) + wide(bias)).to(x.dtype)
