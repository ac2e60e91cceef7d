"""The value gradient within each chunk of log-linear attention. The fault: the scales are gathered
under the causal mask alone, so the last chunk's dead rows read past the tensor, and a NaN there
survives their zero scores.

https://github.com/fla-org/flash-linear-attention/issues/1142
"""

import torch
import triton
import triton.language as tl

CHUNK, LEVELS = 64, 7


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def accumulator(t):
    return tl.float64 if t.dtype == torch.float64 else tl.float32


@triton.jit
def value_grad(
    q,
    k,
    scales,
    grad,
    out,
    T,
    D,
    FIXED: tl.constexpr,
    ACC: tl.constexpr,
    CHUNK: tl.constexpr,
    LEVELS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    i = tl.arange(0, CHUNK)
    t = tl.program_id(0).to(tl.int64) * CHUNK + i
    cols = tl.arange(0, BLOCK)
    at = t[:, None] * D + cols[None, :]
    inside = (t[:, None] < T) & (cols[None, :] < D)
    queries = tl.load(q + at, mask=inside, other=0).to(ACC)
    keys = tl.load(k + at, mask=inside, other=0).to(ACC)
    grads = tl.load(grad + at, mask=inside, other=0).to(ACC)
    level = tl.zeros((CHUNK, CHUNK), tl.int32)
    for bit in tl.static_range(LEVELS - 1):
        level += ((i[:, None] ^ i[None, :]) >= (1 << bit)).to(tl.int32)
    used = i[:, None] >= i[None, :]
    if FIXED:
        used = used & (t[:, None] < T)
    scale = tl.load(scales + t[:, None] * LEVELS + level, mask=used, other=0).to(ACC)
    scores = tl.dot(queries, tl.trans(keys), input_precision="ieee", out_dtype=ACC)
    weights = tl.where(used, scores * scale, 0)
    result = tl.dot(tl.trans(weights), grads, input_precision="ieee", out_dtype=ACC)
    tl.store(out + at, result, mask=inside)


def run(q, k, scales, grad, repaired):
    T, D = q.shape
    if k.shape != q.shape or grad.shape != q.shape or scales.shape != (T, LEVELS):
        raise ValueError("the shapes do not agree")
    out = q.new_empty(T, D)
    if out.numel():
        packed = [t.contiguous() for t in (q, k, scales, grad)]
        block = max(16, triton.next_power_of_2(D))
        value_grad[(triton.cdiv(T, CHUNK),)](
            *packed, out, T, D, repaired, accumulator(q), CHUNK, LEVELS, block
        )
    return out


def faulty(q, k, scales, grad):
    return run(q, k, scales, grad, False)


def fixed(q, k, scales, grad):
    return run(q, k, scales, grad, True)


def reference(q, k, scales, grad):
    levels = torch.tensor(
        [[(t ^ s).bit_length() for s in range(CHUNK)] for t in range(CHUNK)], device=q.device
    )
    out = q.new_empty(q.shape)
    for start in range(0, len(q), CHUNK):
        part, n = slice(start, start + CHUNK), min(CHUNK, len(q) - start)
        weights = (wide(q[part]) @ wide(k[part]).T) * wide(scales[part]).gather(1, levels[:n, :n])
        out[part] = weights.tril().T @ wide(grad[part])
    return out
