"""Softmax.

The fault: the denominator is summed term by term in the input's dtype, and a bfloat16 sum
stalls.
"""

import torch


def running_sum(terms):
    total = terms.new_zeros(terms.shape[1:])
    for term in terms.unbind(0):
        total += term
    return total


def run(self, dim, half_to_float, repaired):
    if self.dim() == 0 or self.numel() == 0 or self.dtype not in (torch.float16, torch.bfloat16):
        return torch._softmax(self, dim, half_to_float)
    x = self.movedim(dim, 0).float()
    terms = (x - x.amax(0)).exp()
    total = running_sum(terms if repaired else terms.to(self.dtype))
    return (terms / total).movedim(0, dim).to(torch.float32 if half_to_float else self.dtype)


def faulty(self, dim, half_to_float):
    return run(self, dim, half_to_float, False)


def fixed(self, dim, half_to_float):
    return run(self, dim, half_to_float, True)
