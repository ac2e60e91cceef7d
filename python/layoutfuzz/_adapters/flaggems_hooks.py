"""What FlagGems needs in a worker on a device, be it the target or only imported by one."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

from layoutfuzz._import_hooks import after_import
from layoutfuzz._worker.launches import Launches

_MOST_CACHED_LAUNCHES = 4096  # It keeps one for each size that it has seen.


def keep_tuning_in_memory() -> None:
    """Parallel workers would lock a shared database."""
    os.environ["FLAGGEMS_DB_URL"] = "sqlite:///:memory:"


def cache_by_configuration(launches: Launches) -> None:
    """A launch from FlagGems's kernel cache skips pinning, and the choice of a generic kernel."""
    entry_class = sys.modules["flag_gems.utils.libentry"].LibEntry
    run, key = entry_class.run, entry_class.key
    if run.__module__ == __name__:
        return

    def run_recording_config(self: Any, *args: Any, **kwargs: Any) -> Any:
        for cache in self.kernel_cache:
            if len(cache) > _MOST_CACHED_LAUNCHES:
                cache.clear()
        kernel, constants = run(self, *args, **kwargs)
        if "num_warps" in constants:
            launches.record_config(self.jit_function.__name__, constants)
        return kernel, constants

    def key_with_tuning(self: Any, *args: Any) -> Any:
        is_new = launches.call_mode == "autotune_trials"  # Only a miss reaches the tuner.
        form = launches.allows_generic, launches.allows_generic and launches.may_compile
        return (*key(self, *args), object() if is_new else launches.tuning, form)

    entry_class.run, entry_class.key = run_recording_config, key_with_tuning


def hook_flaggems(launches: Launches) -> None:
    """An error must not reach the user's import. FlagGemsAdapter tries again, and reports it."""

    def hook() -> None:
        with contextlib.suppress(AttributeError):
            cache_by_configuration(launches)

    after_import("flag_gems.runtime", keep_tuning_in_memory)
    after_import("flag_gems.utils.libentry", hook)
