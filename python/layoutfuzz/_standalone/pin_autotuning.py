"""Lets the case choose a Triton configuration: autotuning costs seconds, and tests only one."""

import importlib
from collections.abc import Callable
from typing import Any


# Exported scripts carry the rest of this file.
def pin_autotuning(number: Callable[[], int], on_choice: Callable[..., None] | None = None) -> None:
    """Makes every Triton autotuner run configuration `number()` instead of the fastest."""
    tuner_class = importlib.import_module("triton.runtime").Autotuner
    initialise = tuner_class.__init__

    def initialise_pinned(tuner: Any, *args: Any, **kwargs: Any) -> None:
        initialise(tuner, *args, **kwargs)
        configs, run = tuner.configs, tuner.run

        def run_pinned(*args: Any, **kwargs: Any) -> Any:
            allowed = configs
            if tuner.early_config_prune and len(configs) > 1:
                named = dict(zip(tuner.arg_names, args, strict=False))
                allowed = list(tuner.early_config_prune(configs, named, **kwargs)) or configs
            tuner.configs = [allowed[number() % len(allowed)]]
            if on_choice and len(configs) > 1:
                on_choice(tuner.base_fn.__name__, tuner.configs[0])
            try:
                return run(*args, **kwargs)
            finally:
                tuner.configs = configs

        tuner.run = run_pinned

    tuner_class.__init__ = initialise_pinned
