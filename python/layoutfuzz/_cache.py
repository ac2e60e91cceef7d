"""Where compiled bridges and encoders are kept between runs."""

import os
from pathlib import Path


def cache_root() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "layoutfuzz")
    return Path(os.path.expanduser(os.environ.get("LAYOUTFUZZ_CACHE_DIR") or usual)).absolute()
