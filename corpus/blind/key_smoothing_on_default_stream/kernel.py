"""Subtracts the mean key before quantised attention. The fault: the work goes to the default
stream, not the caller's, so it races with its producer and escapes a graph capture.

https://github.com/thu-ml/SageAttention/pull/371
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(k, mean, repaired):
    out = k.new_empty(k.shape)
    stream = (
        torch.cuda.current_stream(k.device) if repaired else torch.cuda.default_stream(k.device)
    )
    with torch.cuda.stream(stream):
        torch.sub(k, mean[:, None], out=out)
    return out


def faulty(k, mean):
    return run(k, mean, False)


def fixed(k, mean):
    return run(k, mean, True)


def reference(k, mean):
    return (wide(k) - wide(mean)[:, None]).to(k.dtype)
