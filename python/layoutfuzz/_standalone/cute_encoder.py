"""Calls `make_smem_desc_base`, the UMMA encoder of flash-attention and sglang, in the CuTe DSL."""

import importlib
import importlib.metadata
from collections.abc import Callable
from typing import Any

# Exported scripts carry the rest of this file.
ENCODER_PACKAGES = {"flash_attention": "flash-attn-4", "sglang": "sglang"}


def _as_tuples(tree: Any) -> Any:
    return tree if isinstance(tree, int) else tuple(map(_as_tuples, tree))


def adapt_encoder(path: str, version: str, load: Callable[[str], Any]) -> Callable[..., int]:
    """An encoder for tile::umma_descriptor, from a file that defines make_smem_desc_base."""
    try:
        cute = importlib.import_module("cutlass.cute")
        ir = importlib.import_module("cutlass._mlir.ir")
    except ImportError as error:
        raise ImportError(f"{error}; the CuTe DSL is pip's nvidia-cutlass-dsl") from None
    # By path: the packages' own __init__ files import GPU libraries.
    module = load(path)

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

    dsl = importlib.metadata.version("nvidia-cutlass-dsl")
    vars(encode)["__version__"] = f"{version}, under the CuTe DSL {dsl}"
    return encode


def cute_encoder(name: str, load: Callable[[str], Any]) -> Callable[..., int]:
    """The encoder of "flash_attention" or "sglang", as installed. `load` imports a file."""
    project = ENCODER_PACKAGES[name]
    try:
        package = importlib.metadata.distribution(project)
    except importlib.metadata.PackageNotFoundError:
        raise ImportError(f"{project} is not installed") from None
    for file in package.files or []:
        if file.name == "mma_sm100_desc.py":
            return adapt_encoder(str(file.locate()), f"{project} {package.version}", load)
    raise ImportError(f"{project} {package.version} has no mma_sm100_desc.py")
