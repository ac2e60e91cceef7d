"""The installed FlagGems as a target.

Its functions are called directly, which leaves native PyTorch intact as the reference.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from typing import Any

from layoutfuzz._adapters.flaggems_hooks import cache_by_configuration, keep_tuning_in_memory
from layoutfuzz._adapters.protocol import Context
from layoutfuzz._adapters.triton_hooks import warm_up_compiler
from layoutfuzz._loading import import_or_explain
from layoutfuzz._standalone.bypass_flaggems_cache import bypass_flaggems_cache
from layoutfuzz._standalone.interpret_flaggems import interpret_flaggems
from layoutfuzz._worker.caller import Caller
from layoutfuzz._worker.early_import import import_early
from layoutfuzz._worker.error_text import first_line_of

_DEPENDENCIES = ("triton", "yaml", "sqlalchemy", "sqlalchemy.orm", "torch._prims_common", "sympy")


def _import_dependencies() -> None:
    for name in _DEPENDENCIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


@contextlib.contextmanager
def _explaining(library: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ImportError(
            f"--target flaggems cannot work with this {library}: {first_line_of(error)}"
        ) from None


class FlagGemsAdapter:
    compiles = True
    may_call_custom_ops = False

    def __init__(self, name: str, context: Context) -> None:
        self.is_interpreted, self._launches = context.on_cpu, context.launches
        if importlib.util.find_spec("flag_gems") is None:
            raise ImportError(
                "FlagGems is not installed: "
                "pip install --no-deps flag-gems sqlalchemy pyyaml packaging"
            )
        import_or_explain("triton")
        if self.is_interpreted:
            with _explaining("Triton"):
                interpret_flaggems()
        _import_dependencies()
        self.module = flag_gems = self.import_library()
        library = f"FlagGems {getattr(flag_gems, '__version__', '')}".strip()
        with _explaining(library):
            if self.is_interpreted:
                bypass_flaggems_cache()
            else:
                cache_by_configuration(context.launches)
            # A third member is a condition on registering the operator.
            self._functions = {
                f"aten::{entry[0]}": entry[1]
                for entry in flag_gems._FULL_CONFIG
                if len(entry) < 3 or entry[2] is None or entry[2]()
            }
            wrap = sys.modules["flag_gems.utils.libentry"].libentry()
        context.triton.require_wrapper(library, wrap)

    @staticmethod
    def preload(name: str, device: str) -> None:
        _import_dependencies()

    @staticmethod
    def import_library() -> Any:
        keep_tuning_in_memory()
        yaml: Any = import_or_explain("yaml")
        plain = yaml.SafeLoader
        yaml.SafeLoader = getattr(yaml, "CSafeLoader", plain)  # Python's takes half of the time.
        try:
            return import_or_explain("flag_gems")
        finally:
            yaml.SafeLoader = plain

    def operators(self) -> list[str] | None:
        return list(self._functions)

    def caller(self, schema: str) -> Caller:
        parsed = json.loads(schema)
        if parsed["name"] not in self._functions:
            raise ImportError(f"this FlagGems does not register {parsed['name']}")
        return Caller(self._functions[parsed["name"]], parsed, self._launches, as_dispatcher=True)

    def public_name(self, op: str) -> str:
        function = self._functions[op]
        module, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
        for owner in "flag_gems", "flag_gems.ops", module:
            if getattr(sys.modules.get(owner), name, None) is function:
                return f"{owner}.{name}"
        return ""

    def provenance(self) -> None:
        """Every environment lists FlagGems among its packages."""


def import_for_scripts() -> None:
    """In the parent of exported scripts: the import takes longer than all the rest of one."""
    _import_dependencies()
    import_early(FlagGemsAdapter.import_library)
    warm_up_compiler()
