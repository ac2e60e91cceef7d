"""Adapts `make_smem_desc_base`, the UMMA encoder that flash-attention and sglang ship.

`--target py:layoutfuzz.cute_dsl:flash_attention` and `...:sglang` test the installed copies, and
`adapt(path)` any other. The encoder runs under the real CuTe DSL, and needs no GPU.
"""

import functools
from collections.abc import Callable
from pathlib import Path

from layoutfuzz._loading import import_or_explain
from layoutfuzz._standalone.cute_encoder import ENCODER_PACKAGES, adapt_encoder, cute_encoder


def adapt(path: str | Path, version: str = "unknown") -> Callable[..., int]:
    """An encoder for tile::umma_descriptor, from a file that defines make_smem_desc_base."""
    return adapt_encoder(str(path), version, import_or_explain)


@functools.cache
def installed(name: str) -> Callable[..., int]:
    """The encoder of "flash_attention" or "sglang", as installed."""
    return cute_encoder(name, import_or_explain)


def __getattr__(name: str) -> Callable[..., int]:
    if name not in ENCODER_PACKAGES:
        raise AttributeError(name)
    return installed(name)
