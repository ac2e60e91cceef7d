"""Switches Triton's autotuning off, in a few lines. Unlike pin_autotuning, it prunes nothing."""

import importlib
from typing import Any


# Exported scripts carry the rest of this file.
def keep_one_config(number: int) -> None:
    def one(tuner: Any) -> list[Any]:
        configs = vars(tuner)["configs"]
        return [configs[number % len(configs)]]

    def store(tuner: Any, configs: list[Any]) -> None:
        vars(tuner)["configs"] = configs

    importlib.import_module("triton.runtime").Autotuner.configs = property(one, store)
