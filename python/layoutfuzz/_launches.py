# SHIM for tests/kernels/unruly.py, which should set Launches.begin_call itself.
from layoutfuzz._worker.launches import Launches


class _State:
    def __setattr__(self, name: str, value: object) -> None:
        setattr(Launches, name, staticmethod(value))  # type: ignore[arg-type]


state = _State()
