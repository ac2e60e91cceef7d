"""Adapts `make_smem_desc_base`, the UMMA encoder that flash-attention and sglang ship.

`--target py:layoutfuzz.cute_dsl:flash_attention` and `...:sglang` test the installed copies, and
`adapt(path)` any other. The encoder runs under the real CuTe DSL, and needs no GPU.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

from layoutfuzz._loading import import_or_explain

_PACKAGES = {"flash_attention": "flash_attn", "sglang": "sglang"}


def _as_tuples(tree: Any) -> Any:
    return tree if isinstance(tree, int) else tuple(map(_as_tuples, tree))


def adapt(path: str | Path) -> Callable[..., int]:
    """An encoder for tile::umma_descriptor, from a file that defines make_smem_desc_base."""
    try:
        cute = importlib.import_module("cutlass.cute")
        ir = importlib.import_module("cutlass._mlir.ir")
    except ImportError as error:
        raise ImportError(f"{error}; the CuTe DSL is pip's nvidia-cutlass-dsl") from None
    # By path: the packages' own __init__ files import GPU libraries.
    module = import_or_explain(str(path))

    def encode(
        shape: Any, stride: Any, swizzle: list[int], major: str, bits: int, base: int
    ) -> int:
        # The encoder leaves the start field to its caller, so these refusals are the adapter's.
        if base % 16 != 0 or base >= 1 << 18:
            raise ValueError(f"the start field cannot hold {base}")
        # The DSL's layout algebra builds MLIR operations, and folds them since all is static.
        with ir.Context(), ir.Location.unknown():
            scratch = ir.Module.create()
            with ir.InsertionPoint(scratch.body):
                layout = cute.make_layout(_as_tuples(shape), stride=_as_tuples(stride))
                descriptor: int = module.make_smem_desc_base(
                    cute.recast_layout(128, bits, layout),
                    cute.make_swizzle(*swizzle),
                    module.Major[major],
                )
        return descriptor | base >> 4

    encode.__module__ = module.__name__
    return encode


@functools.cache
def __getattr__(name: str) -> Callable[..., int]:
    if name not in _PACKAGES:
        raise AttributeError(name)
    package = importlib.util.find_spec(_PACKAGES[name])
    folders = package.submodule_search_locations if package else None
    for folder in folders or []:
        for path in sorted(Path(folder).rglob("mma_sm100_desc.py")):
            return adapt(path)
    raise ImportError(f"no installed {_PACKAGES[name]} package has mma_sm100_desc.py")
