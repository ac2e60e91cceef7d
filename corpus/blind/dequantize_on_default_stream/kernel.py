"""Blockwise dequantisation. The fault: the kernel is launched on the default stream and not the
current one, so it races with the caller's work and escapes a graph capture.

https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1308
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(codes, scales, repaired):
    out = scales.new_empty(codes.shape)
    pick = torch.cuda.current_stream if repaired else torch.cuda.default_stream
    with torch.cuda.stream(pick(codes.device)):
        torch.mul(codes, scales[:, None], out=out)
    return out


def faulty(codes, scales):
    return run(codes, scales, False)


def fixed(codes, scales):
    return run(codes, scales, True)


def reference(codes, scales):
    return (codes * wide(scales)[:, None]).to(scales.dtype)
