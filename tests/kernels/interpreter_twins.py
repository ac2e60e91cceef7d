"""Runs random operations in Triton's plain interpreter and in the fast one, and compares them.

    TRITON_INTERPRET=1 python interpreter_twins.py CALLS [SEED]

Most calls have operands of unrelated types, so many are ill-typed and their errors are compared.
"""

import collections
import contextlib
import itertools
import json
import operator
import random
import sys
import warnings

import numpy as np
import torch
import triton
import triton.language as tl
from triton.runtime import interpreter

from layoutfuzz._adapters.fast_interpreter import dispatch
from layoutfuzz._adapters.fast_interpreter.install import fast_interpreter
from layoutfuzz._adapters.interpreter_budget import interpreter_budget
from layoutfuzz._standalone.launch_watch import LaunchWatch
from layoutfuzz._standalone.repair_interpreter import repair_interpreter
from layoutfuzz._standalone.watching_interpreter import watching_interpreter
from layoutfuzz._watch.watch import Watch

repair_interpreter()

NAMES = ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64"]
NAMES += ["float16", "float32", "float64"]
DTYPES = [getattr(tl, name.replace("bool", "int1")) for name in NAMES] + [tl.bfloat16]
SHAPES = [(), (1,), (4,), (4,), (4,), (4, 1), (1, 4), (4, 4), (2, 4)]
CONSTANTS = [0, 1, True, False, -3, 300, 1 << 31, 1 << 40, 1 << 70, 0.0, -0.0, 1.0, 0.1, 1e300]
CONSTANTS += [float("nan"), -float("nan"), float("-inf"), tl.constexpr(2), tl.constexpr(2.0), None]
EDGES = [0.0, -0.0, 1.0, -1.0, float("nan"), float("inf"), 2.0**31 - 1, 70000.0]
MEMORY = {name: np.zeros(512, name) for name in NAMES}


@triton.jit
def larger(a, b):
    return tl.where(a > b, a, b)


def builtin(name, **options):
    """By name, since the interpreter replaces tl's functions at a launch."""
    return lambda *operands: getattr(tl, name)(*operands, **options)


def atomic(name):
    """The lanes that are masked off return uninitialised memory."""
    return lambda pointer, x, mask: tl.where(mask, builtin(name)(pointer, x, mask), 0)


def through_block_pointer(pointer, start):
    block = tl.make_block_ptr(pointer, (6, 5), (5, 1), (start, 2), (4, 4), (1, 0))
    values = tl.load(block, boundary_check=(0, 1), padding_option="zero")
    tl.store(tl.advance(block, (1, -1)), values, boundary_check=(0, 1))
    return values


ARITHMETIC = "add sub mul truediv floordiv mod and_ or_ xor lshift rshift lt le gt ge eq ne"
# The letters name the operands: a value, pointer, mask, dtype, axis or shape.
OPERATIONS = {
    **{name: ("vv", getattr(operator, name)) for name in ARITHMETIC.split()},
    **{name: ("v", getattr(operator, name)) for name in ("neg", "invert")},
    **{name: ("v", builtin(name)) for name in ("exp", "sqrt", "abs", "erf", "sigmoid")},
    **{name: ("vv", builtin(name)) for name in ("maximum", "minimum", "cdiv", "join")},
    **{name: ("va", builtin(name)) for name in ("sum", "max", "argmin", "cumsum", "expand_dims")},
    **{name: ("vs", builtin(name)) for name in ("reshape", "broadcast_to")},
    **{name: ("pvm", atomic(name)) for name in ("atomic_add", "atomic_max")},
    "store": ("pvm", builtin("store")),
    "dot": ("V", lambda x: tl.dot(*[x + tl.zeros((32, 32), x.dtype)] * 2)),
    "maximum of NaN": ("vv", builtin("maximum", propagate_nan=tl.PropagateNan.ALL)),
    "twice the same": ("v", lambda x: x * x),
    "where": ("mvv", builtin("where")),
    "where, by a number": ("vvv", builtin("where")),
    "clamp": ("vvv", builtin("clamp")),
    "fma": ("vvv", builtin("fma")),
    "cast": ("vd", lambda x, dtype: x.to(dtype)),
    "bitcast": ("vd", lambda x, dtype: x.to(dtype, bitcast=True)),
    "full": ("svd", builtin("full")),
    "arange": ("a", lambda start: tl.arange(start, 4)),
    "trans": ("v", lambda x: tl.trans(x, 1, 0)),
    "column": ("v", lambda x: x[:, None]),
    "row": ("v", lambda x: x[None, :]),
    "split": ("v", lambda x: tl.split(tl.join(x, x))),
    "reduce": ("va", lambda x, axis: tl.reduce(x, axis, larger)),
    "scan": ("va", lambda x, axis: tl.associative_scan(x, axis, larger)),
    "pointer + value": ("pv", operator.add),
    "value + pointer": ("vp", operator.add),
    "pointer - value": ("pv", operator.sub),
    "load": ("p", builtin("load")),
    "masked load": ("pmv", lambda pointer, mask, other: tl.load(pointer, other=other, mask=mask)),
    "scalar load": ("PMV", builtin("load")),
    "block pointer": ("Pa", through_block_pointer),
}


