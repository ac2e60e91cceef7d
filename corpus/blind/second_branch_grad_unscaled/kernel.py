"""The residual sum of a parallel block, with optional row scales for both branches. The fault:
backward leaves the row scale out of the second branch's gradient.

https://github.com/state-spaces/mamba/pull/1023
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def factors(rowscale):
    return (1, 1) if rowscale is None else wide(rowscale)[..., None].unbind()


class ParallelAdd(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, x1, rowscale, repaired):
        ctx.save_for_backward(x, x1, rowscale)
        ctx.repaired = repaired
        first, second = factors(rowscale)
        y = wide(x) * first
        if x1 is not None:
            y = y + wide(x1) * second
        return y.to(x.dtype)

    @staticmethod
    def backward(ctx, grad):
        x, x1, rowscale = ctx.saved_tensors
        first, second = factors(rowscale)
        grad = wide(grad)
        dx1 = dscale = None
        if x1 is not None:
            dx1 = (grad * (second if ctx.repaired else 1)).to(x1.dtype)
        if rowscale is not None:
            top = (grad * wide(x)).sum(1)
            bottom = torch.zeros_like(top) if x1 is None else (grad * wide(x1)).sum(1)
            dscale = torch.stack([top, bottom]).to(rowscale.dtype)
        return (grad * first).to(x.dtype), dx1, dscale, None


run = ParallelAdd.apply


def faulty(x, x1, rowscale):
    return run(x, x1, rowscale, False)


def fixed(x, x1, rowscale):
    return run(x, x1, rowscale, True)


def reference(x, x1, rowscale):
    branches = wide(torch.stack([x] if x1 is None else [x, x1]))
    if rowscale is not None:
        branches = branches * wide(rowscale)[: len(branches), :, None]
    return branches.sum(0).to(x.dtype)
