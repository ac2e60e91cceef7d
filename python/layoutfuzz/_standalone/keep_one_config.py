"""Switches Triton's autotuning off, in a few lines. Unlike pin_autotuning, it prunes nothing."""

import importlib
from typing import Any


# Exported scripts carry the rest of this file.
def keep_one_config(number: int) -> None:
    tuner_class = importlib.import_module("triton.runtime").Autotuner
    initialise = tuner_class.__init__

    def initialise_with_one(tuner: Any, *args: Any, **kwargs: Any) -> None:
        initialise(tuner, *args, **kwargs)
        tuner.configs = [tuner.configs[number % len(tuner.configs)]]

    tuner_class.__init__ = initialise_with_one