def draw_operand(letter, shape, rng):
    """A function that makes it from a source of values. Capitals are scalars."""
    shape = () if letter.isupper() else shape if rng.random() < 0.7 else rng.choice(SHAPES)
    letter, index = letter.lower(), rng.randrange(len(NAMES))
    name, dtype = ("bool", tl.int1) if letter == "m" else (NAMES[index], DTYPES[index])
    constants = {"d": DTYPES, "a": [0, 0, 1, -1, None], "s": [(4,), [4, 4], (16,), (1, 4), (3,)]}
    if letter in constants or (letter == "v" and rng.random() < 0.25):
        constant = rng.choice(constants.get(letter, CONSTANTS))
        return lambda _: constant

    def make(values):
        if letter == "p":
            scalar = tl.pointer_type(dtype)
            offsets = values.integers(0, 64, shape or 1) * MEMORY[name].itemsize
            data = (offsets + MEMORY[name].ctypes.data).astype(np.uint64)
        else:
            scalar = dtype
            data = np.where(
                values.random(shape or 1) < 0.5,
                values.choice(EDGES, shape or 1),
                values.normal(0, 9, shape or 1),
            )
            data = data > 0 if name == "bool" else data.astype(name)
        whole = tl.block_type(scalar, list(shape)) if shape else scalar
        return tl.tensor(interpreter.TensorHandle(data, scalar), whole)

    return make


def draw_call(name, rng):
    shape = rng.choice(SHAPES)
    return name, [draw_operand(letter, shape, rng) for letter in OPERATIONS[name][0]]


def described(value):
    if isinstance(value, tuple):
        return [described(each) for each in value]
    if not isinstance(value, tl.tensor):
        return repr(value)
    fields = {name: str(field) for name, field in vars(value).items() if name != "handle"}
    data = getattr(value.handle, "data", None)
    held = None if data is None else (value.handle.dtype, data.dtype, data.shape, data.tobytes())
    return fields, held


def outcome_of(call, seed):
    name, makers = call
    values = np.random.default_rng(seed)
    operands = [make(values) for make in makers]
    memories = [] if "p" not in OPERATIONS[name][0].lower() else MEMORY.values()
    for memory in memories:
        memory[:] = np.arange(memory.size) % 5
    try:
        result = "returned", described(OPERATIONS[name][1](*operands))
    except Exception as error:
        result = "raised", repr(error)
    # The interpreter's right shift changes its operands.
    return *result, [described(each) for each in operands], [hash(m.tobytes()) for m in memories]


@triton.jit
def call_in_kernel(FUNCTION: tl.constexpr):
    FUNCTION()


@contextlib.contextmanager
def logging_builder(log, prefixes):
    builder = interpreter.interpreter_builder
    names = [name for name in dir(builder) if name.startswith(prefixes)]

    def logged(name, method):
        return lambda *args, **kwargs: (log.append(name), method(*args, **kwargs))[1]

    vars(builder).update({name: logged(name, getattr(builder, name)) for name in names})
    yield
    for name in names:
        delattr(builder, name)


def outcomes_of(calls):
    """Each with the builder's calls that a watch would see: the accesses, and then all."""
    outcomes, log = [], []

    def make_calls():
        for (index, call), again in itertools.product(enumerate(calls), range(2)):
            outcomes.append((call[0], *outcome_of(call, [index, again]), list(log)))
            log.clear()

    for watched in ("create_masked", "create_atomic"), "create_":
        with logging_builder(log, watched):
            call_in_kernel[(1,)](make_calls)
    return outcomes


@triton.jit
def strided_sums(source, target, stride, rounds, scale=0.5, LANES: tl.constexpr = 4):
    row, lanes = tl.program_id(0), tl.arange(0, LANES)
    total = tl.zeros([LANES], tl.float32)
    for _ in range(rounds):
        total += tl.load(source + row * stride + lanes, mask=lanes < 3 and lanes > 0, other=1.0)
    tl.store(target + row, tl.sum(total) * scale)


def launches(source, target):
    """What the budget and both watches make of whole launches, and wrong calls' errors."""

    def launch(*args, **kwargs):
        target.zero_()
        try:
            strided_sums[(3,)](source, target, *args, **kwargs)
        except Exception as error:
            return repr(error), target.tolist()
        return target.tolist()

    seen = [launch(4, 2), launch(1, LANES=8, rounds=1, scale=3), launch(4), launch(4, 2, stride=1)]
    with interpreter_budget():
        seen.append(launch(4, 400))
    with watching_interpreter(watch := LaunchWatch(wide_counts=False)):
        seen += [launch((1 << 30) + 1, 2), watch.is_suspect, watch.wrap]
    for each in Watch(on_cpu=True).observe(lambda: launch(1 << 28, 2), may_fault=True):
        seen.append([(access.place, access.addresses) for access in each.accesses])
    return [("launch", "returned", each) for each in seen]


def main(count, seed=0):
    warnings.simplefilter("ignore")
    rng = random.Random(seed)
    calls = [draw_call(name, rng) for name in itertools.islice(itertools.cycle(OPERATIONS), count)]
    tensors = torch.arange(64.0), torch.zeros(3)
    plain = outcomes_of(calls) + launches(*tensors)
    dispatch._CALLS_BEFORE_TRACING = 1
    with fast_interpreter() as dispatcher:
        fast = outcomes_of(calls) + launches(*tensors)
    differing = [(a, b) for a, b in zip(plain, fast, strict=True) if a != b]
    for pair in differing[:3]:
        print(*(str(each)[:1500] for each in pair), sep="\n", file=sys.stderr)
    summary = collections.Counter(each[1] for each in plain)
    never_returned = OPERATIONS.keys() - {each[0] for each in plain if each[1] == "returned"}
    extra = {"differing": len(differing), "traces": dispatcher.traces}
    print(json.dumps({**summary, **extra, "never_returned": sorted(never_returned)}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
