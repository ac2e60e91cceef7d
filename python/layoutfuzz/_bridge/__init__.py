"""Finds or compiles the bridge, targets/torch/bridge, for the PyTorch in use."""
