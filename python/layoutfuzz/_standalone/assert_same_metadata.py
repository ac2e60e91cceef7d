"""The check of a wrong_metadata finding."""

from typing import Any


# Exported scripts carry the rest of this file.
def assert_same_metadata(actual: list[Any], expected: list[Any], unspecified: Any = ()) -> None:
    assert len(actual) == len(expected), f"gave {len(actual)} results, expected {len(expected)}"
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        got, wanted = (None if t is None else (tuple(t.shape), t.dtype) for t in pair)
        is_free = wanted is None or index in unspecified
        assert is_free or got == wanted, f"result {index} is {got}, expected {wanted}"
