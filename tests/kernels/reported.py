"""Kernels whose campaign has every standing that a report tells apart."""

import ctypes
import time

# It closes or commands every format that text from a kernel is put into.
HOSTILE = (
    "</script><img src=x onerror=\"document.title='run'\">]]> & ``` | [a](b) {0} @team "
    "'''\"\"\"\\ \x1b[2J \x07 \u202e"
)


def sound(x):
    return x.neg()


def ignores_strides(x):
    is_stepped = x.dim() == 1 and x.stride(0) == 2
    return (x.as_strided(x.shape, [1]) if is_stepped else x).neg()


def overruns(x):
    if x.numel() and x.is_contiguous():
        ctypes.memset(x.data_ptr() + x.nbytes, 1, x.itemsize)
    return x.neg()


def shouts(x):
    return getattr(object, HOSTILE)


def declines(x):
    raise NotImplementedError(HOSTILE)


def declines_rarely(x):
    if tuple(x.stride()) == (1, 7):
        raise NotImplementedError("a routine refusal")
    return x.neg()


def kernel(x, name):
    return globals()[name](x)


def reference(x, name):
    return x.neg()


def dawdles(x):
    time.sleep(0.1)
    return x.neg()
