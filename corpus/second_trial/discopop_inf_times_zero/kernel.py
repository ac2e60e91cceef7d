"""The DiscoPOP preference loss. The fault (overflow): exp(-z) * sigmoid(z / tau) is inf * 0 for a
large negative margin z, although the product tends to 0 and the loss to -z.

Models https://github.com/unslothai/unsloth-zoo/pull/1241
"""

import torch
import triton
import triton.language as tl


@triton.jit
def log_sigmoid(z):
    return tl.minimum(z, 0.0) - tl.log(1 + tl.exp(-tl.abs(z)))


@triton.jit
def discopop(chosen, rejected, out, beta, tau, n, FIXED: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(chosen + i, mask=i < n, other=0).to(tl.float32)
    b = tl.load(rejected + i, mask=i < n, other=0).to(tl.float32)
    z = beta * (a - b)
    logistic = -log_sigmoid(z) * tl.exp(log_sigmoid(-z / tau))
    if FIXED:
        exponential = tl.exp(log_sigmoid(z / tau) - z)
    else:
        exponential = tl.exp(-z) * tl.exp(log_sigmoid(z / tau))
    tl.store(out + i, logistic + exponential, mask=i < n)


def run(chosen, rejected, beta, tau, repaired):
    if chosen.dtype not in (torch.float16, torch.float32) or chosen.shape != rejected.shape:
        raise ValueError("needs float16 or float32 log-ratios of one shape")
    out = chosen.new_empty(chosen.shape)
    n = out.numel()
    if n:
        discopop[(triton.cdiv(n, 1024),)](
            chosen.contiguous(), rejected.contiguous(), out, beta, tau, n, repaired, 1024
        )
    return out


def faulty(chosen, rejected, beta, tau):
    return run(chosen, rejected, beta, tau, False)


def fixed(chosen, rejected, beta, tau):
    return run(chosen, rejected, beta, tau, True)


def reference(chosen, rejected, beta, tau):
    log_sigmoid = torch.nn.functional.logsigmoid
    z = beta * (chosen.double() - rejected.double())
    return (-log_sigmoid(z) * torch.sigmoid(-z / tau) + (log_sigmoid(z / tau) - z).exp()).to(
        chosen.dtype
    )
