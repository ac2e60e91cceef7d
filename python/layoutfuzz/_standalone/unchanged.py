"""The check of an input_mutated finding."""

import contextlib
from collections.abc import Iterator

import torch

from layoutfuzz._standalone.packed import packed


# Exported scripts carry the rest of this file.
@contextlib.contextmanager
def unchanged(name: str, tensor: torch.Tensor) -> Iterator[None]:
    layout, saved = (tensor.shape, tensor.stride(), tensor.storage_offset()), packed(tensor, "cpu")
    yield
    now = tensor.shape, tensor.stride(), tensor.storage_offset()
    assert now == layout, f"the layout of the input {name} changed from {layout} to {now}"
    old, new = (t.view(-1).view(torch.uint8) for t in (saved, packed(tensor, "cpu")))
    assert torch.equal(old, new), f"the input {name} changed from {saved} to {tensor}"
