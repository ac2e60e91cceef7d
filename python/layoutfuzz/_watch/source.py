"""Finds a compiled access in its kernel's source."""

from __future__ import annotations

import ast
import linecache

from layoutfuzz._worker.reply import Site


def _is_access(call: ast.Call, is_store: bool) -> bool:
    name = ast.unparse(call.func).rpartition(".")[2]
    return name == "store" or name.startswith("atomic_") if is_store else name == "load"


def site_of_access(file: str, line: int, is_store: bool) -> Site:
    """Triton gives a call the line of its last argument, and Python that of its start."""
    function, start = "", line
    for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):  # The outermost first.
        if not getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", -1):
            continue
        if isinstance(node, ast.FunctionDef):
            function = node.name
        elif isinstance(node, ast.Call) and _is_access(node, is_store):
            start = node.lineno
    return Site(file, start, function)
