"""Scales logits in place by their penalties. The fault: the autotuner does not restore the logits
after its trial runs, so the first call of each shape scales them several times.

https://github.com/triton-lang/triton/issues/6547
"""

import time

import torch
import triton
import triton.language as tl


@triton.jit
def penalise(logits, penalties, V, row_stride, col_stride, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    cols = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    at = logits + row * row_stride + cols * col_stride
    x = tl.load(at, mask=cols < V, other=0).to(tl.float32)
    p = tl.load(penalties + row * V + cols, mask=cols < V, other=1).to(tl.float32)
    tl.store(at, tl.where(x > 0, x / p, x * p).to(logits.dtype.element_ty), mask=cols < V)


def wall_time(call, quantiles):
    """Triton's own timer needs a GPU."""
    start = time.perf_counter()
    call()
    return [time.perf_counter() - start] * len(quantiles)


def tuned(**options):
    configs = [triton.Config({"BLOCK": block}) for block in (512, 2048)]
    return triton.autotune(configs, key=["V"], do_bench=wall_time, **options)(penalise)


unrestored = tuned()
restored = tuned(restore_value=["logits"])


def run(logits, penalties, repaired):
    if logits.shape != penalties.shape:
        raise ValueError("each logit needs one penalty")
    B, V = logits.shape
    if logits.numel():
        launch = (restored if repaired else unrestored)[
            lambda meta: (B, triton.cdiv(V, meta["BLOCK"]))
        ]
        launch(logits, penalties.clone(memory_format=torch.contiguous_format), V, *logits.stride())


def faulty(logits, penalties):
    return run(logits, penalties, False)


def fixed(logits, penalties):
    return run(logits, penalties, True)


def reference(logits, penalties):
    logits.copy_(torch.where(logits > 0, logits / penalties, logits * penalties))
