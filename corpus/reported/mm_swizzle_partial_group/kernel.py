"""A tiled matrix product whose programs are ordered in groups of 8 tile rows.

The fault: the last group is taken to be full. It shows with more than 1024 rows and more than
128 columns.
"""

import torch


def tile_product(a, b):
    wide = torch.promote_types(a.dtype, torch.float32) if a.is_floating_point() else a.dtype
    return a.to(wide) @ b.to(wide)


def run(self, mat2, repaired):
    out = torch.empty(self.size(0), mat2.size(1), dtype=self.dtype)
    grid_m, grid_n = -(-out.size(0) // 128), -(-out.size(1) // 128)
    for program in range(grid_m * grid_n):
        group, within = divmod(program, 8 * grid_n)
        height = min(8, grid_m - 8 * group if repaired else grid_m)
        m, n = 128 * (8 * group + within % height), 128 * (within // height)
        out[m : m + 128, n : n + 128] = tile_product(self[m : m + 128], mat2[:, n : n + 128])
    return out


def faulty(self, mat2):
    return run(self, mat2, False)


def fixed(self, mat2):
    return run(self, mat2, True)
