"""A fused gate/up projection and SwiGLU. The fault: the Triton backward writes its gradients over
the saved projection, which bumps no version counter, so a second backward over a retained graph is
silently wrong.

Models https://github.com/axolotl-ai-cloud/axolotl/pull/3892
"""

import torch
import triton
import triton.language as tl


@triton.jit
def swiglu_backward(proj, grad, dproj, total, H, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    mask = i < total
    place = i // H * 2 * H + i % H
    gate = tl.load(proj + place, mask=mask, other=0.0)
    up = tl.load(proj + place + H, mask=mask, other=0.0)
    dy = tl.load(grad + i, mask=mask, other=0.0)
    s = 1 / (1 + tl.exp(-gate))
    tl.store(dproj + place, dy * up * s * (1 + gate * (1 - s)), mask=mask)
    tl.store(dproj + place + H, dy * gate * s, mask=mask)


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def activate(proj):
    H = proj.shape[1] // 2
    return torch.nn.functional.silu(proj[:, :H]) * proj[:, H:]


class GatedProjection(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, w, repaired):
        proj = (wide(x) @ wide(w).t()).contiguous()
        ctx.save_for_backward(x, w, proj)
        ctx.repaired = repaired
        return activate(proj).to(x.dtype)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, grad):
        x, w, proj = ctx.saved_tensors
        dproj = proj.new_empty(proj.shape) if ctx.repaired else proj
        if total := grad.numel():
            swiglu_backward[(triton.cdiv(total, 1024),)](
                proj, wide(grad).contiguous(), dproj, total, grad.shape[1], 1024
            )
        return (dproj @ wide(w)).to(x.dtype), (dproj.t() @ wide(x)).to(w.dtype), None


def run(x, w, repaired):
    if x.dim() != 2 or w.dim() != 2 or x.shape[1] != w.shape[1] or w.shape[0] % 2:
        raise ValueError("expected x [M, K] and w [2 * H, K]")
    return GatedProjection.apply(x, w, repaired)


def faulty(x, w):
    return run(x, w, False)


def fixed(x, w):
    return run(x, w, True)


def reference(x, w):
    return activate(wide(x) @ wide(w).t()).to(x.dtype)
