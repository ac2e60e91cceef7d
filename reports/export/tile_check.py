"""The body of a tile finding's script. It decodes by itself, so it is a second opinion."""

EARLIER_TILES, TILE, IS_UMMA, IS_CANONICAL, IS_ILLEGAL_COMBINATION = [], (), True, True, False
load_encoder = None

# The script starts here.
SWIZZLES = {0: (0, 4, 3), 6: (1, 4, 3), 4: (2, 4, 3), 2: (3, 4, 3), 1: (2, 5, 2)}


def offsets(shape, stride):
    if isinstance(shape, int):
        return [i * stride for i in range(shape)]
    found = [0]
    for part in zip(shape, stride, strict=True):
        found = [slow + fast for slow in offsets(*part) for fast in found]
    return found


def swizzled(address, bits, base, shift):
    return address ^ ((address >> shift) & ((1 << bits) - 1) << base)


def address_read(descriptor, major, element_bytes, mn, k):
    """Where the tensor core looks for element (mn, k)."""
    start, lbo, sbo = (16 * (descriptor >> first & 0x3FFF) for first in (0, 16, 32))
    mode = descriptor >> 61 & (7 if IS_UMMA else 6)
    assert mode in SWIZZLES, f"the swizzle mode {mode} is reserved"
    bits, base, shift = SWIZZLES[mode]
    width, rows = 1 << bits + base, 1 << shift
    row, byte = (mn, k * element_bytes) if major == "K" else (k, mn * element_bytes)
    if major == "MN" and bits == 0:
        lbo, sbo = sbo, lbo
    along = byte if major == "K" and bits > 0 else byte % width + byte // width * lbo
    return swizzled(start + row % rows * width + row // rows * sbo + along, bits, base, shift)


def check(encoder):
    shape, stride, swizzle, major, element_bits, base = TILE
    try:
        descriptor = int(encoder(*TILE)) % (1 << 64)
    except Exception as refusal:
        said = f"{type(refusal).__name__}: {refusal}"
        assert not IS_CANONICAL, f"a canonical layout was refused: {said}"
        print("rightly refused:", said)
        return "passes"
    print(f"descriptor {descriptor:#018x}")
    if IS_ILLEGAL_COMBINATION:
        return "not judged: no instruction reads this combination of major, swizzle and type"
    assert not IS_UMMA or descriptor >> 46 & 7 == 1, "bits 46 to 48 must hold 1"
    size = element_bits // 8
    for mn, row in enumerate(offsets(shape[0], stride[0])):
        for k, column in enumerate(offsets(shape[1], stride[1])):
            lies = swizzled(base + (row + column) * size, *swizzle)
            read = address_read(descriptor, major, size, mn, k)
            assert read == lies, f"({mn},{k}) lies at byte {lies}, but is read from {read}"
    return "passes"


def main():
    encoder = load_encoder()
    for tile in EARLIER_TILES:
        try:
            encoder(*tile)
        except Exception as refusal:
            print("an earlier tile was refused:", refusal)
    print(check(encoder))
