"""Group scales, optionally column-major.

The fault: the transposed buffer is reshaped instead of transposed back.
"""


def reference(x, column_major):
    return x.unflatten(1, (-1, 128)).abs().amax(-1) / 448


def run(x, column_major, repaired):
    scales = reference(x, column_major)
    if not column_major:
        return scales
    buffer = scales.t().contiguous()
    return buffer.t() if repaired else buffer.view(scales.shape)


def faulty(x, column_major):
    return run(x, column_major, False)


def fixed(x, column_major):
    return run(x, column_major, True)
