"""Finds a compiled access in its kernel's source."""

from __future__ import annotations

import ast
import functools
import linecache

from layoutfuzz._worker.reply import Site


def _is_access(call: ast.Call, is_store: bool) -> bool:
    name = ast.unparse(call.func).rpartition(".")[2]
    return name == "store" or name.startswith("atomic_") if is_store else name == "load"


@functools.lru_cache(maxsize=8)
def _nodes_in(file: str) -> list[ast.AST]:
    """The outermost first."""
    return list(ast.walk(ast.parse("".join(linecache.getlines(file)))))


def site_of_access(file: str, line: int, is_store: bool) -> Site:
    """Triton gives a call the line of its last argument, and Python that of its start."""
    function, start = "", line
    for node in _nodes_in(file):
        if not getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", -1):
            continue
        if isinstance(node, ast.FunctionDef):
            function = node.name
        elif isinstance(node, ast.Call) and _is_access(node, is_store):
            start = node.lineno
    return Site(file, start, function)
