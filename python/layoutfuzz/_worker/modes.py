"""Makes a call in the mode that its case asks for. targets/python/mode_target.cpp calls it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._adapters.interpreter_budget import interpreter_budget
from layoutfuzz._standalone.after_trial_run import after_trial_run
from layoutfuzz._standalone.beside_fake_kernels import beside_fake_kernels
from layoutfuzz._standalone.from_graph import UnjoinedStreamError, from_graph
from layoutfuzz._standalone.past_int32 import EnlargedCall
from layoutfuzz._standalone.with_early_read import with_early_read
from layoutfuzz._standalone.with_late_inputs import with_late_inputs
from layoutfuzz._worker.caller import synchronize
from layoutfuzz._worker.error_text import describe
from layoutfuzz._worker.gpu_share import gpu_share
from layoutfuzz._worker.launches import Launches
from layoutfuzz._worker.progress import Progress
from layoutfuzz._worker.reply import Ending, Reply

# Takes the tensors and a scale: 0, 1 for the rehearsal, or 2. Gives results or None, and a message.
Launch = Callable[[list[Any], int], tuple[list[Any] | None, bytes]]
Plan = list[tuple[list[int], list[int], list[int]]]
# A reply, or None for the ending of the last launch; and at most one fault.
Answer = tuple[Reply | None, list[Any]]


class _NotReturnedError(Exception):
    """The core has kept how the call ended."""


def _bytes_of(plan: Plan, tensors: list[Any]) -> int:
    return sum(
        tensor.itemsize
        * sum(size * stride for size, stride in zip(sizes[:1], strides, strict=False))
        for (sizes, strides, _), tensor in zip(plan, tensors, strict=True)
    )


def _repeats_a_result(call: EnlargedCall, tensors: list[Any]) -> bool:
    """Whether the rehearsal gave something that the small call computed."""
    first = len(call.small) - len(tensors)
    return any(
        index < first or not (call.small[index] == tensors[index - first].cpu()).all()
        for index in call.witnesses
    )


class Modes:
    def __init__(self, launches: Launches, progress: Progress) -> None:
        self._launches, self._progress = launches, progress

    def __call__(
        self,
        mode: str,
        launch: Launch,
        tensors: list[Any],
        device: str,
        limits_interpreter: bool,
        plans: list[Plan],
        wide_counts: bool,
        is_guessed: bool,
    ) -> Answer:
        def kernel(*given: Any, scale: int = 0) -> list[Any]:
            results, message = launch(list(given), scale)
            if results is None:
                raise _NotReturnedError(message.decode(errors="replace"))
            return results

        self._launches.call_mode = mode
        try:
            if plans:
                call = EnlargedCall(kernel, tensors, {"scale": 0}, wide_counts)
                return self._enlarge(call, plans, is_guessed)
            with interpreter_budget() if limits_interpreter else contextlib.nullcontext():
                return self._call(mode, kernel, tensors, device)
        except (_NotReturnedError, MemoryError, torch.OutOfMemoryError) as error:
            if plans and (isinstance(error, MemoryError) or "out of memory" in str(error)):
                return Reply(Ending.CANNOT_RUN, [], "it needs more memory than its share"), []
            is_kernels = isinstance(error, _NotReturnedError)
            return None if is_kernels else Reply(Ending.CANNOT_RUN, [], describe(error)), []
        except UnjoinedStreamError as error:
            return Reply(Ending.RAISED, [], str(error), text=str(error)), []
        except Exception as error:  # The core asks the device itself whether it has faulted.
            return Reply(Ending.CANNOT_RUN, [], describe(error)), []
        finally:
            self._launches.call_mode = "plain"

    def _call(self, mode: str, kernel: Any, tensors: list[Any], device: str) -> Answer:
        faults: list[Any] = []
        refusals: list[Exception] = []
        wrappers: dict[str, Callable[[Any], Any]] = {
            "autotune_trials": after_trial_run,
            "late_inputs": with_late_inputs,
            "early_read": with_early_read,
            "cuda_graph": lambda each: from_graph(each, refusals.append),
            "fake_kernel": lambda each: beside_fake_kernels(each, faults),
        }
        results = (wrappers[mode](kernel) if mode in wrappers else kernel)(*tensors)
        synchronize(device)
        if refusals:
            return Reply(Ending.NOT_EXERCISED, results, "no CUDA graph can capture it"), []
        return Reply(Ending.RETURNED, results), faults[:1]

    def _enlarge(self, call: EnlargedCall, plans: list[Plan], is_guessed: bool) -> Answer:
        scales = [{**dict(enumerate(plan)), "scale": n} for n, plan in enumerate(plans, 1)]
        tensors = [each for each in call.given.values() if torch.is_tensor(each)]
        is_worth_it = call.rehearse(scales[0])
        # Nothing else says that guessed sizes are valid, and a GPU cannot tell why it faults.
        if is_guessed and not call.is_interpreted:
            is_worth_it = is_worth_it and _repeats_a_result(call, tensors)
        if not is_worth_it or len(plans) == 1:
            return Reply(Ending.RETURNED if is_worth_it else Ending.NOT_EXERCISED, []), []
        with contextlib.ExitStack() as stack:
            if call.device.type == "cuda":
                stack.enter_context(gpu_share(_bytes_of(plans[1], tensors), self._progress))
            fault = call.fault_at(scales[1])
        return Reply(Ending.RETURNED, []), [fault] if fault else []
