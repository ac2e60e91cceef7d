"""Shows a tuned kernel that lacks `restore_value` or `reset_to_zero`."""

from typing import Any

from layoutfuzz._standalone.pin_autotuning import TRIAL_RUNS


# Exported scripts carry the rest of this file.
def after_trial_run(kernel: Any) -> Any:
    """Each pinned autotuner launches once before the real launch, as it would when it tunes."""

    def call(*args: Any, **kwargs: Any) -> Any:
        TRIAL_RUNS.append(set())
        try:
            return kernel(*args, **kwargs)
        finally:
            TRIAL_RUNS.pop()

    return call
