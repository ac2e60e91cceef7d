"""Which adapter loads which target, and which libraries need hooks whatever the target is."""

from layoutfuzz._adapters.collection import CollectionAdapter
from layoutfuzz._adapters.cutlass import CutlassAdapter
from layoutfuzz._adapters.flaggems import FlagGemsAdapter
from layoutfuzz._adapters.flaggems_hooks import hook_flaggems
from layoutfuzz._adapters.namespace import NamespaceAdapter
from layoutfuzz._adapters.protocol import Adapter
from layoutfuzz._adapters.python_callable import CallableAdapter
from layoutfuzz._worker.launches import Launches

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


def hook_libraries(launches: Launches) -> None:
    """For a worker on a device, whose target may import any of them."""
    hook_flaggems(launches)
