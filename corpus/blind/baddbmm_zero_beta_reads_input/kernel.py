"""A batched product plus a scaled input. The fault: with beta = 0 the input must be ignored, but it
is multiplied in, so its NaN and inf reach the result.

https://github.com/pytorch/pytorch/issues/187521
"""

import torch


def run(self, batch1, batch2, beta, alpha, repaired):
    if not self.dtype == batch1.dtype == batch2.dtype:
        raise TypeError("the tensors must have one dtype")
    if self.is_floating_point() or self.is_complex():
        wide = torch.promote_types(self.dtype, torch.float32)
    else:
        wide, beta, alpha = torch.int64, int(beta), int(alpha)
    out = torch.bmm(batch1.to(wide), batch2.to(wide))
    addend = self.expand(out.shape)
    if batch1.size(2):
        out = alpha * out
    if beta != 0 or not repaired:
        out = out + beta * addend.to(wide)
    return out.to(self.dtype)


def faulty(self, batch1, batch2, *, beta=1, alpha=1):
    return run(self, batch1, batch2, beta, alpha, False)


def fixed(self, batch1, batch2, *, beta=1, alpha=1):
    return run(self, batch1, batch2, beta, alpha, True)
