"""Keeps PyTorch's CPU kernels from touching all of a vast tensor."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError
from layoutfuzz._standalone.tensors_in import tensors_in
from layoutfuzz._standalone.vast_memory import VAST_BYTES, lazy_host_memory

# Exported scripts carry the rest of this file.
FRESH_ZEROS = {
    "empty",
    "empty_like",
    "empty_strided",
    "new_empty",
    "zeros",
    "zeros_like",
    "new_zeros",
}
FILLS = {"full", "full_like", "new_full", "ones", "ones_like", "new_ones", "arange"}
FEW_ELEMENTS = {"index", "index_select", "gather", "take", "embedding", "index_put_", "set_"}


class keeping_memory_lazy(TorchDispatchMode):  # type: ignore[misc]
    """Vast allocations are mapped lazily, and any other vast work ends the call."""

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Importing it would take a second.

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, op.overloadpacket.__name__
        inputs = tensors_in([args, kwargs])
        if op.namespace != "aten" and inputs:
            with self:
                return op.redispatch(torch.DispatchKeySet(torch.DispatchKey.CPU), *args, **kwargs)
        if name in FRESH_ZEROS | FILLS and "out" not in kwargs:
            like = op(*args, **kwargs | {"device": torch.device("meta"), "pin_memory": None})
            size = like.untyped_storage().nbytes()
            if size >= VAST_BYTES and name in FRESH_ZEROS:
                return lazy_host_memory(size).view(like.dtype).as_strided(like.shape, like.stride())
            inputs = [like]
        is_cheap = op.is_view or name in FEW_ELEMENTS or name == "_unsafe_view"
        if not is_cheap and any(each.numel() * each.itemsize >= VAST_BYTES for each in inputs):
            raise InterpreterLimitError(f"torch.{name} would touch several GiB on the CPU")
        return op(*args, **kwargs)
