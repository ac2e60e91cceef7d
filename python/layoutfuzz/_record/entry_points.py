"""What can be called from outside a library, and what it is named."""

from __future__ import annotations

import enum
import functools
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

_TEST_MODULES = {"naive", "ref", "reference", "references", "test", "testing", "tests"}
_TEST_PREFIXES = ("naive_", "ref_", "reference_", "test_")
_TEST_SUFFIXES = ("_naive", "_ref", "_reference")


class Kind(enum.Enum):
    FUNCTION = enum.auto()
    AUTOGRAD_FUNCTION = enum.auto()
    MODULE = enum.auto()
    METHOD = enum.auto()
    OPERATOR = enum.auto()


@dataclass(eq=False)
class EntryPoint:
    kind: Kind
    owner: Any  # The function, the class or the operator, as users see it.
    module: str  # Where it was found, or an operator's namespace.
    name: str
    package: str = ""
    function: Callable[..., Any] | None = None  # Whose signature names the arguments.
    imports: list[str] = field(default_factory=list)  # What registers an operator.
    member: str = ""  # The attributes that lead from a class to its method.

    @functools.cached_property
    def public_module(self) -> str:
        """The shortest path that offers it, which outlasts a move within the package."""
        parts = self.module.split(".")
        for count in range(1, len(parts)):
            module = sys.modules.get(".".join(parts[:count]))
            if getattr(module, "__dict__", {}).get(self.name) is self.owner:
                return ".".join(parts[:count])
        return self.module

    @property
    def op(self) -> str:
        method = self.member.partition(".")[0].removeprefix("__call__")
        return f"{self.public_module}::{self.name}{'_' * bool(method)}{method}"

    @property
    def is_aten(self) -> bool:
        return self.kind is Kind.OPERATOR and self.module == "aten"

    @property
    def target(self) -> str:
        if self.kind is Kind.OPERATOR:
            return "aten" if self.is_aten else f"ops:{self.module}"
        member = {Kind.AUTOGRAD_FUNCTION: "apply", Kind.MODULE: "forward"}.get(
            self.kind, self.member
        )
        return f"py:{self.public_module}:{self.name}{'.' * bool(member)}{member}"

    def _inner_modules(self, module: str) -> list[str]:
        """The parts of `module` below the package. The package's own name is never judged."""
        return module.split(".")[self.package.count(".") + 1 :]

    @functools.cached_property
    def is_public(self) -> bool:
        names = [*self._inner_modules(self.public_module), self.name]
        return self.kind is Kind.OPERATOR or not any(name.startswith("_") for name in names)

    @functools.cached_property
    def is_for_tests(self) -> bool:
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", self.name).lower()
        return self.kind is not Kind.OPERATOR and (
            name.startswith(_TEST_PREFIXES)
            or name.endswith(_TEST_SUFFIXES)
            or not _TEST_MODULES.isdisjoint(self._inner_modules(self.module))
        )

    @property
    def needs_launch(self) -> bool:
        """Methods and references are rarely kernels, so one counts only if it launches one."""
        return self.is_for_tests or self.kind is Kind.METHOD

    @functools.cached_property
    def signature(self) -> inspect.Signature | None:
        try:
            return inspect.signature(self.function) if self.function else None
        except (TypeError, ValueError):
            return None
