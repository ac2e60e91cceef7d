"""Merges two partial attention results, where an infinite log-sum-exp marks an empty one. The
fault: when both are empty, -inf is taken from -inf and the output is NaN instead of 0.

https://github.com/vllm-project/vllm/pull/39148
"""

import torch
import triton
import triton.language as tl


@triton.jit
def merge(a, a_lse, b, b_lse, out, D, FIXED: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    cols = tl.arange(0, BLOCK)
    at = row + tl.arange(0, 1)
    la, lb = tl.load(a_lse + at), tl.load(b_lse + at)
    la = tl.where(la == float("inf"), float("-inf"), la)
    lb = tl.where(lb == float("inf"), float("-inf"), lb)
    has_a, has_b = la != float("-inf"), lb != float("-inf")
    top = tl.maximum(la, lb)
    wa, wb = tl.exp(la - top), tl.exp(lb - top)
    va = tl.load(a + row * D + cols, mask=(cols < D) & has_a, other=0).to(tl.float32)
    vb = tl.load(b + row * D + cols, mask=(cols < D) & has_b, other=0).to(tl.float32)
    y = va * (wa / (wa + wb)) + vb * (wb / (wa + wb))
    if FIXED:
        y = tl.where(has_a | has_b, y, 0.0)
    tl.store(out + row * D + cols, y.to(out.dtype.element_ty), mask=cols < D)


def run(a, a_lse, b, b_lse, repaired):
    if a.shape != b.shape or not a_lse.shape == b_lse.shape == a.shape[:-1]:
        raise ValueError("the shapes of the two states do not agree")
    out, D = a.new_empty(a.shape), a.size(-1)
    if out.numel():
        packed = [t.contiguous() for t in (a, a_lse, b, b_lse)]
        merge[(a_lse.numel(),)](*packed, out, D, repaired, triton.next_power_of_2(D))
    return out


def faulty(a, a_lse, b, b_lse):
    return run(a, a_lse, b, b_lse, False)


def fixed(a, a_lse, b, b_lse):
    return run(a, a_lse, b, b_lse, True)


def reference(a, a_lse, b, b_lse):
    lse = torch.stack([a_lse, b_lse]).double()[..., None]
    empty = lse.isinf()
    terms = torch.softmax(lse.masked_fill(empty, -torch.inf), 0) * torch.stack([a, b]).double()
    return terms.masked_fill(empty, 0).sum(0).to(a.dtype)
