"""The native reference for a dtype that PyTorch's CPU kernel lacks.

The worker's own is in oracles/check/reference.cpp, because a build without Python needs it too.
tests/test_fragments.py checks that the two agree.
"""

import contextlib
import re
from collections.abc import Callable
from typing import Any

import torch

from layoutfuzz._standalone.flat import flat
from layoutfuzz._standalone.packed import packed


# Exported scripts carry the rest of this file.
def wherever_implemented(native: Any, device: str, narrow: Any = None) -> Callable[..., Any]:
    """Where the CPU lacks the `narrow` dtype, computes in float32, or else on the device."""

    def widen(value: Any) -> Any:
        if isinstance(value, list):
            return [widen(item) for item in value]
        if isinstance(value, torch.dtype) and value.is_floating_point and value.itemsize < 4:
            return torch.float32
        if torch.is_tensor(value):
            return value.to(widen(value.dtype))
        return torch.complex64 if value is torch.complex32 else value

    def run(given: dict[str, Any], moved: dict[str, Any]) -> list[Any]:
        results = flat(native(**moved))
        for name in (p.name for p in native._schema.arguments if p.is_write and p.name in given):
            for old, new in zip(flat(given[name]), flat(moved[name]), strict=True):
                written = old if old is None else old.copy_(new)
                results = [written if each is new else each for each in results]
        return results

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return native(*args, **kwargs)
        except Exception as error:
            if not re.search("not implemented for|'CPU' backend|not supported on CPU", str(error)):
                raise
        given = dict(zip((p.name for p in native._schema.arguments), args, strict=False)) | kwargs
        if narrow is not None:
            wide = {name: name != "half_to_float" and widen(each) for name, each in given.items()}
            back = {} if given.get("half_to_float") else {torch.float32: narrow}
            with contextlib.suppress(Exception):
                return [r if r is None else r.to(back.get(r.dtype)) for r in run(given, wide)]
        return run(given, packed(given, device))

    return call
