"""A gated activation.

The fault: backward overwrites a saved intermediate unseen by autograd, so a second backward is
wrong.
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


class Gate(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, gate, repaired):
        sigmoid = torch.sigmoid(wide(gate))
        ctx.save_for_backward(x, sigmoid)
        ctx.repaired = repaired
        return (wide(x) * sigmoid).to(x.dtype)

    @staticmethod
    def backward(ctx, grad):
        x, sigmoid = ctx.saved_tensors
        dx = wide(grad) * sigmoid
        dgate = dx * wide(x) * (1 - sigmoid)
        if not ctx.repaired:
            dgate = sigmoid.data.copy_(dgate)
        return dx.to(x.dtype), dgate.to(x.dtype, copy=True), None


def faulty(x, gate):
    return Gate.apply(x, gate, False)


def fixed(x, gate):
    return Gate.apply(x, gate, True)


def reference(x, gate):
    return (wide(x) * torch.sigmoid(wide(gate))).to(x.dtype)
