"""A careful descriptor encoder, written apart from the oracle, and some with planted faults."""

MODES = {(0, 4, 3): 0, (1, 4, 3): 6, (2, 4, 3): 4, (3, 4, 3): 2, (2, 5, 2): 1}


def offsets(shape, stride):
    if isinstance(shape, int):
        return [i * stride for i in range(shape)]
    found = [0]
    for part in zip(shape, stride, strict=True):
        found = [slow + fast for slow in offsets(*part) for fast in found]
    return found


def field(byte_count):
    if byte_count % 16 or not 0 <= byte_count < 1 << 18:
        raise ValueError(f"no field holds {byte_count}")
    return byte_count // 16


def step_between_runs(places, length, pitch):
    step = places[length] if len(places) > length else 0
    if places != [i % length * pitch + i // length * step for i in range(len(places))]:
        raise ValueError("not a canonical layout")
    return step


def gmma(shape, stride, swizzle, major, element_bits, base):
    mode, size = MODES[tuple(swizzle)], element_bits // 8
    if mode == 1:
        raise ValueError("Hopper has no such swizzle")
    if major == "MN" and element_bits != 16:
        raise ValueError("Hopper transposes only 16-bit types")
    return pack(mode, *strides(shape, stride, swizzle, major, size), base)


def umma(shape, stride, swizzle, major, element_bits, base):
    if (tuple(swizzle) == (2, 5, 2)) != (major == "MN" and element_bits == 32):
        raise ValueError("MN-major 32-bit tiles, and no others, have the swizzle of 32B atomicity")
    return trusts_its_caller(shape, stride, swizzle, major, element_bits, base)


def trusts_its_caller(shape, stride, swizzle, major, element_bits, base):
    """Right for every legal combination of major, swizzle and type, and checks for no other."""
    mode, size = MODES[tuple(swizzle)], element_bits // 8
    return pack(mode, *strides(shape, stride, swizzle, major, size), base) | 1 << 46


def strides(shape, stride, swizzle, major, size):
    mn, k = ([size * n for n in offsets(*mode)] for mode in zip(shape, stride, strict=True))
    width, is_swizzled = 1 << swizzle[0] + swizzle[1], swizzle[0] > 0
    along, across = (k, mn) if major == "K" else (mn, k)
    leading = step_between_runs(along, width // size, size)
    trailing = step_between_runs(across, 1 << swizzle[2], width)
    if major == "K" and is_swizzled and leading:
        raise ValueError("K is wider than the swizzle")
    return (trailing, leading) if major == "MN" and not is_swizzled else (leading, trailing)


def pack(mode, leading, trailing, base):
    return mode << 61 | field(trailing) << 32 | field(leading) << 16 | field(base)


def forgets_the_exchange(shape, stride, swizzle, major, element_bits, base):
    right = umma(shape, stride, swizzle, major, element_bits, base)
    if major == "K" or swizzle[0] > 0:
        return right
    difference = (right >> 16 ^ right >> 32) & 0x3FFF
    return right ^ difference << 16 ^ difference << 32


def drops_low_base_bits(shape, stride, swizzle, major, element_bits, base):
    return umma(shape, stride, swizzle, major, element_bits, base & ~15)


def refuses_bytes(shape, stride, swizzle, major, element_bits, base):
    if element_bits == 8:
        raise ValueError("not a canonical layout")
    return umma(shape, stride, swizzle, major, element_bits, base)


def unimplemented(*arguments):
    raise NotImplementedError
