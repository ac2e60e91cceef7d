"""Shows a store past a tensor that the kernel itself allocated, in a few lines."""

import torch


# Exported scripts carry the rest of this file.
class guard_allocations(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    tails: tuple[torch.Tensor, ...] = ()  # Marked bytes after each new tensor.

    def __torch_function__(self, function, types, args=(), kwargs=None):  # type: ignore
        new = function(*args, **(kwargs or {}))
        if torch.is_tensor(new) and new._base is None and all(new is not each for each in args):
            size = new.untyped_storage().nbytes()
            storage = new.untyped_storage().resize_(size + 65536)
            self.tails += (new.new_empty(0, dtype=torch.uint8).set_(storage)[size:].fill_(90),)
        return new

    def bytes_overwritten(self) -> int:
        return sum(int((tail != 90).sum()) for tail in self.tails)
