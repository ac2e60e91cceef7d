"""In-place leaky ReLU through an autotuned kernel. The fault: no restore_value, so the first call
for each size applies the slope once more for every tuning trial.

Models https://github.com/flagos-ai/FlagGems/pull/3753
"""

import time

import torch
import triton
import triton.language as tl


def host_bench(call, quantiles):
    """Triton's own benchmarker needs a GPU."""
    start = time.perf_counter()
    call()
    return [(time.perf_counter() - start) * 1e3] * len(quantiles)


@triton.jit
def leaky_relu(src, dst, n, slope, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(src + i, mask=i < n, other=0.0).to(tl.float32)
    tl.store(dst + i, tl.where(v > 0, v, v * slope), mask=i < n)


CONFIGS = [triton.Config({"BLOCK": 1024}), triton.Config({"BLOCK": 4096})]
plain = triton.autotune(CONFIGS, key=["n"], do_bench=host_bench)(leaky_relu)
restoring = triton.autotune(CONFIGS, key=["n"], restore_value=["src"], do_bench=host_bench)(
    leaky_relu
)


def run(x, slope, repaired):
    work, n = x.contiguous(), x.numel()
    if n:
        tuned = restoring if repaired else plain
        tuned[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](work, work, n, slope)
    if work is not x:
        x.copy_(work)


def faulty(x, slope):
    return run(x, slope, False)


def fixed(x, slope):
    return run(x, slope, True)


def reference(x, slope):
    torch.nn.functional.leaky_relu_(x, slope)
