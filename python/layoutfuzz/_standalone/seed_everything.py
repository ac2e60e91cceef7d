"""Makes what a function draws depend on one number."""

import random
import sys

import torch


# Exported scripts carry the rest of this file.
def seed_everything(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)
