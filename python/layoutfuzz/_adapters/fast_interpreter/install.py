"""Puts the fast paths into the repaired interpreter, and takes them out again."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator

import triton.language as tl
from triton.runtime import interpreter

from layoutfuzz._adapters.fast_interpreter import memos
from layoutfuzz._adapters.fast_interpreter.dispatch import Dispatcher
from layoutfuzz._adapters.fast_interpreter.language import LanguagePatcher


@contextlib.contextmanager
def fast_interpreter() -> Iterator[Dispatcher]:
    jit = importlib.import_module("triton.runtime.jit")
    dispatcher = Dispatcher(interpreter.interpreter_builder)
    patcher = LanguagePatcher(interpreter._patch_lang, dispatcher.wrap)
    replacements = [
        (interpreter, "_patch_lang", patcher),
        (interpreter, "_get_np_dtype", memos.memoised_numpy_dtype(interpreter._get_np_dtype)),
        (interpreter, "_implicit_cvt", memos.memoised_conversion(interpreter._implicit_cvt)),
        (interpreter, "inspect", memos.memoised_inspect()),
        (jit, "_normalize_ty", memos.memoised_annotations(jit._normalize_ty)),
        (tl.tensor, "__init__", memos.memoised_tensor_init(tl.tensor.__init__)),
        (tl.block_type, "__init__", memos.memoised_block_init(tl.block_type.__init__)),
    ]
    with contextlib.ExitStack() as stack:
        for owner, name, replacement in replacements:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        stack.callback(patcher.withdraw)
        yield dispatcher
