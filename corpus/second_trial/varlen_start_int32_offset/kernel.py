"""Mean of each packed sequence. The fault: the int32 start from cu_seqlens is multiplied by the
token stride in 32 bits.

Models https://github.com/sgl-project/sglang/issues/20389
"""

import itertools

import triton
import triton.language as tl


@triton.jit
def mean_pool(
    x, cu, out, D, stride_t, stride_d, FIXED: tl.constexpr, BT: tl.constexpr, BD: tl.constexpr
):
    seq = tl.program_id(0).to(tl.int64)
    cols = tl.program_id(1).to(tl.int64) * BD + tl.arange(0, BD)
    start = tl.load(cu + seq)
    length = (tl.load(cu + seq + 1) - start).to(tl.int64)
    if FIXED:
        start = start.to(tl.int64)
    base = x + start * stride_t
    acc = tl.zeros([BD], tl.float32)
    done = tl.zeros([], tl.int64)
    while done < length:
        rows = done + tl.arange(0, BT)
        mask = (rows < length)[:, None] & (cols < D)[None, :]
        tile = tl.load(
            base + rows[:, None] * stride_t + cols[None, :] * stride_d, mask=mask, other=0.0
        )
        acc += tl.sum(tile.to(tl.float32), axis=0)
        done += BT
    tl.store(out + seq * D + cols, acc / tl.maximum(length, 1).to(tl.float32), mask=cols < D)


def run(x, cu_seqlens, repaired):
    if x.dim() != 2 or cu_seqlens.dim() != 1 or cu_seqlens.numel() == 0:
        raise ValueError("expected x [tokens, D] and cu_seqlens [sequences + 1]")
    cu = cu_seqlens.contiguous()
    if cu[0] < 0 or cu[-1] > x.shape[0] or (cu[1:] < cu[:-1]).any():
        raise ValueError("cu_seqlens must rise and stay within x")
    S, D = cu.numel() - 1, x.shape[1]
    out = x.new_empty(S, D)
    if out.numel():
        mean_pool[(S, triton.cdiv(D, 128))](x, cu, out, D, *x.stride(), repaired, 32, 128)
    return out


def faulty(x, cu_seqlens):
    return run(x, cu_seqlens, False)


def fixed(x, cu_seqlens):
    return run(x, cu_seqlens, True)


def reference(x, cu_seqlens):
    cu = cu_seqlens.tolist()
    out = x.new_zeros(len(cu) - 1, x.shape[1])
    for i, (start, end) in enumerate(itertools.pairwise(cu)):
        if end > start:
            out[i] = x[start:end].double().mean(0)
    return out
