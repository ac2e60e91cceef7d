"""Watches Triton's kernels on a GPU: each launch runs a copy that logs its accesses."""

from __future__ import annotations

import contextlib
import functools
import importlib
import tempfile
from collections.abc import Iterator
from typing import Any

import torch

from layoutfuzz._watch.source import site_of_access
from layoutfuzz._watch.trace import Launch, Trace
from layoutfuzz._watch.ttir import HEADER_WORDS, LOG_WORDS, Probe, instrument, source_line


@functools.cache
def _log() -> torch.Tensor:
    """In the host's memory, which can still be read after the device has faulted."""
    return torch.zeros(LOG_WORDS, dtype=torch.int64, device="cpu").pin_memory()


def _passed(types: Any, values: Any) -> list[Any]:
    """The arguments that the IR has: tuples flattened, and no constants."""
    if isinstance(types, tuple):
        return [item for pair in zip(types, values, strict=True) for item in _passed(*pair)]
    return [] if types == "constexpr" else [values]


class _LoggingKernel:
    def __init__(self, kernel: Any) -> None:
        # Before 3.3, an argument that is specialised to a constant keeps its type here.
        constants = kernel.src.constants
        self._types = tuple(
            "constexpr" if name in constants else kind
            for name, kind in kernel.src.signature.items()
        )
        if "tensordesc" in str(self._types):
            raise NotImplementedError("a descriptor's accesses have no pointers")
        text, self._probes = instrument(kernel.asm["ttir"])
        # Triton's cache may hold the same kernel from another file.
        cached_file = source_line(kernel.asm["ttir"], "#loc")[0]
        own_file = kernel.src.fn.fn.__code__.co_filename
        files = [own_file if probe.file == cached_file else probe.file for probe in self._probes]
        self._sites = [
            site_of_access(file, probe.line, probe.is_store)
            for file, probe in zip(files, self._probes, strict=True)
        ]
        with tempfile.NamedTemporaryFile("w", suffix=".ttir") as file:
            file.write(text)
            file.flush()
            options = {"num_warps": kernel.metadata.num_warps, "num_stages": 1}
            self._kernel = importlib.import_module("triton").compile(file.name, options=options)
        self._kernel._init_handles()

    def launch(self, grid: tuple[int, ...], stream: int, args: Any, trace: Trace) -> None:
        log = _log().numpy()
        try:
            self._kernel[grid](*_passed(self._types, args), _log(), stream=stream)
            torch.cuda.synchronize()
        finally:
            records = sorted(self._records_in(log), key=lambda record: record[0])
            for _, number, addresses in records:
                trace.add(self._sites[number], self._probes[number].is_store, addresses)
            log[: 1 + log[0]] = 0

    def _records_in(self, log: Any) -> Iterator[tuple[int, int, Any]]:
        at = 1
        while at < LOG_WORDS and log[at] > 0:
            number = int(log[at]) - 1
            probe: Probe = self._probes[number]
            yield int(log[at + 1]), number, log[at + HEADER_WORDS :][: probe.width]
            at += HEADER_WORDS + probe.width


@functools.cache
def _logging_copy(kernel: Any) -> _LoggingKernel | None:
    """None for a kernel that cannot be watched. It then runs as it is, and has no site."""
    try:
        return _LoggingKernel(kernel)
    except Exception:
        return None


@contextlib.contextmanager
def watching_compiled(trace: Trace) -> Iterator[None]:
    compiler = importlib.import_module("triton.compiler")
    # Every way of launching goes through `run`. Before 3.5, each kernel has its own.
    launcher_of = vars(compiler.CompiledKernel).get("run")

    def keep_launcher(kernel: Any, launcher: Any) -> None:
        vars(kernel)["run"] = launcher

    def watched_launcher(kernel: Any) -> Any:
        plain = launcher_of.fget(kernel) if launcher_of else vars(kernel)["run"]

        def launch(*given: Any) -> None:
            grid, stream, args = given[:3], given[3], given[9:]
            names = kernel.src.signature
            trace.launches.append(Launch(kernel.name, zip(names, args, strict=False)))
            if copy := _logging_copy(kernel):
                copy.launch(grid, stream, args, trace)
            else:
                plain(*given)
            trace.launches[-1].read_values()

        return launch if isinstance(kernel.src, compiler.ASTSource) else plain

    compiler.CompiledKernel.run = property(watched_launcher, keep_launcher)
    try:
        yield
    finally:
        del compiler.CompiledKernel.run
        if launcher_of:
            compiler.CompiledKernel.run = launcher_of
