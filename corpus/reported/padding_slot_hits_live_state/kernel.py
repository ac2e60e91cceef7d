"""A recurrent state update.

The fault: the padding slot -1 is sent to the pool's last row, which may be in use.
"""

import torch


def wide(t):
    return t.to(torch.promote_types(t.dtype, torch.float32))


def run(pool, x, slots, repaired):
    for row, slot in enumerate(slots.tolist()):
        if slot < 0:
            if repaired:
                continue
            slot = pool.size(0) - 1
        pool[slot] = 0.5 * wide(pool[slot]) + wide(x[row])


def faulty(pool, x, slots):
    run(pool, x, slots, False)


def fixed(pool, x, slots):
    run(pool, x, slots, True)


def reference(pool, x, slots):
    live = slots >= 0
    rows = slots[live].long()
    pool[rows] = (0.5 * wide(pool[rows]) + wide(x[live])).to(pool.dtype)
