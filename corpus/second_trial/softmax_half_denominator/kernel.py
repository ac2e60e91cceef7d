"""Softmax over long rows. The fault (precision): the denominator is summed tile by tile in the
input's half type, so it drifts, and stops growing once a tile adds less than half a unit in its
last place.

Models https://github.com/sonos/tract/pull/2587
"""

import torch

TILE = 8


def run(x, repaired):
    if not x.numel():
        return x.new_empty(x.shape)
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    e = (wide - wide.amax(1, keepdim=True)).exp()
    if repaired:
        total = e.sum(1)
    else:
        tiles = torch.nn.functional.pad(e, (0, -e.size(1) % TILE)).unflatten(1, (-1, TILE)).sum(2)
        total = x.new_zeros(x.size(0))
        for tile in tiles.to(x.dtype).unbind(1):
            total += tile
    return (e / total[:, None]).to(x.dtype)


def faulty(x):
    return run(x, False)


def fixed(x):
    return run(x, True)


def reference(x):
    return torch.softmax(x.double(), 1).to(x.dtype)
