"""An argmin with a classic fault: it loads each row as a power-of-two block, without a mask."""

import ctypes

import torch


def argmin(self: torch.Tensor, dim: int | None = None, keepdim: bool = False) -> torch.Tensor:
    takes_fast_path = self.dim() > 0 and dim in (-1, self.dim() - 1) and self.is_contiguous()
    if not takes_fast_path or self.numel() == 0 or self.is_neg():
        return torch.argmin(self, dim, keepdim)
    width = self.size(-1)
    block = 1 << (width - 1).bit_length()
    reach = (self.numel() - width + block) * self.element_size()
    memory = torch.frombuffer(bytearray(ctypes.string_at(self.data_ptr(), reach)), dtype=self.dtype)
    blocks = memory.unfold(0, block, width).reshape(*self.shape[:-1], block)
    return blocks.argmin(-1, keepdim)
