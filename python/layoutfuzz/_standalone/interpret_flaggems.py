"""Lets FlagGems be imported without a GPU, and run under Triton's interpreter."""

import contextlib
import importlib
import os
from types import SimpleNamespace
from typing import Any

import torch


# Exported scripts carry the rest of this file.
class _NoGuard(contextlib.nullcontext[None]):
    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()


def _imitate_gpu() -> None:
    """FlagGems chooses its kernels by the GPU. An Ampere gets the generic ones."""
    triton = importlib.import_module("triton")
    properties = SimpleNamespace(
        name="interpreter",
        major=8,
        minor=0,
        multi_processor_count=8,
        max_threads_per_multi_processor=2048,
        warp_size=32,
        L2_cache_size=4 << 20,
        total_memory=8 << 30,
    )
    # Its state is a Philox seed and offset.
    generator = SimpleNamespace(
        get_state=lambda: torch.tensor([1, 0]).view(torch.uint8), set_state=lambda _: None
    )
    vars(torch.cuda).update(
        default_generators=(generator,),
        device=_NoGuard,
        _DeviceGuard=_NoGuard,
        current_device=lambda: 0,
        get_device_properties=lambda *_, **__: properties,
        get_device_capability=lambda *_, **__: (properties.major, properties.minor),
    )
    target = SimpleNamespace(backend="interpreter", arch=80, warp_size=32)
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_target=lambda: target,
            get_benchmarker=lambda: None,
        )
    )
    os.environ["GEMS_VENDOR"] = "nvidia"


def _disguise_interpreted_functions() -> None:
    """FlagGems unwraps decorators until it meets a JITFunction, and reads its parameters."""
    interpreter: Any = importlib.import_module("triton.runtime.interpreter")
    interpreted = interpreter.InterpretedFunction
    jit_function = importlib.import_module("triton.runtime").JITFunction

    class Disguised(jit_function):  # type: ignore[misc, valid-type]
        def __init__(self, function: Any, **options: Any) -> None:
            super().__init__(function, **options)
            self.interpreted = interpreted(function, **options)
            self.run = self.interpreted.run

        @property
        def cache_key(self) -> str:
            return f"{self.fn.__module__}_{self.fn.__name__}".replace(".", "_")[-40:]

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return self.interpreted(*args, **kwargs)

    interpreter.InterpretedFunction = Disguised


def interpret_flaggems() -> None:
    """Call it before FlagGems is imported."""
    _imitate_gpu()
    _disguise_interpreted_functions()
