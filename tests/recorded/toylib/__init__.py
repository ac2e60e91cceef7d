"""A small kernel library. Like compiled kernels, its own see only an address and what they are told."""

from toylib.layers import Gate, Square
from toylib.ops import *  # noqa: F403

__all__ = ["Gate", "Square"]
