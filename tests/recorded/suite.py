"""toylib's own tests, with packed tensors whose sizes are powers of two."""

import pytest
import torch
import toylib
from toylib.ops import scale_rows


@pytest.fixture(params=[(8, 32), (16, 64)])
def x(request):
    torch.manual_seed(0)
    return torch.randn(request.param)


def test_scale_rows(x):
    weight = torch.randn(x.shape[1])
    assert torch.equal(scale_rows(x, weight), toylib.scale_rows_ref(x, weight))


def test_blocks(x):
    assert torch.equal(toylib.double_in_blocks(x), 2 * x)
    assert torch.equal(toylib.sum_with_next(x)[0, :4], x[0, :4] + x[0, 1:5])


def test_store_rows(x):
    cache, slots = torch.zeros(128, x.shape[1]), torch.randperm(128)[: len(x)]
    slots[1] = -1
    toylib.store_rows(cache, x, slots)
    assert torch.equal(cache[slots[0]], x[0])


def test_dequantise():
    codes, scales = torch.randint(-8, 8, (4, 64), dtype=torch.int8), torch.rand(4, 8)
    assert toylib.dequantise(toylib.Quantised(codes, scales, 8))[0, 0] == codes[0, 0] * scales[0, 0]


def test_in_place(x):
    assert torch.equal(toylib.add_(x.clone(), x), 2 * x)
    assert toylib.normalise(x).abs().max() < 1


def test_indices(x):
    ids = torch.randint(len(x), (4, 2))
    assert torch.equal(toylib.look_up(x, ids), x[ids])
    cu_seqlens = torch.tensor([0, 1, 6, len(x)], dtype=torch.int32)
    sums = toylib.segment_sum(x, cu_seqlens, int(cu_seqlens.diff().max()))
    assert torch.equal(sums[1], x[1:6].sum(0))


def test_cells():
    grid = torch.randn(1, 16, 16)
    cells = torch.tensor([[0, 15, 3], [0, 2, 14], [0, 7, 7], [0, 9, 0], [0, 4, 1]])
    assert torch.equal(toylib.read_cells(grid, cells), grid[tuple(cells.t())])


def test_masked_sum(x):
    assert not toylib.masked_sum(x[:2], torch.full((2,), -100)).any()
    labels = torch.arange(len(x))
    assert torch.equal(toylib.masked_sum(x, labels), 2 * toylib.masked_sum(x, labels, divisor=2))


def test_linked_sizes():
    x = torch.randn(4, 32)
    assert toylib.unpack_pairs(x, torch.randn(64)).shape == (4, 64)
    assert torch.equal(toylib.scale_heads(x, torch.full((8,), 2.0)), 2 * x)


def test_chance(x):
    assert (toylib.dropout(x, 0.25) == 0).any()
    torch.testing.assert_close(toylib.atomic_sum(x), x.sum(0))


def test_others(x):
    assert torch.equal(toylib.checked_copy(x), x)
    assert toylib.normalise_columns(x).abs().max() < 1
    assert toylib.allocate_output(x).shape == x.shape
    assert torch.equal(toylib.apply_to(x, lambda each: -each), -x)


def test_layers(x):
    leaf = x.clone().requires_grad_()
    toylib.Square.apply(leaf).backward(torch.ones_like(x))
    assert torch.equal(leaf.grad, 2 * x)
    toylib.Gate(x.shape[1])(x).sum().backward()
