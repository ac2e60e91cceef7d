"""Which of a Triton kernel's names must be known when it compiles, judging by its source.

A `tl.constexpr` parameter that is not among them, such as a stride, can be passed at run time. The
answer only saves time: a wrong one fails to compile, or raises a suspicion that is not confirmed.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import Any

# Other operators give another result at run time than on constants.
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.BitAnd, ast.BitOr)
_LIKE_ARITHMETIC = {"cdiv", "min", "max"}
_GIVES_TENSOR = {"program_id", "num_programs", "arange", "load", "zeros", "full", "make_block_ptr"}
# The arguments that these take at run time, by position and by keyword.
_TAKES_TENSORS: dict[str, set[int | str]] = {
    "load": {0, 1, 2, "mask", "other"},
    "store": {0, 1, 2, "mask", "value"},
    "where": {0, 1, 2},
    "minimum": {0, 1},
    "maximum": {0, 1},
    "atomic_add": {0, 1, 2, "mask"},
    "range": {0, 1, 2},
    "advance": {0, 1, "offsets"},
    "make_block_ptr": {0, 1, 2, 3, "base", "shape", "strides", "offsets"},
}


def _callee_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _operands_of(node: ast.AST) -> list[ast.expr] | None:
    """None unless it is an operation whose result is a tensor if any operand is."""
    if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp)):
        return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
    is_own = isinstance(node, ast.Call) and _callee_of(node) in _LIKE_ARITHMETIC
    return node.args if is_own and not node.keywords else None  # type: ignore[attr-defined]


class _Analysis:
    def __init__(self, kernel: Any, tensors: set[str], callers: tuple[Any, ...]) -> None:
        self._kernel, self._tensors, self._callers = kernel, tensors, (*callers, kernel)
        self._sources: dict[str | None, set[str]] = defaultdict(set)  # None is the compiler.

    def static_names(self) -> set[str]:
        for statement in self._kernel.parse().body[0].body:
            self._visit(statement, None)
        found: set[str] = set()
        waiting = set(self._sources[None])
        while waiting:
            found.add(name := waiting.pop())
            waiting |= self._sources[name] - found
        return found

    def _is_tensor(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self._tensors
        if isinstance(node, ast.Subscript):
            return self._is_tensor(node.value)
        if (operands := _operands_of(node)) is not None:
            return any(map(self._is_tensor, operands))
        if not isinstance(node, ast.Call):
            return False
        given = [*node.args, getattr(node.func, "value", node.func)]
        return _callee_of(node) in _GIVES_TENSOR or any(map(self._is_tensor, given))

    def _visit(self, node: ast.AST, user: str | None) -> None:
        """The names in `node` are static if `user` is. None always is, and "" never."""
        if isinstance(node, ast.Name):
            self._sources[user].add(node.id)
        elif isinstance(node, (ast.Assign, ast.AugAssign)):
            self._visit_assignment(node)
        elif isinstance(node, ast.For):
            self._visit_loop(node)
        elif (operands := _operands_of(node)) is not None:
            is_exact = not isinstance(node, ast.BinOp) or isinstance(node.op, _ARITHMETIC)
            user = "" if self._is_tensor(node) else user if is_exact else None
            for operand in operands:
                self._visit(operand, user)
        elif isinstance(node, ast.Call):
            self._visit_call(node)
        else:
            is_sequence = isinstance(node, (ast.Tuple, ast.List))
            for child in ast.iter_child_nodes(node):
                self._visit(child, user if is_sequence else None)

    def _visit_assignment(self, node: ast.Assign | ast.AugAssign) -> None:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if not isinstance(target, ast.Name):
            self._visit(node.value, None)
        elif self._is_tensor(node.value) or target.id in self._tensors:
            self._visit(node.value, "")
            self._tensors.add(target.id)
        else:
            self._visit(node.value, target.id)

    def _visit_loop(self, node: ast.For) -> None:
        self._visit(node.iter, None)
        is_dynamic = isinstance(node.iter, ast.Call) and _callee_of(node.iter) == "range"
        if is_dynamic and isinstance(node.target, ast.Name):
            self._tensors.add(node.target.id)
        for statement in node.body:
            self._visit(statement, None)

    def _visit_call(self, call: ast.Call) -> None:
        given: dict[Any, ast.expr] = dict(enumerate(call.args))
        given.update((each.arg, each.value) for each in call.keywords)
        dynamic = self._dynamic_places(call, given)
        self._visit(call.func, None)
        for place, value in given.items():
            self._visit(value, "" if place in dynamic else None)

    def _dynamic_places(self, call: ast.Call, given: dict[Any, ast.expr]) -> set[int | str]:
        callee = self._kernel.fn.__globals__.get(getattr(call.func, "id", ""))
        if not hasattr(callee, "params") or any(callee is each for each in self._callers):
            return _TAKES_TENSORS.get(_callee_of(call), set())
        names = {place: name for i, name in enumerate(callee.arg_names) for place in (i, name)}
        tensors = {names[at] for at in names if at in given and self._is_tensor(given[at])}
        static = _Analysis(callee, tensors, self._callers).static_names()
        return {place for place, name in names.items() if name not in static}


def static_names_of(kernel: Any) -> set[str]:
    """`kernel` is a JITFunction."""
    tensors = {each.name for each in kernel.params if not each.is_constexpr}
    return _Analysis(kernel, tensors, ()).static_names()
