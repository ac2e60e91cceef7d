"""What the checks on streams and graphs share."""

import functools
from typing import Any

import torch

from layoutfuzz._standalone.tensors_in import tensors_in


# Exported scripts carry the rest of this file.
@functools.cache
def side_stream() -> Any:
    return torch.cuda.Stream()


def storages_in(value: Any) -> list[torch.Tensor]:
    """The whole of each storage on the GPU, once."""
    tensors = {
        each.untyped_storage().data_ptr(): each for each in tensors_in(value) if each.is_cuda
    }
    return [each.new_empty(0).set_(each.untyped_storage()) for key, each in tensors.items() if key]


def copy_all(targets: list[torch.Tensor], sources: list[torch.Tensor]) -> None:
    for target, source in zip(targets, sources, strict=True):
        target.copy_(source)


def warm_up(kernel: Any, args: Any, kwargs: Any) -> None:
    """Compiles and loads, which would wait for every stream. A kernel may reshape an argument."""
    args, kwargs = torch.utils._pytree.tree_map_only(torch.Tensor, torch.detach, (args, kwargs))
    side_stream().wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream()):
        kernel(*args, **kwargs)


def hold_up_stream(seconds: float) -> None:
    torch.cuda._sleep(int(seconds * 2e9))  # In cycles.
