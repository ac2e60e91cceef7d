import torch

from toylib._memory import raw


class Square(torch.autograd.Function):
    """Its backward pass ignores the gradient's strides, and rightly reuses what it saved."""

    @staticmethod
    def forward(ctx, x):
        x = x.contiguous()
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        (x,) = ctx.saved_tensors
        return raw(x).mul_(2 * raw(grad)).clone()


class Gate(torch.nn.Module):
    """Ignores the stride of its own weight."""

    def __init__(self, width):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(width), requires_grad=False)
        self.inner = torch.nn.Linear(width, width)

    def forward(self, x):
        return self.inner(x).sigmoid() * raw(self.weight)
