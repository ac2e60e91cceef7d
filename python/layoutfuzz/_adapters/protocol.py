"""What a target that is written in Python provides. targets/python/python_host.cpp calls it."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol, runtime_checkable

from layoutfuzz._adapters.triton_support import TritonSupport
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.progress import Progress
from layoutfuzz._worker.reply import LaunchMode, Reply


@dataclass(frozen=True)
class Context:
    """What a worker gives an adapter."""

    on_cpu: bool  # Triton's kernels then run under its interpreter.
    launches: Launches
    progress: Progress
    triton: TritonSupport
    candidate: Adapter | None  # The target under test, when this adapter loads its reference.
    preloads: list[str]  # The modules of a collection's operators.


class Kernel(Protocol):
    """One operator of a target."""

    def __call__(self, values: list[Any], device: str, tuning: int) -> Reply:
        """Takes a value for each parameter of the schema. The kernel's exceptions are replies."""

    def launch_mode(self) -> LaunchMode:
        """Of the last call."""

    def remarks(self) -> list[str]:
        """What a finding should tell its reader about the last call."""


class Adapter(Protocol):
    """Raises ImportError for what cannot be tested, and ValueError for bad usage."""

    compiles: bool  # Whether a call may compile.
    is_interpreted: bool
    may_call_custom_ops: bool

    def __init__(self, name: str, context: Context) -> None:
        """Loads the target `name`, which may initialise the device."""

    @staticmethod
    def preload(name: str, device: str) -> None:
        """Imports what leaves the device alone, so that every forked worker has it."""

    @property
    def module(self) -> ModuleType | None:
        """The code under test, if it is Python."""

    def operators(self) -> list[str] | None:
        """None if it implements whichever operator the user names."""

    def caller(self, schema: str) -> Kernel:
        """The schema is JSON."""

    def provenance(self) -> dict[str, Any] | None:
        """The "target" entry of a reproducer's environment, if it has one."""


@runtime_checkable
class NamesItsKernels(Protocol):
    """An adapter whose target's name does not say how to call a kernel."""

    def public_name(self, op: str) -> str:
        """As in "library.topk". Empty where the library exports no such function."""


@runtime_checkable
class ImportsEarly(Protocol):
    """An adapter whose library only asks about the GPU as it is imported; see early_import.py."""

    @staticmethod
    def import_library() -> Any:
        """Raises ImportError."""
