"""Makes Triton's interpreter compute what the compiler would, or say that it cannot.

Otherwise its own bugs would be reported as the kernel's.
"""

import ast
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime import interpreter

from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError
from layoutfuzz._standalone.provide_libdevice import provide_libdevice
from layoutfuzz._standalone.repair_loop_bounds import repair_loop_bounds
from layoutfuzz._standalone.repair_old_interpreter import repair_old_interpreter

# Exported scripts carry the rest of this file.
# NumPy has no such types, and the interpreter does arithmetic on their raw bits.
_MISCOMPUTED = (torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2)


def _combine(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """`and` and `or` are elementwise on tensors; Python's would drop the first mask."""
    tensors, value = [], None
    for operand in operands:
        value = operand()
        if isinstance(value, tl.tensor):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    combine = tl.tensor.logical_and if is_and else tl.tensor.logical_or
    return functools.reduce(combine, tensors) if tensors else value


def _negate(value: Any) -> Any:
    is_block = isinstance(value, tl.tensor) and value.handle.data.size > 1
    return value.__not__() if is_block else not value


def _iterate(items: Any) -> Any:
    """A watch may leave out iterations."""
    return getattr(interpreter.interpreter_builder, "sample_loop", iter)(items)


class _Transformer(interpreter.ASTTransformer):  # type: ignore[misc]
    def visit_Assign(self, node: ast.Assign) -> Any:
        node.value = self.visit(node.value)
        return super().visit_Assign(node)

    def visit_For(self, node: ast.For) -> ast.For:
        self.generic_visit(node)
        node.iter = ast.Call(ast.Name("layoutfuzz_iterate", ast.Load()), [node.iter], [])
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.Call:
        no_arguments = ast.arguments([], [], None, [], [], None, [])
        operands = [ast.Lambda(no_arguments, self.visit(value)) for value in node.values]
        is_and = ast.Constant(isinstance(node.op, ast.And))
        return ast.Call(ast.Name("layoutfuzz_combine", ast.Load()), [is_and, *operands], [])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        node.operand = self.visit(node.operand)
        if not isinstance(node.op, ast.Not):
            return node
        return ast.Call(ast.Name("layoutfuzz_negate", ast.Load()), [node.operand], [])


def _use_arguments_in_place(_: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """They are on the host already, and a copy would leave the poisoned margins behind."""
    for value in (*args, *kwargs.values()):
        if getattr(value, "dtype", None) in _MISCOMPUTED:
            raise InterpreterLimitError(f"Triton's interpreter miscomputes {value.dtype}")
    return list(args), kwargs


def _repair_scalars() -> None:
    convert = interpreter._implicit_cvt

    def convert_like_compiler(value: Any) -> Any:
        if type(value) not in (bool, float):
            return convert(value)
        dtype, held = (tl.int1, np.bool_) if type(value) is bool else (tl.float32, np.float32)
        return tl.tensor(interpreter.TensorHandle(np.array([value], held), dtype), dtype)

    interpreter._implicit_cvt = convert_like_compiler
    # The compiler wraps a dtype in a constexpr, and kernels unwrap it.
    tl.dtype.value = property(lambda self: self)


def _patch_language_once_per_launch() -> None:
    """Patching it at every call of a device function takes most of the time."""
    patch_language = interpreter._patch_lang
    both = type("Scope", (), {"__globals__": {"tl": tl, "core": tl.core}})

    def call_device_function(self: Any, *args: Any, **kwargs: Any) -> Any:
        return self.rewrite()(*args, **kwargs)

    interpreter._patch_lang = lambda _: patch_language(both)
    interpreter.InterpretedFunction.__call__ = call_device_function


def repair_language() -> None:
    # A rewritten kernel's globals receive the interpreter's own.
    interpreter.layoutfuzz_combine, interpreter.layoutfuzz_negate = _combine, _negate
    interpreter.layoutfuzz_iterate = _iterate
    interpreter.FunctionRewriter.ast_transformer = _Transformer()
    repair_loop_bounds()
    repair_old_interpreter()
    _repair_scalars()
    _patch_language_once_per_launch()
    provide_libdevice()


def repair_interpreter() -> None:
    np.seterr(all="ignore")
    interpreter.GridExecutor._init_args_hst = _use_arguments_in_place
    interpreter.GridExecutor._restore_args_dev = lambda *_: None
    repair_language()
