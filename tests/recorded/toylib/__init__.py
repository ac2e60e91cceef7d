"""A small kernel library. Like compiled kernels, its own see only addresses and numbers."""

from toylib.layers import Gate, Square
from toylib.ops import *  # noqa: F403

__all__ = ["Gate", "Square"]
