"""The check of an unexpected_alias finding."""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def assert_no_alias(results: list[Any], name: str, tensor: torch.Tensor) -> None:
    storage = tensor.untyped_storage()
    for result in results:
        if result is not None and result.numel():
            start = result.data_ptr() - storage.data_ptr()
            assert not 0 <= start < len(storage), f"the result shares memory with {name}"
