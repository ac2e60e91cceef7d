"""Tiny kernels that show whether the hooks into Triton hold. Each check raises if they do not."""

from __future__ import annotations

import linecache
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

from layoutfuzz._adapters.interpreter_budget import interpreter_budget
from layoutfuzz._adapters.triton_check import store_one, trivial_failure
from layoutfuzz._standalone.launch_watch import LaunchWatch, watching_compiled_launches
from layoutfuzz._standalone.watching_interpreter import watching_interpreter
from layoutfuzz._watch.watch import Watch
from layoutfuzz._worker.launches import Launches

_STEPS = (1, 2)


@triton.jit
def _twice(values):  # type: ignore[no-untyped-def]
    return values + values


@triton.jit  # type: ignore[untyped-decorator]
def _gather(source, target, stride, STEP: tl.constexpr):  # type: ignore[no-untyped-def]
    lanes = tl.arange(0, 4)
    tl.store(target + lanes, _twice(tl.load(source + lanes * stride)) * STEP)


@triton.jit
def _needing_repairs(source, target, address, count, scale, is_on):  # type: ignore[no-untyped-def]
    lanes = tl.arange(0, 4)
    total = tl.zeros([4], tl.float32)
    for _ in range(count):
        total += tl.load(source + lanes, mask=lanes > 0 and not lanes > 2, other=0.0)
    if is_on:
        tl.store(target + lanes, libdevice.floor(total * scale.to(tl.float32)))
    tl.store(address, source.to(tl.int64))


def _expect(holds: bool, complaint: str) -> None:
    if not holds:
        raise RuntimeError(complaint)


def _tensors(device: str) -> tuple[torch.Tensor, torch.Tensor]:
    source = torch.arange(8, dtype=torch.float32, device="cpu")
    return source.to(device), torch.zeros_like(source[:4]).to(device)


def why_nothing_runs(device: str) -> str | None:
    try:
        store_one[(1,)](torch.empty(1, dtype=torch.int32, device=device))
    except Exception as error:
        return trivial_failure(error)
    return None


def _check_launch(launches: Launches, device: str, kernel: Any, step: int, **given: int) -> None:
    source, target = _tensors(device)
    launches.begin_call(tuning=_STEPS.index(step))
    kernel[(1,)](source, target, 2, **given)
    _expect(launches.count > 0, "a launch was not seen")
    _expect(target.tolist() == [4 * step * lane for lane in range(4)], "a result is wrong")


def _check_repairs() -> None:
    source, target = _tensors("cpu")
    address = torch.zeros(1, dtype=torch.int64, device="cpu")
    with interpreter_budget():
        _needing_repairs[(1,)](source, target, address, 3, 1.5, True)
    _expect(target.tolist() == [0, 4, 9, 0], "its interpreter computes a wrong result")
    _expect(address.item() == source.data_ptr(), "its interpreter copies a kernel's arguments")


def check_hooks(launches: Launches, device: str, is_pinned: bool) -> None:
    _check_launch(launches, device, _gather, 2, STEP=2)
    if is_pinned:
        tuned = triton.autotune([triton.Config({"STEP": step}) for step in _STEPS], key=[])(_gather)
        for step in _STEPS:
            _check_launch(launches, device, tuned, step)
    if device == "cpu":
        _check_repairs()


def check_wrapper(launches: Launches, device: str, wrap: Callable[[Any], Any]) -> None:
    kernel = wrap(triton.jit(store_one.fn))  # The library's adapter may have changed triton.jit.
    for _ in range(2):  # The second launch may come from a cache.
        target = _tensors(device)[1]
        launches.begin_call(tuning=0)
        kernel[(1,)](target)
        _expect(launches.count > 0, "a launch was not seen")
        _expect(target.tolist() == [1, 0, 0, 0], "a result is wrong")


def check_generic_kernels(launches: Launches, device: str) -> None:
    if device == "cpu":
        return
    for may_compile in True, False:
        launches.set_compiling(allows_generic=True, may_compile=may_compile)
        _check_launch(launches, device, _gather, 1, STEP=1)
    launches.set_compiling(allows_generic=False, may_compile=True)
    _check_launch(launches, device, _gather, 1, STEP=1)
    _expect(not launches.has_launched_generic, "a generic kernel took the real one's place")


def _check_sites(device: str) -> None:
    source, target = _tensors(device)
    watch = Watch(device == "cpu")
    seen = watch.observe(lambda: _gather[(1,)](source, target, 2, STEP=2), may_fault=False)
    loads = [access for launch in seen for access in launch.accesses if not access.is_store]
    addresses = [source.data_ptr() + 8 * lane for lane in range(4)]
    _expect([load.addresses for load in loads] == [addresses], "a load was not seen")
    site = watch.site_of(loads[0].place)
    line = linecache.getline(site.file, site.line) if site else ""
    _expect("tl.load" in line, "a load has another line")


def _check_wrapped_offsets(device: str) -> None:
    source, target = _tensors(device)
    watch = LaunchWatch(wide_counts=False)
    with (watching_interpreter if device == "cpu" else watching_compiled_launches)(watch):
        _gather[(1,)](source, target, 2, STEP=2)
    _expect(watch.has_launched and watch.is_suspect, "a 32-bit offset was not seen")


# By the features of _worker/limits.py.
OPTIONAL = {"sites": _check_sites, "wrapped_offsets": _check_wrapped_offsets}
