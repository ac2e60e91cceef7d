"""Lets the case choose a Triton configuration: autotuning costs seconds, and tests only one."""

import importlib
from collections.abc import Callable
from typing import Any

# Exported scripts carry the rest of this file.
TRIAL_RUNS: list[set[Any]] = []  # While tuners make a trial run, the keys that have had theirs.


def run_trial(tuner: Any, config: Any, args: Any, kwargs: dict[str, Any]) -> None:
    """As Autotuner.run does for a new key, with every hook that should undo the launch."""
    named = dict(zip(tuner.arg_names, args, strict=False)) | kwargs | config.all_kwargs()
    key = (id(tuner), *(str(named.get(name)) for name in tuner.keys))
    if key in TRIAL_RUNS[-1]:
        return
    TRIAL_RUNS[-1].add(key)
    if config.pre_hook:
        config.pre_hook(named)
    tuner.pre_hook(named)
    tuner.fn.run(*args, **kwargs | config.all_kwargs())
    tuner.post_hook(named, exception=None)
    tuner.pre_hook(named, reset_only=True)


def pin_autotuning(number: Callable[[], int], on_choice: Callable[..., None] | None = None) -> None:
    """Makes every Triton autotuner run configuration `number()` instead of the fastest."""
    tuner_class = importlib.import_module("triton.runtime").Autotuner
    initialise = tuner_class.__init__

    def initialise_pinned(tuner: Any, *args: Any, **kwargs: Any) -> None:
        initialise(tuner, *args, **kwargs)
        run = tuner.run

        def run_pinned(*args: Any, **kwargs: Any) -> Any:
            allowed = configs = tuner.configs
            if tuner.early_config_prune and len(configs) > 1:
                named = dict(zip(tuner.arg_names, args, strict=False))
                allowed = list(tuner.early_config_prune(configs, named, **kwargs)) or configs
            tuner.configs = [allowed[number() % len(allowed)]]
            if on_choice and len(configs) > 1:
                on_choice(tuner.base_fn.__name__, tuner.configs[0])
            try:
                if TRIAL_RUNS and len(configs) > 1:
                    run_trial(tuner, tuner.configs[0], args, kwargs)
                return run(*args, **kwargs)
            finally:
                tuner.configs = configs

        tuner.run = run_pinned

    tuner_class.__init__ = initialise_pinned
