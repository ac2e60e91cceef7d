"""Numbers a call's results as its spec does."""

from typing import Any

from layoutfuzz._standalone.flat import flat


# Exported scripts carry the rest of this file.
def with_written(returned: Any, written: list[Any]) -> list[Any]:
    """What is returned first, then the arguments that are written."""
    returned = [] if returned is None else flat(returned)
    return [r for r in returned if not any(r is w for w in written)] + written
