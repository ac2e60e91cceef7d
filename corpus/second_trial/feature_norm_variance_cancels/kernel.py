"""Normalises each feature of a spectrogram over time. The fault (cancellation): the variance is
E[x^2] - E[x]^2 in float32, which is noise or 0 for a feature whose mean dwarfs its spread.

Models https://github.com/k2-fsa/sherpa-onnx/pull/3857
"""

import torch
import triton
import triton.language as tl


@triton.jit
def normalise(x, out, frames, eps, FIXED: tl.constexpr, BLOCK: tl.constexpr):
    base = tl.program_id(0).to(tl.int64) * frames
    t = tl.arange(0, BLOCK)
    live = t < frames
    row = tl.load(x + base + t, mask=live, other=0).to(tl.float32)
    if FIXED:
        row = tl.where(live, row - tl.load(x + base).to(tl.float32), 0.0)
        centred = tl.where(live, row - tl.sum(row, 0) / frames, 0.0)
        variance = tl.sum(centred * centred, 0) / frames
    else:
        mean = tl.sum(row, 0) / frames
        centred = row - mean
        variance = tl.maximum(tl.sum(row * row, 0) / frames - mean * mean, 0.0)
    tl.store(out + base + t, centred / (tl.sqrt(variance) + eps), mask=live)


def run(x, eps, repaired):
    features, frames = x.shape
    if x.dtype not in (torch.float16, torch.float32) or frames > 65536:
        raise ValueError("needs float16 or float32, and at most 65536 frames")
    out = x.new_empty(x.shape)
    if out.numel():
        normalise[(features,)](
            x.contiguous(), out, frames, eps, repaired, triton.next_power_of_2(frames)
        )
    return out


def faulty(x, eps):
    return run(x, eps, False)


def fixed(x, eps):
    return run(x, eps, True)


def reference(x, eps):
    centred = x.double() - x.double().mean(1, keepdim=True)
    return (centred / (centred.square().mean(1, keepdim=True).sqrt() + eps)).to(x.dtype)
