import itertools
from dataclasses import dataclass

import torch

from toylib._memory import raw

BLOCK = 16

# Faulty.


def scale_rows(x, weight, *, shift=0.0):
    """Takes the stride of x's rows, but not that of its columns."""
    return launch_scale(x, weight.contiguous()) + shift


def launch_scale(x, weight):
    return raw(x, *x.shape, strides=(x.stride(0), 1)) * raw(weight, x.shape[1])


def double_in_blocks(x):
    """Leaves the rest of the last block unwritten."""
    x = x.contiguous()
    out = torch.empty_like(x)
    whole = x.shape[-1] // BLOCK * BLOCK
    out[..., :whole] = 2 * x[..., :whole]
    return out


def sum_with_next(x):
    """Reads one element past the end."""
    x = x.contiguous()
    return x + raw(x, x.numel() + 1)[1:].view(x.shape)


def store_rows(cache, rows, slots):
    """Loses the update of a cache that is not contiguous."""
    used = slots >= 0
    cache.contiguous()[slots[used]] = rows[used]


@dataclass
class Quantised:
    codes: torch.Tensor
    scales: torch.Tensor
    group: int


def dequantise(weight, dtype=torch.float32):
    """Ignores the strides of the scales."""
    scales = raw(weight.scales).repeat_interleave(weight.group, 1)
    return (weight.codes * scales).to(dtype)


# Correct, on the inputs that their callers give them.


def add_(x, y):
    x += y.clone()
    return x


def normalise(x):
    """Works in place where it can."""
    x = x.contiguous()
    return x.div_(x.abs().amax(-1, keepdim=True) + 1)


def normalise_columns(x):
    """Works in place only on a transposed x, which its tests never pass."""
    return normalise(x.t()).t()


def allocate_output(x):
    return torch.empty_like(x)


def read_cells(grid, cells):
    """Each row of `cells` is a batch index, a row and a column."""
    grid = grid.contiguous()
    offsets = (cells * torch.tensor(grid.stride())).sum(1)
    return raw(grid, int(offsets.max()) + 1)[offsets]


def masked_sum(x, labels, **options):
    return (x * (labels != -100)[:, None]).sum(1) / options.get("divisor", 1)


def look_up(table, ids):
    table = table.contiguous()
    return raw(table, int(ids.max()) + 1, table.shape[1])[ids]


def segment_sum(x, cu_seqlens, max_seqlen):
    x = x.contiguous()
    rows, bounds = raw(x, int(cu_seqlens[-1]), x.shape[1]), cu_seqlens.tolist()
    ends = itertools.pairwise(bounds)
    return torch.stack([rows[start:end][:max_seqlen].sum(0) for start, end in ends])


def unpack_pairs(packed, bias):
    """Trusts that the bias is twice as wide."""
    packed, bias = packed.contiguous(), bias.contiguous()
    return packed.repeat_interleave(2, 1) + raw(bias, 2 * packed.shape[1])


def scale_heads(x, scale):
    """Trusts that a row holds whole heads."""
    out, whole = torch.empty(x.shape), x.shape[1] // len(scale) * len(scale)
    out[:, :whole] = x[:, :whole] * scale.repeat(whole // len(scale))
    return out


def dropout(x, p):
    return torch.nn.functional.dropout(x, p)


def atomic_sum(x):
    order = torch.randperm(len(x), generator=torch.Generator().manual_seed(len(_calls)))
    _calls.append(None)
    return sum(x[order])


_calls = []


def checked_copy(x):
    assert x.is_contiguous(), "x must be contiguous"
    return raw(x).clone()


def scale_rows_ref(x, weight, *, shift=0.0):
    return x * weight + shift


def apply_to(x, function):
    return function(x)
