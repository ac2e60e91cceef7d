"""Decides which calls to keep, and saves them. It never changes what a call does."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from layoutfuzz._record import effects, forms
from layoutfuzz._record.arguments import Arguments, flatten
from layoutfuzz._record.entry_points import EntryPoint, Kind
from layoutfuzz._record.folder import Folder
from layoutfuzz._record.interpreter import is_interpreted
from layoutfuzz._record.launches import LaunchCounter
from layoutfuzz._record.log import Log
from layoutfuzz._record.recordable import UnrecordableError
from layoutfuzz._record.snapshot import Snapshot
from layoutfuzz._standalone.tensors_in import tensors_in
from layoutfuzz._tensors import dtype_name

_MOST_FORMS = 8  # For one entry point in one process; merging keeps fewer.
_MOST_IDLE_CALLS = 4
_TIME_SHARE = 0.25  # Of the program's time. Beyond it, only new entry points are looked at.
_FREE_SECONDS = 2.0
# float32 is preferred: it runs on every device, and under Triton's interpreter.
_DTYPE_COSTS = {"float32": 1, "float16": 2}
_VACUOUS_COST = 1 << 40  # Any other call is preferred.
_NO_KERNEL = "it is a method that launches no Triton kernel of its own"
_FOR_TESTS = "its name marks it as a reference or a test's helper"


@dataclass
class _Frame:
    """An entry point that is running."""

    entry: EntryPoint
    covers: bool  # Its recording stands for whatever it calls.
    has_own_backward: bool = False
    has_public_callee: bool = False


@dataclass
class _Capture:
    flat: Arguments
    form: forms.Form
    cost: int
    context: dict[str, Any]
    snapshot: Snapshot
    floats_like_indices: list[str]
    earlier_launches: int
    started: float = field(default_factory=time.perf_counter)


class _Thread(threading.local):
    is_busy = False  # In the recorder itself.
    outer: _Frame | None = None


def _context_of(device: torch.device) -> dict[str, Any]:
    context: dict[str, Any] = {}
    if torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type):
        context["autocast"] = dtype_name(torch.get_autocast_dtype(device.type))
    return context


def _has_default_device() -> bool:
    modes = torch.overrides._get_current_function_mode_stack()
    return any(getattr(getattr(mode, "device", None), "type", "cpu") != "cpu" for mode in modes)


class Recorder:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._logs: dict[EntryPoint, Log] = {}
        self._thread = _Thread()
        self._lock = threading.RLock()
        self._started = time.perf_counter()
        self._spent = 0.0
        self._launches = LaunchCounter()
        os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.RLock()))

    def observe(
        self, entry: EntryPoint, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> Any:
        __tracebackhide__ = True
        thread = self._thread
        outer = thread.outer
        if thread.is_busy:
            return function(*args, **kwargs)
        is_inner = outer is not None and outer.covers and not entry.is_aten
        if outer is not None:
            outer.has_own_backward |= effects.defines_backward(entry)
        if is_inner and outer is not None and entry.kind is not Kind.OPERATOR:
            self._note_inner(entry, outer.entry, args, kwargs)
            return function(*args, **kwargs)
        frame, capture = _Frame(entry, False, effects.defines_backward(entry)), None
        with self._working(entry):
            capture = self._begin(frame, args, kwargs)
        if not is_inner and not entry.is_aten:
            thread.outer = frame
        try:
            returned = function(*args, **kwargs)
        except Exception as error:
            if capture is not None:
                with self._working(entry):
                    self._log(entry).note_error(self._describe(error, capture))
            raise
        finally:
            thread.outer = outer
        if outer is not None:
            outer.has_public_callee |= frame.covers or frame.has_public_callee
            outer.has_own_backward |= frame.has_own_backward
        if capture is not None:
            with self._working(entry):
                self._end(frame, capture, returned, outer.entry if outer and is_inner else None)
        return returned

    @contextlib.contextmanager
    def _working(self, entry: EntryPoint) -> Iterator[None]:
        """Whatever goes wrong in here is a reason to leave a call out, and never the caller's."""
        started = time.perf_counter()
        self._thread.is_busy = True
        try:
            with self._lock:
                yield
        except UnrecordableError as error:
            self._log(entry).leave_out(str(error))
        except Exception as error:
            self._log(entry).leave_out(f"recording failed: {type(error).__name__}: {error}"[:200])
        finally:
            self._thread.is_busy = False
            self._spent += time.perf_counter() - started

    def _describe(self, error: Exception, capture: _Capture) -> str:
        text = f"{type(error).__name__}: {error}".partition("\n")[0][:160]
        has_launched = self._launches.count > capture.earlier_launches
        if has_launched and capture.flat.device.type == "cpu" and not is_interpreted():
            return f"{text} (on CPU tensors, Triton needs TRITON_INTERPRET=1)"
        return text

    def _log(self, entry: EntryPoint) -> Log:
        return self._logs.get(entry) or self._logs.setdefault(entry, Log(entry, self._folder))

    def _note_inner(self, entry: EntryPoint, outer: EntryPoint, args: Any, kwargs: Any) -> None:
        if entry in self._logs or not entry.is_public:
            return
        with self._working(entry):
            if tensors_in([args, kwargs], 2):
                self._log(entry).save(inside=outer.op)

    def _begin(self, frame: _Frame, args: Any, kwargs: dict[str, Any]) -> _Capture | None:
        entry = frame.entry
        if entry.kind is not Kind.MODULE and not tensors_in([args, kwargs], 3):
            return None
        log = self._log(entry)
        if entry.is_for_tests and not entry.is_public:
            raise UnrecordableError(_FOR_TESTS)
        if entry.kind is not Kind.OPERATOR and torch._C._current_graph_task_id() >= 0:
            raise UnrecordableError("it runs inside a backward pass")
        if entry.is_aten and effects.computes_nothing(entry):
            raise UnrecordableError("it only makes a view, or allocates")
        if log.idle_calls >= _MOST_IDLE_CALLS and not log.calls:
            return None
        frame.covers = entry.is_public and bool(log.calls)
        elapsed = time.perf_counter() - self._started
        if (log.calls or log.reason) and self._spent > _FREE_SECONDS + _TIME_SHARE * elapsed:
            return None
        has_default_device = _has_default_device()
        with _as_plain_tensors():
            flat = self._flatten(entry, args, kwargs)
            if max((tensor.numel() for _, tensor in flat.tensors), default=0) < 2:
                raise UnrecordableError("it takes no tensor of two elements or more")
            if flat.device.type == "cuda" and torch.cuda.is_current_stream_capturing():
                raise UnrecordableError("it runs while a CUDA graph is captured")
            frame.covers = frame.covers or (entry.is_public and not entry.needs_launch)
            context = _context_of(flat.device)
            form = forms.form_of(flat, context)
            cost = sum(t.numel() for _, t in flat.tensors) * _DTYPE_COSTS.get(form.dtype, 3)
            known = log.calls.get(form.key)
            if log.note_sizes(form, flat):
                log.save()
            is_new = len(log.calls) < _MOST_FORMS and not form.features <= log.features
            if not (2 * cost <= known["cost"] if known else is_new):
                return None
            room = self._folder.bytes_left()
            snapshot = Snapshot(flat, room)
            if snapshot.size > room:
                raise UnrecordableError("the recording's --budget is spent")
            floats_like_indices = forms.floats_like_indices(flat)
        if has_default_device and not entry.is_aten:
            context["default_device"] = True
        return _Capture(
            flat, form, cost, context, snapshot, floats_like_indices, self._launches.count
        )

    def _flatten(self, entry: EntryPoint, args: Any, kwargs: dict[str, Any]) -> Arguments:
        try:
            return flatten(entry, args, kwargs)
        except UnrecordableError as error:
            self._log(entry).lose(str(error))
            raise

    def _end(
        self, frame: _Frame, capture: _Capture, returned: Any, outer: EntryPoint | None
    ) -> None:
        entry, flat, form = frame.entry, capture.flat, capture.form
        log = self._log(entry)
        if not entry.is_public and frame.has_public_callee:
            raise UnrecordableError("it is private, and what it calls is recorded")
        has_launched = self._launches.count > capture.earlier_launches
        if entry.needs_launch and (frame.has_public_callee or not has_launched):
            log.idle_calls += 1
            raise UnrecordableError(_FOR_TESTS if entry.is_for_tests else _NO_KERNEL)
        with _as_plain_tensors():
            if flat.device.type != "cpu":  # It may have written on any stream.
                getattr(torch.get_device_module(flat.device), "synchronize", lambda: None)()
            seconds = time.perf_counter() - capture.started
            results, written = tensors_in(returned), capture.snapshot.written()
            written += effects.declared_writes(entry, flat)
            if not written and all(effects.is_view_of_input(each, flat) for each in results):
                log.idle_calls += 1
                raise UnrecordableError("it computes no tensor, and writes to none")
            is_random = capture.snapshot.has_drawn_random_numbers()
            if is_random and entry.is_aten:
                raise UnrecordableError("it draws random numbers")
            is_vacuous = effects.is_vacuous(results or [tensor for _, tensor in written])
            cost = capture.cost + _VACUOUS_COST * is_vacuous
            if cost > log.calls.get(form.key, {}).get("cost", cost):
                return
            members = returned if type(returned) in (tuple, list) else [returned]
            is_plain = all(each is None or isinstance(each, torch.Tensor) for each in members)
            earlier = log.calls.get(form.key, {}).get("dtypes", [])
            log.calls[form.key] = {
                "args": capture.snapshot.save(self._folder),
                "dtypes": list(dict.fromkeys([form.dtype, *earlier])),
                "seconds": round(seconds, 4),
                "cost": cost,
                "structure": form.structure,
                "features": sorted(form.features),
                "device": flat.device.type,
                "inside": outer and outer.op,
                "roles": effects.roles_of(entry, written, results),
                "backward": effects.backward_of(entry, flat, results, frame.has_own_backward),
                "is_random": is_random,
                "results": len(members),
                "only_tensors": not is_plain or bool(written and results),
                "context": capture.context,
                "positional": flat.positional,
                "by_position": sorted(flat.by_position),
                "defaulted": sorted(flat.defaulted),
                "omitted": sorted(flat.omitted),
                "hidden": flat.hidden,
                "tuple": flat.tuples,
                "host": [
                    n for n, t in flat.tensors if t.device != flat.device and not entry.is_aten
                ],
                "may_hold_indices": capture.floats_like_indices,
                "objects": flat.objects,
                "modules": sorted(flat.modules),
            }
        if not is_vacuous:
            log.features |= form.features
        log.save()


@contextlib.contextmanager
def _as_plain_tensors() -> Iterator[None]:
    """The user's modes must not see the recorder's own copies."""
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        yield
