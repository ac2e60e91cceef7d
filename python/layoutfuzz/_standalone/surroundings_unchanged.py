"""The check of a stray write near the inputs."""

import contextlib
from collections.abc import Iterator

import torch

from layoutfuzz._standalone.blocks import BLOCKS


# Exported scripts carry the rest of this file.
@contextlib.contextmanager
def surroundings_unchanged(tensors: list[torch.Tensor]) -> Iterator[None]:
    saved = {slot: block.clone() for slot, block in BLOCKS.items()}
    views = [(t.data_ptr(), t.shape, t.stride(), t.itemsize) for t in tensors]
    yield
    for slot, block in BLOCKS.items():
        changed = (block != saved[slot]).cpu()
        for address, sizes, strides, size in views:
            if 0 <= (start := address - block.data_ptr()) < len(block):
                in_bytes = (*sizes, size), (*(stride * size for stride in strides), 1)
                changed.as_strided(*in_bytes, start).fill_(False)
        assert not changed.any(), f"wrote {int(changed.sum())} bytes outside the tensors"
