"""Calls a kernel on tensors whose offsets pass 2^31 elements, with a small call at the far end."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from layoutfuzz._standalone.flat import flat
from layoutfuzz._standalone.keeping_memory_lazy import keeping_memory_lazy
from layoutfuzz._standalone.launch_watch import LaunchWatch, watching_compiled_launches
from layoutfuzz._standalone.tensors_in import tensors_in
from layoutfuzz._standalone.vast_memory import vast_memory
from layoutfuzz._standalone.watching_interpreter import watching_interpreter


# Exported scripts carry the rest of this file.
class WrongAtScale(NamedTuple):
    expected: float
    actual: float


def far_end(tensor: torch.Tensor, sizes: Any) -> torch.Tensor:
    return tensor[
        tuple(slice(own - size, None) for own, size in zip(tensor.shape, sizes, strict=True))
    ]


def enlarged(value: Any, change: Any, zeros: Any, filler: float) -> Any:
    """A tensor's change is its sizes, its strides, and any other values for its far end."""
    if not tensors_in(value):
        return change
    if isinstance(value, list):
        return [enlarged(*each, zeros, filler) for each in zip(value, change, strict=True)]
    sizes, strides, integers = change
    span = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    tensor = zeros(span * value.itemsize).view(value.dtype).as_strided(sizes, strides)
    if filler and value.is_floating_point():
        tensor.fill_(filler)
    own = torch.tensor(integers, dtype=value.dtype).view(value.shape) if integers else value
    far_end(tensor, value.shape).copy_(own)
    return tensor


def first_departure(actual: Any, expected: Any, share: float) -> WrongAtScale | None:
    """By more than a share of the largest element. What was never written is NaN, or -1."""
    is_set = expected.isfinite() & (expected != -1)
    allowed = share * expected[is_set].abs().max() if is_set.any() else 0
    differs = is_set & ~((actual - expected).abs() <= allowed)
    if not differs.any():
        return None
    return WrongAtScale(expected[differs][0].real.item(), actual[differs][0].real.item())


class EnlargedCall:
    def __init__(self, kernel: Any, args: Any, kwargs: Any, wide_counts: bool) -> None:
        self.kernel, self.given = kernel, dict(enumerate(args)) | kwargs
        self.device = tensors_in(self.given)[0].device
        self.is_interpreted = self.device.type == "cpu" and "triton" in sys.modules
        self.watch = LaunchWatch(wide_counts)
        self.sizes: list[Any] = []  # Of the small call's results and tensor arguments.
        self.small: list[Any] = []
        self.witnesses: list[int] = []  # Those whose far end depends on nothing else.

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        if self.is_interpreted:
            with watching_interpreter(self.watch), keeping_memory_lazy():
                yield
            return
        with watching_compiled_launches(self.watch):
            yield
        torch.get_device_module(self.device).synchronize()

    def far_ends(self, scale: dict[Any, Any], filler: float = 0) -> list[Any]:
        """Of its results and tensor arguments after the call; None where not comparable."""
        with vast_memory(self.device) as zeros:
            given = self.given | {
                key: enlarged(self.given[key], change, zeros, filler)
                for key, change in scale.items()
            }
            named = {key: value for key, value in given.items() if isinstance(key, str)}
            with self.watched():
                returned = self.kernel(*(given[key] for key in given if key not in named), **named)
            tensors = [
                each.detach() for each in flat(returned) + tensors_in(given) if each is not None
            ]
            self.sizes = self.sizes or [each.shape for each in tensors]
            # Indices that are all zero make programs race for what has not grown.
            pairs = zip(tensors_in(given), tensors_in(self.given), strict=True)
            races = any(a.shape != b.shape and not a.is_floating_point() for a, b in pairs)
            ends: list[Any] = [None] * len(self.sizes)
            for index, (each, sizes) in enumerate(zip(tensors, self.sizes, strict=False)):
                holds = each.ndim == len(sizes) and all(map(int.__ge__, each.shape, sizes))
                if holds and not (races and each.shape == sizes):
                    wide = torch.cdouble if each.is_complex() else torch.double
                    ends[index] = far_end(each, sizes).cpu().to(wide, copy=True)
            return ends

    def rehearse(self, rehearsal: dict[Any, Any]) -> bool:
        """Whether the full scale could show anything."""

        def own(value: Any) -> Any:
            if isinstance(value, list):
                return [own(item) for item in value]
            return (value.shape, value.stride(), []) if torch.is_tensor(value) else value

        self.small = self.far_ends({key: own(value) for key, value in self.given.items()})
        watch = self.watch
        if self.is_interpreted:
            self.far_ends(rehearsal)
            return watch.is_suspect
        others = [self.far_ends(rehearsal, filler) for filler in (0, 1)]
        self.witnesses = [
            index
            for index, small in enumerate(self.small)
            if small is not None
            and small.nan_to_num(0, 0, 0).any()
            and all(each[index] is not None for each in others)
            and not any(first_departure(each[index], small, 0.02) for each in others)
        ]
        return watch.is_suspect or not watch.has_launched

    def fault_at(self, full: dict[Any, Any]) -> Any:
        """A WrappedOffset, a WrongAtScale or None."""
        try:
            ends = self.far_ends(full)
        except Exception:
            if self.watch.wrap is None:
                raise
        if self.watch.wrap is not None:
            return self.watch.wrap
        for index in self.witnesses:
            if ends[index] is not None and (
                wrong := first_departure(ends[index], self.small[index], 0.25)
            ):
                return wrong
        return None


def past_int32(
    kernel: Any, args: Any, kwargs: Any, rehearsal: Any, full: Any, wide_counts: bool = False
) -> None:
    """The last two say, by position or keyword, how the arguments change."""
    call = EnlargedCall(kernel, args, kwargs, wide_counts)
    fault = call.fault_at(full) if call.rehearse(rehearsal) else None
    assert fault is None, fault
