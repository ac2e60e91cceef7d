"""FlagGems caches compiled kernels, and Triton's interpreter compiles none."""

import importlib


# Exported scripts carry the rest of this file.
def bypass_flaggems_cache() -> None:
    entry_class = importlib.import_module("flag_gems.utils.libentry").LibEntry
    entry_class.run = lambda self, *args, **kwargs: (self.fn.run(*args, **kwargs), {})
