"""Holds a custom operator's fake kernel to what the real one returns."""

from typing import Any, NamedTuple

import torch

from layoutfuzz._standalone.tensors_in import tensors_in


# Exported scripts carry the rest of this file.
class FakeMismatch(NamedTuple):
    op: str
    result: int
    fake_dtype: str
    fake_sizes: tuple[int, ...]
    fake_strides: tuple[int, ...]
    real_dtype: str
    real_sizes: tuple[int, ...]
    real_strides: tuple[int, ...]


def fake_results(op: Any, args: Any, kwargs: Any, convert: Any) -> list[torch.Tensor]:
    """Empty without a fake kernel, or where that needs the values."""
    try:
        args, kwargs = torch.utils._pytree.tree_map_only(torch.Tensor, convert, (args, kwargs))
        return tensors_in(op._op(*args, **kwargs))
    except Exception:
        return []


def first_fake_mismatch(op: Any, fakes: list[Any], reals: list[Any]) -> FakeMismatch | None:
    for index, (fake, real) in enumerate(zip(fakes, reals, strict=False)):
        if real.layout != torch.strided or any(type(size) is not int for size in fake.shape):
            continue
        steps = [dim for dim, size in enumerate(real.shape) if size > 1 and real.numel()]
        is_alike = (fake.dtype, fake.shape) == (real.dtype, real.shape)
        if not is_alike or any(fake.stride(dim) != real.stride(dim) for dim in steps):
            both = [(str(x.dtype)[6:], tuple(x.shape), x.stride()) for x in (fake, real)]
            return FakeMismatch(str(op), index, *both[0], *both[1])
    return None


def call_beside_fake(op: Any, args: Any, kwargs: Any, found: list[FakeMismatch]) -> Any:
    def on_meta(x: torch.Tensor) -> torch.Tensor:
        count = x.untyped_storage().nbytes() // x.itemsize
        whole = torch.empty(count, dtype=x.dtype, device="meta")
        return whole.as_strided(x.shape, x.stride(), x.storage_offset())

    inputs = tensors_in([args, kwargs])
    overloads = [op] if hasattr(op, "tags") else [getattr(op, name) for name in op.overloads()]
    # The compiler packs the inputs of such an operator.
    is_packed_first = any(
        tag.name == "needs_contiguous_strides" for each in overloads for tag in each.tags
    )
    if (
        not inputs
        or any(type(x) not in (torch.Tensor, torch.nn.Parameter) or x.is_meta for x in inputs)
        or any(x.layout != torch.strided or x.is_conj() or x.is_neg() for x in inputs)
        or (is_packed_first and not all(x.is_contiguous() for x in inputs))
    ):
        return op._op(*args, **kwargs)
    promised = fake_results(op, args, kwargs, on_meta)
    returned = op._op(*args, **kwargs)
    # The meta device is cheap, but a fake kernel may ask which device it stands for.
    if first_fake_mismatch(op, promised, tensors_in(returned)):
        with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True) as mode:
            promised = fake_results(op, args, kwargs, mode.from_tensor)
        if mismatch := first_fake_mismatch(op, promised, tensors_in(returned)):
            found.append(mismatch)
    return returned


def beside_fake_kernels(kernel: Any, found: list[FakeMismatch] | None = None) -> Any:
    """Each custom operator that it calls is checked. Mismatches go to `found`, or else fail."""

    def call(*args: Any, **kwargs: Any) -> Any:
        mismatches = [] if found is None else found
        plain = {
            each: each.__call__ for each in (torch._ops.OpOverload, torch._ops.OpOverloadPacket)
        }

        def checked(op: Any, /, *args: Any, **kwargs: Any) -> Any:
            if torch.compiler.is_compiling() or str(op).startswith(("aten.", "prim", "profiler.")):
                return op._op(*args, **kwargs)
            return call_beside_fake(op, args, kwargs, mismatches)

        try:
            for each in plain:
                each.__call__ = checked
            returned = kernel(*args, **kwargs)
        finally:
            for each, own in plain.items():
                each.__call__ = own
        assert found is not None or not mismatches, mismatches[0]
        return returned

    return call
