"""Scales logits in place under Triton's autotuner. The fault: the logits are not restored after the
trial runs, so the first call for each shape scales them several times.

https://github.com/triton-lang/triton/issues/6547
"""

import time

import torch
import triton
import triton.language as tl


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def accumulator(t):
    return tl.float64 if t.dtype == torch.float64 else tl.float32


@triton.jit
def scale(logits, factors, M, N, row_stride, col_stride, ACC: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)[:, None]
    cols = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)[None, :]
    inside = (rows < M) & (cols < N)
    at = logits + rows * row_stride + cols * col_stride
    factor = tl.load(factors + rows * N + cols, mask=inside, other=0).to(ACC)
    tl.store(at, tl.load(at, mask=inside, other=0).to(ACC) * factor, mask=inside)


def wall_clock(call, quantiles):
    # Triton's own timer needs a GPU.
    start = time.perf_counter()
    call()
    return [time.perf_counter() - start] * len(quantiles)


def tuned(**options):
    configs = [triton.Config({"BLOCK": block}) for block in (32, 64)]
    return triton.autotune(configs, key=["M", "N"], do_bench=wall_clock, **options)(scale)


KERNELS = {False: tuned(), True: tuned(restore_value=["logits"])}


def run(logits, factors, repaired):
    M, N = logits.shape
    if not logits.numel():
        return
    if any(
        size > 1 and stride == 0
        for size, stride in zip(logits.shape, logits.stride(), strict=False)
    ):
        raise ValueError("the logits must not be expanded")
    # A copy, because the factors may share memory with the logits.
    factors = factors.clone(memory_format=torch.contiguous_format)

    def grid(meta):
        return triton.cdiv(M, meta["BLOCK"]), triton.cdiv(N, meta["BLOCK"])

    KERNELS[repaired][grid](logits, factors, M, N, *logits.stride(), accumulator(logits))


def faulty(logits, factors):
    run(logits, factors, False)


def fixed(logits, factors):
    run(logits, factors, True)


def reference(logits, factors):
    logits.copy_(wide(logits) * wide(factors))
