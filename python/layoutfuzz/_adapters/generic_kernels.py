"""Compiles Triton kernels as the search asks: as they are, generically, or not at all.

A generic kernel is not specialised on alignment or on integers, and takes at run time what need not
be a constant. So it serves many cases, each of which would compile a real kernel of its own.
"""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from layoutfuzz._adapters.static_names import static_names_of
from layoutfuzz._worker.launches import Launches, NotCompiledError

_MOST_KEYS = 4096  # Triton remembers one for each call that it has seen.


class _Request(NamedTuple):
    """The arguments of JITFunction._do_compile."""

    key: str
    signature: dict[str, Any]
    device: Any
    constants: dict[tuple[int, ...], Any]
    options: Any
    attributes: dict[tuple[int, ...], Any]
    is_warmup: bool


def _dynamic_parameters(kernel: Any) -> list[set[str]]:
    """Sets of parameters for its generic form to take at run time: the next if one fails."""
    if "layoutfuzz_dynamic" not in vars(kernel):
        plain = {each.name for each in kernel.params if not each.is_constexpr}
        kernel.layoutfuzz_dynamic = [plain]
        with contextlib.suppress(Exception):  # A failed analysis is not the kernel's error.
            if freed := set(kernel.arg_names) - static_names_of(kernel) - plain:
                kernel.layoutfuzz_dynamic.insert(0, plain | freed)
    return kernel.layoutfuzz_dynamic  # type: ignore[no-any-return]


def _generic_form(kernel: Any, real: _Request) -> _Request | None:
    """None if no generic form compiles, or if it would equal the real one."""
    if not (dynamic := _dynamic_parameters(kernel)):
        return None
    signature, constants = dict(real.signature), dict(real.constants)
    for path, value in real.constants.items():
        name = kernel.arg_names[path[0]]
        if len(path) == 1 and name in dynamic[0] and type(value) is int and 0 <= value < 1 << 31:
            signature[name] = "i32"
            del constants[path]
    if len(constants) == len(real.constants) and not any(real.attributes.values()):
        return None
    values = [getattr(value, "cache_key", value) for value in constants.values()]
    key = f"generic{signature}{values}{real.options}"
    return real._replace(key=key, signature=signature, constants=constants, attributes={})


class _Compiler:
    def __init__(self, launches: Launches, compile_kernel: Callable[..., Any]) -> None:
        self._launches, self._compile_kernel = launches, compile_kernel
        self.is_only_looking = False

    def __call__(self, kernel: Any, real: _Request) -> Any:
        launches = self._launches
        generic = _generic_form(kernel, real) if launches.allows_generic else None
        if not launches.may_compile:
            return self._look_up(kernel, real, generic)
        if generic is None:
            return self._compile_kernel(kernel, *real)
        with contextlib.suppress(Exception):
            return self._load_generic(kernel, generic)
        compiled = self._compile_kernel(kernel, *real)  # It raises if the error is the kernel's.
        _dynamic_parameters(kernel).pop(0)
        return compiled

    def _look_up(self, kernel: Any, real: _Request, generic: _Request | None) -> Any:
        self.is_only_looking = True
        try:
            with contextlib.suppress(NotCompiledError):
                return self._compile_kernel(kernel, *real)
            if generic is not None:
                with contextlib.suppress(NotCompiledError, Exception):
                    return self._load_generic(kernel, generic)
        finally:
            self.is_only_looking = False
        self._launches.lacks_kernel = True
        raise NotCompiledError

    def _load_generic(self, kernel: Any, generic: _Request) -> Any:
        compiled = kernel.device_caches[generic.device][0].get(generic.key)
        if compiled is None:
            compiled = self._compile_kernel(kernel, *generic)

            def note_launch(*args: Any) -> Any:
                self._launches.has_launched_generic = True
                return type(compiled).launch_metadata(compiled, *args)

            compiled.launch_metadata = note_launch  # Every way of launching calls it first.
        compiled._init_handles()  # It may need more shared memory than the real one.
        return compiled


def hook_generic_kernels(launches: Launches) -> None:
    """For Triton 3.5 and newer."""
    modules = ["triton", "triton.runtime.jit", "triton.runtime.cache", "triton.compiler.compiler"]
    triton, jit, cache, backend = (vars(importlib.import_module(name)) for name in modules)
    compile_real = jit["JITFunction"]._do_compile
    compiler = _Compiler(launches, compile_real)
    key_of, cache_of = jit["compute_cache_key"], backend["get_cache_manager"]
    make_ir, folder_of = backend["ASTSource"].make_ir, cache["_base32"]

    def key_with_form(keys: dict[Any, str], *args: Any) -> str:
        if len(keys) > _MOST_KEYS:
            keys.clear()
        # Shrinking must not meet a real kernel by chance, or it would see only some cases fail.
        return f"{key_of(keys, *args)}{launches.allows_generic and launches.may_compile}"

    def cache_if_there(digest: str) -> Any:
        """Triton would leave an empty folder for every kernel that was looked for."""
        folder = os.path.join(triton["knobs"].cache.dir, folder_of(digest))
        if compiler.is_only_looking and not os.path.isdir(folder):
            raise NotCompiledError
        return cache_of(digest)

    def make_ir_if_allowed(*args: Any, **kwargs: Any) -> Any:
        if compiler.is_only_looking:
            raise NotCompiledError
        launches.has_compiled = True
        return make_ir(*args, **kwargs)

    def compile_as_asked(kernel: Any, *args: Any, **kwargs: Any) -> Any:
        if launches.may_compile and not launches.allows_generic:
            return compile_real(kernel, *args, **kwargs)
        return compiler(kernel, _Request(*args, *kwargs.values()))

    jit["compute_cache_key"], backend["get_cache_manager"] = key_with_form, cache_if_there
    backend["ASTSource"].make_ir = make_ir_if_allowed
    jit["JITFunction"]._do_compile = compile_as_asked
