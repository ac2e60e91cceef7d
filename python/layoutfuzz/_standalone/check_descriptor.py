"""The check of a tile finding. It shares no code with oracles/tile, so it is a second opinion."""

from typing import Any

# Exported scripts carry the rest of this file.
SWIZZLES = {0: (0, 4, 3), 6: (1, 4, 3), 4: (2, 4, 3), 2: (3, 4, 3), 1: (2, 5, 2)}


def offsets(shape: Any, stride: Any) -> list[int]:
    if isinstance(shape, int):
        return [i * stride for i in range(shape)]
    found = [0]
    for part in zip(shape, stride, strict=True):
        found = [slow + fast for slow in offsets(*part) for fast in found]
    return found


def swizzled(address: int, bits: int, base: int, shift: int) -> int:
    return address ^ ((address >> shift) & ((1 << bits) - 1) << base)


def address_read(descriptor: int, is_umma: bool, major: str, size: int, mn: int, k: int) -> int:
    """Where the tensor core looks for element (mn, k), which has `size` bytes."""
    start, lbo, sbo = (16 * (descriptor >> first & 0x3FFF) for first in (0, 16, 32))
    mode = descriptor >> 61 & (7 if is_umma else 6)
    assert mode in SWIZZLES, f"the swizzle mode {mode} is reserved"
    bits, base, shift = SWIZZLES[mode]
    width, rows = 1 << bits + base, 1 << shift
    row, byte = (mn, k * size) if major == "K" else (k, mn * size)
    if major == "MN" and bits == 0:
        lbo, sbo = sbo, lbo
    along = byte if major == "K" and bits > 0 else byte % width + byte // width * lbo
    return swizzled(start + row % rows * width + row // rows * sbo + along, bits, base, shift)


def check_descriptor(encoder: Any, tile: Any, is_umma: bool, canonical: bool, illegal: bool) -> str:
    shape, stride, swizzle, major, element_bits, base = tile
    try:
        descriptor = int(encoder(*tile)) % (1 << 64)
    except Exception as refusal:
        said = f"{type(refusal).__name__}: {refusal}"
        assert not canonical, f"a canonical layout was refused: {said}"
        print("rightly refused:", said)
        return "passes"
    print(f"descriptor {descriptor:#018x}")
    if illegal:
        return "not judged: no instruction reads this combination of major, swizzle and type"
    assert not is_umma or descriptor >> 46 & 7 == 1, "bits 46 to 48 must hold 1"
    size = element_bits // 8
    for mn, row in enumerate(offsets(shape[0], stride[0])):
        for k, column in enumerate(offsets(shape[1], stride[1])):
            lies = swizzled(base + (row + column) * size, *swizzle)
            read = address_read(descriptor, is_umma, major, size, mn, k)
            assert read == lies, f"({mn},{k}) lies at byte {lies}, but is read from {read}"
    return "passes"
