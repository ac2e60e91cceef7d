"""The dynamic per-tensor FP8 scale of a dispatch buffer. The fault (dead elements): the largest
magnitude is taken over every row, also the uninitialised ones past the count received, so stale
finite data set the scale.

Models https://github.com/vllm-project/vllm/pull/50511
"""

import torch

FP8_MAX = 448.0
FLOOR = 1e-10


def run(buffer, received, repaired):
    if not buffer.numel():
        return buffer.new_full((1,), FLOOR / FP8_MAX, dtype=torch.float32)
    peaks = buffer.abs().amax(1).float()
    if repaired:
        peaks = torch.where(torch.arange(len(peaks), device=peaks.device) < received, peaks, 0)
    return peaks.amax(0, keepdim=True).clamp(min=FLOOR) / FP8_MAX


def faulty(buffer, received):
    return run(buffer, received, False)


def fixed(buffer, received):
    return run(buffer, received, True)


def reference(buffer, received):
    live = buffer[: int(received)].double().abs().flatten()
    return (torch.cat([live, live.new_full((1,), FLOOR)]).amax(0, keepdim=True) / FP8_MAX).float()
