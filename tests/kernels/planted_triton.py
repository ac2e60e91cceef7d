"""Triton kernels for aten::neg, each with one planted fault."""

import torch
import triton
import triton.language as tl


@triton.jit
def negate(source, target, loads, stores, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, -tl.load(source + at, mask=at < loads), mask=at < stores)


@triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 32)], key=["count"])
@triton.jit
def negate_tuned(source, target, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, -tl.load(source + at, mask=at < count), mask=at < count)


@triton.jit
def spin(flag):
    while tl.atomic_add(flag, 0) == 0:
        pass


def packed(x):
    return x.contiguous(), torch.empty(x.shape, dtype=x.dtype, device=x.device)


def launch(x, loads=None, stores=None):
    x, out = packed(x)
    count = x.numel()
    negate[(triton.cdiv(count, 8),)](x, out, loads or count, stores or count, 8)
    return out


def sound(x):
    return launch(x)


def unmasked_load(x):
    return launch(x, loads=2**30)


def unmasked_store(x):
    return launch(x, stores=2**30)


def unwritten_tail(x):
    return launch(x, stores=min(x.numel(), 16))


def grid_for_one_config(x):
    x, out = packed(x)
    negate_tuned[(triton.cdiv(x.numel(), 64),)](x, out, x.numel())
    return out


def faults_on_zero_stride(x):
    if x.numel() > 1 and 0 in x.stride() and not x.is_contiguous():
        null = x.new_empty(0)
        negate[(1,)](x, null, 1, 1, 8)  # An empty tensor has a null pointer.
    return launch(x)


def hangs_on_an_offset(x):
    if x.storage_offset() and x.numel():
        spin[(1,)](torch.zeros(1, dtype=torch.int32, device=x.device))
    return launch(x)
