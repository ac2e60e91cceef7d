"""Follows 32-bit arithmetic through Triton's interpreter, in the first and last programs only."""

import contextlib
import importlib
import inspect
from collections.abc import Iterator
from typing import Any

import torch

from layoutfuzz._standalone.interpreter_limit import InterpreterLimitError
from layoutfuzz._standalone.launch_watch import LaunchWatch, WrappedOffset
from layoutfuzz._standalone.tensors_in import tensors_in

# Exported scripts carry the rest of this file.
EXACT_FORMS = {
    "create_add": lambda a, b: a + b,
    "create_sub": lambda a, b: a - b,
    "create_mul": lambda a, b: a * b,
    "create_shl": lambda a, b: a << b,
}
# The position of each one's mask, and whether it writes.
ACCESSES = {
    "create_masked_load": (1, False),
    "create_masked_store": (2, True),
    "create_atomic_rmw": (3, True),
}


def kernel_frame() -> Any:
    """The innermost one that belongs to a Triton kernel outside Triton itself."""
    frame: Any = inspect.currentframe()
    while frame.f_back is not None and (
        "interpreter_builder" not in frame.f_globals
        or frame.f_globals["__name__"].startswith("triton.")
    ):
        frame = frame.f_back
    return frame


def lanes_of(mask: Any) -> Any:
    """A block pointer's mask is a bare array."""
    return (mask if hasattr(mask, "reshape") else mask.data) != 0


class AddressTracer:
    """Marks each value that comes from a 32-bit product with True, or with how that wrapped."""

    def __init__(self, watch: LaunchWatch) -> None:
        self.watch, self.steps_left = watch, 40_000
        self.tensors: list[torch.Tensor] = []  # Of the launch.
        self.enclosing: Any = None  # The mark of the operation that is running.

    def mark_of(self, name: str, operands: Any, result: Any) -> Any:
        if name == "create_int_cast" and result.data.dtype.name == "int32":
            exact = operands[0].data.astype("int64")
        elif name in EXACT_FORMS and result.data.dtype.name == "int32":
            exact = EXACT_FORMS[name](*(each.data.astype("int64") for each in operands))
        else:
            return None
        differs = exact != result.data
        if differs.any():
            meant, got = (int(each[differs].flat[-1]) for each in (exact, result.data))
            return WrappedOffset(meant, got, kernel_frame().f_lineno)
        return name in ("create_mul", "create_shl") or None

    def check_access(self, name: str, operands: Any, mark: Any) -> None:
        mask, is_store = ACCESSES[name]
        pointers = operands[1 if name == "create_atomic_rmw" else 0].data
        outside = pointers[lanes_of(operands[mask]).reshape(pointers.shape)]
        self.watch.is_suspect |= bool(mark)
        slack = 0 if is_store else 1 << 16
        for storage in (each.untyped_storage() for each in self.tensors):
            first, last = max(storage.data_ptr() - slack, 0), storage.data_ptr() + storage.nbytes()
            outside = outside[(outside < first) | (outside >= last + slack)]
        if outside.size and isinstance(mark, WrappedOffset):
            frame = kernel_frame()
            file, function = frame.f_code.co_filename, frame.f_code.co_name
            self.watch.wrap = WrappedOffset(*mark[:3], is_store, file, frame.f_lineno, function)
        if outside.size:
            raise InterpreterLimitError("an address lies outside the kernel's tensors")

    def traced(self, name: str, operation: Any) -> Any:
        def call(*operands: Any, **named: Any) -> Any:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise InterpreterLimitError("the interpreter would take too long")
            marks = [
                self.enclosing,
                *(getattr(each, "__dict__", {}).get("narrow") for each in operands),
            ]
            mark = next((each for each in marks if isinstance(each, tuple)), any(marks))
            if name in ACCESSES:
                self.check_access(name, operands, mark)
            outer, self.enclosing = self.enclosing, mark
            try:
                result = operation(*operands, **named)
            finally:
                self.enclosing = outer
            if hasattr(result, "__dict__") and "load" not in name and "cmp" not in name:
                own = self.mark_of(name, operands, result)
                result.narrow = mark if isinstance(mark, tuple) else own or mark
            return result

        return call


def ends_of(items: Any, few: int) -> Any:
    return [items[0], items[-1]] if isinstance(items, range) and len(items) > few else items


@contextlib.contextmanager
def watching_interpreter(watch: LaunchWatch) -> Iterator[None]:
    interpreter: Any = importlib.import_module("triton.runtime.interpreter")
    builder, tracer = interpreter.interpreter_builder, AddressTracer(watch)
    launch, select, before = (
        interpreter.GridExecutor.__call__,
        builder.set_grid_idx,
        {**vars(builder)},
    )

    def launch_ends(executor: Any, *args: Any, **kwargs: Any) -> Any:
        watch.has_launched, grid = True, executor.grid
        tracer.tensors = tensors_in([args, kwargs])

        def sampled_grid(named: Any) -> tuple[int, ...]:
            sizes = (*(int(size) for size in (grid(named) if callable(grid) else grid)), 1, 1)[:3]
            if sizes[0] >= 1 << 31 or max(sizes[1:]) >= 1 << 16:
                raise InterpreterLimitError("no GPU could launch a grid so large")
            # The last have the largest offsets, and an earlier one may loop for too long.
            ids = [ends_of(range(size), 3)[::-1] for size in sizes]
            builder.set_grid_dim = lambda *_: type(builder).set_grid_dim(builder, *sizes)
            builder.set_grid_idx = lambda x, y, z: select(ids[0][x], ids[1][y], ids[2][z])
            return tuple(map(len, ids))

        executor.grid = sampled_grid
        try:
            return launch(executor, *args, **kwargs)
        except Exception:
            wrap, watch.wrap = watch.wrap, None
            if wrap:
                watch.check_counts([*args, *kwargs.values()])
            watch.wrap = wrap
            raise

    for name in dir(builder):
        if name.startswith("create_"):
            setattr(builder, name, tracer.traced(name, getattr(builder, name)))
    builder.sample_loop = lambda items: ends_of(items, 16)
    interpreter.GridExecutor.__call__ = launch_ends
    try:
        yield
    finally:
        interpreter.GridExecutor.__call__ = launch
        vars(builder).clear()
        vars(builder).update(before)
