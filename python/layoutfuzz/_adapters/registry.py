"""Which adapter loads which target."""

from layoutfuzz._adapters.cutlass import CutlassAdapter
from layoutfuzz._adapters.flaggems import FlagGemsAdapter
from layoutfuzz._adapters.libraries import CollectionAdapter, NamespaceAdapter
from layoutfuzz._adapters.protocol import Adapter
from layoutfuzz._adapters.python_callable import CallableAdapter

# By the target's whole name, or by its scheme and the colon.
_ADAPTERS: dict[str, type[Adapter]] = {
    "cutlass": CutlassAdapter,
    "flaggems": FlagGemsAdapter,
    "ops:": NamespaceAdapter,
    "py:": CallableAdapter,
    "recorded:": CollectionAdapter,
    "specs": CollectionAdapter,
}


def adapter_for(target: str) -> type[Adapter] | None:
    """None for a target that needs no Python."""
    scheme, colon, _ = target.partition(":")
    return _ADAPTERS.get(scheme + colon)
