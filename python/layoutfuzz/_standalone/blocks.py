"""The memory around each of a script's storages, by slot. Later calls reuse it, as in a worker."""

import torch

# Exported scripts carry the rest of this file.
BLOCKS: dict[int, torch.Tensor] = {}
