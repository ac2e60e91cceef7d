"""Parts of exported scripts. A script gets the top-level definitions that it names, and no more."""

import contextlib
import ctypes
import faulthandler
import importlib
import importlib.metadata
import importlib.util
import inspect
import math
import mmap
import os
import platform
import sys
import warnings
from math import inf, nan  # noqa: F401

import torch

from layoutfuzz._modules import counterparts, in_kernels_order, thawed, trainable_parameters

DEVICE = "cpu"
TUNING = 0
BLOCKS = {}


def print_environment(*packages):
    print("python", platform.python_version(), "on", platform.platform())
    print("torch", torch.__version__, "on", DEVICE, flush=True)
    if DEVICE.startswith("cuda"):
        print(torch.cuda.get_device_name(DEVICE), "with CUDA", torch.version.cuda, flush=True)
    for name in packages:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            print(name, importlib.metadata.version(name), flush=True)


def import_file(path):
    path = os.path.abspath(os.path.expanduser(path))
    name = os.path.basename(path).removesuffix(".py")
    if getattr(sys.modules.get(name), "__file__", path) != path:
        name += "_under_test"
    if name not in sys.modules:
        sys.path.insert(0, os.path.dirname(path))
        spec = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def defaults_optional(function, defaults):
    """Leaves out the arguments that have their default, if the function cannot take them."""

    def call(*args, **kwargs):
        try:
            inspect.signature(function).bind(*args, **kwargs)
        except TypeError:
            while args and defaults.get(len(args) - 1, ...) == args[-1]:
                args = args[:-1]
            kwargs = {k: v for k, v in kwargs.items() if defaults.get(k, ...) != v}
        except ValueError:
            pass
        return function(*args, **kwargs)

    return call


def with_lazy_bits_resolved(function, op):
    """As the dispatcher does, unless the operator handles the bits itself."""

    def resolve(value):
        if isinstance(value, list):
            return [resolve(item) for item in value]
        for key, method in ("Conjugate", "resolve_conj"), ("Negative", "resolve_neg"):
            passes = torch._C._dispatch_has_kernel_for_dispatch_key(op, key)
            value = getattr(value, method)() if torch.is_tensor(value) and not passes else value
        return value

    def call(*args, **kwargs):
        return function(*map(resolve, args), **{k: resolve(v) for k, v in kwargs.items()})

    return call


def with_backward(function, names):
    """Takes the arguments `names`, a list of those to differentiate, and the results' gradients."""

    class Activation(torch.autograd.Function):  # The same memory, but a kernel may write to it.
        forward = staticmethod(lambda _, leaf: leaf.detach())
        backward = staticmethod(lambda _, grad: grad)

    def is_inexact(value):
        return torch.is_tensor(value) and (value.is_floating_point() or value.is_complex())

    def track(value, leaves):
        if isinstance(value, list):
            return [track(item, leaves) for item in value]
        if not is_inexact(value):
            return value
        leaves.append(value.detach().requires_grad_())
        return Activation.apply(leaves[-1])

    def call(*args, **kwargs):
        (wrt, *grads), leaves = args[len(names) :], []
        named = dict(zip(names, args, strict=False)) | kwargs
        named |= {name: track(named[name], leaves) for name in wrt}
        args = [named.pop(name) for name in names]
        pairs = zip(filter(is_inexact, flat(function(*args, **named))), grads, strict=False)
        pairs = [
            (output, grad) for output, grad in pairs if grad is not None and output.requires_grad
        ]
        outputs, grads = zip(*pairs, strict=True)
        found = torch.autograd.grad(outputs, leaves + call.trainable, grads, materialize_grads=True)
        return [grad.detach() for grad in found]

    call.forward, call.trainable = function, trainable_parameters(function)
    return call


def gradients_like(kernel, reference):
    """The reference, with the gradients of the kernel's parameters in place of its own."""
    theirs = counterparts(kernel.forward, reference.forward)
    reference.trainable = thawed(theirs)

    def call(*args, **kwargs):
        own_args, own_kwargs = packed([list(args), kwargs], DEVICE)
        found, ours = reference(*args, **kwargs), kernel.trainable
        return in_kernels_order(found, ours, theirs, lambda: kernel(*own_args, **own_kwargs))

    return call


def pin_autotuning():
    """Makes every Triton autotuner run configuration number TUNING instead of the fastest."""
    tuner_class = importlib.import_module("triton.runtime").Autotuner
    initialise = tuner_class.__init__

    def initialise_pinned(tuner, *args, **kwargs):
        initialise(tuner, *args, **kwargs)
        configs, run = tuner.configs, tuner.run

        def run_pinned(*args, **kwargs):
            allowed = configs
            if tuner.early_config_prune and len(configs) > 1:
                named = dict(zip(tuner.arg_names, args, strict=False))
                allowed = list(tuner.early_config_prune(configs, named, **kwargs)) or configs
            tuner.configs = [allowed[TUNING % len(allowed)]]
            try:
                return run(*args, **kwargs)
            finally:
                tuner.configs = configs

        tuner.run = run_pinned

    tuner_class.__init__ = initialise_pinned


def put(buffer, sizes, strides, offset, values):
    values = torch.tensor(values, dtype=buffer.dtype).view(sizes)
    once = tuple(slice(None if stride else 1) for stride in strides)
    buffer.as_strided(sizes, strides, offset)[once].copy_(values[once])


def plain_memory(size):
    return torch.zeros(size, dtype=torch.uint8, device=DEVICE)


def amid_poison(buffer, slot, poison, before, after, misalignment=0, memory=plain_memory):
    """The same buffer between margins, which lie outside its storage. Sizes are in bytes."""
    count = (before + 256 + buffer.nbytes + after) // buffer.itemsize
    filling = torch.tensor([poison], dtype=buffer.dtype).repeat(count).view(torch.uint8)
    if slot not in BLOCKS or len(BLOCKS[slot]) < len(filling):
        BLOCKS[slot] = memory(((len(filling) >> 20) + 1) << 21)
    BLOCKS[slot][: len(filling)] = filling
    start = before + (misalignment - BLOCKS[slot].data_ptr() - before) % 256
    storage = BLOCKS[slot].untyped_storage()[start : start + buffer.nbytes]
    return buffer.new_empty(0).set_(storage, 0, buffer.shape).copy_(buffer)


def fenced_host_memory(size):
    """Bytes with inaccessible memory on either side."""
    fence = 1 << 28
    memory = torch.frombuffer(mmap.mmap(-1, size + 2 * fence), dtype=torch.uint8)
    for address in memory.data_ptr(), memory.data_ptr() + fence + size:
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), ctypes.c_size_t(fence), 0)
    return memory.new_empty(0).set_(memory.untyped_storage()[fence : fence + size])


def fenced_cuda_memory(size):
    """Bytes with unmapped addresses on either side."""
    index = torch.zeros(1, device=DEVICE).device.index
    cuda, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64
    base, handle, zero = word(), word(), word(0)
    on_device = (ctypes.c_int * 8)(1, 0, 1, index)  # CUmemAllocationProp
    read_write = (ctypes.c_int * 3)(1, index, 3)  # CUmemAccessDesc
    failed = cuda.cuMemAddressReserve(ctypes.byref(base), word(size + (2 << 30)), zero, zero, zero)
    start = base.value + (1 << 30)
    failed |= cuda.cuMemCreate(ctypes.byref(handle), word(size), on_device, zero)
    failed |= cuda.cuMemMap(word(start), word(size), zero, handle, zero)
    failed |= cuda.cuMemSetAccess(word(start), word(size), read_write, word(1))
    if failed:
        raise OSError("the CUDA driver cannot map memory between unmapped addresses")
    device = torch.device("cuda", index)
    storage = torch._C._construct_storage_from_data_pointer(start, device, size)
    return torch.empty(0, dtype=torch.uint8, device=device).set_(storage)


def at_edge(buffer, slot, poison, memory, edge):
    """The same buffer, flush against memory that faults: "before" or "after" it."""
    block = BLOCKS[slot] = memory(((buffer.nbytes >> 21) + 2) << 21)
    block.view(buffer.dtype).copy_(torch.tensor(poison, dtype=buffer.dtype))
    start = len(block) - buffer.nbytes if edge == "after" else 0
    storage = block.untyped_storage()[start : start + buffer.nbytes]
    return buffer.new_empty(0).set_(storage, 0, buffer.shape).copy_(buffer)


@contextlib.contextmanager
def dirty_allocations(fill, check_bounds=False, memory=plain_memory):
    """What the kernel allocates starts as `fill` in every byte, and so do 512 bytes around it."""
    arena = memory(32 << 20).fill_(fill)
    spans = [(0, 0)]

    def serve(factory, *args, device=None, pin_memory=None, **options):
        like = factory(*args, **options, device="meta")
        start, size = (spans[-1][1] + 1535) // 512 * 512, like.untyped_storage().nbytes()
        if 0 < size < len(arena) - start - 1024:
            spans.append((start, start + size))
            storage = arena.untyped_storage()[start : start + size]
        else:
            storage = torch.UntypedStorage(size, device=DEVICE)
            arena.data.set_(storage).fill_(fill)
        return arena.view(like.dtype).data.set_(storage, 0, like.shape, like.stride())

    key = torch._C._dispatch_key_for_device(arena.device.type)
    with torch.library._scoped_library("aten", "IMPL") as library:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            library.impl("empty.memory_format", lambda *a, **k: serve(torch.empty, *a, **k), key)
            library.impl("empty_strided", lambda *a, **k: serve(torch.empty_strided, *a, **k), key)
        mallopt = ctypes.CDLL(None).mallopt  # PyTorch's own CPU kernels call malloc directly.
        mallopt(-6, 511 - fill)  # M_PERTURB fills with the complement of the low byte.
        try:
            yield
        finally:
            mallopt(-6, 0)
    for start, end in spans[1:] if check_bounds else []:
        around = torch.cat([arena[start - 512 : start], arena[end : end + 512]])
        assert (around == fill).all(), f"wrote outside {end - start} bytes that it allocated"


@contextlib.contextmanager
def deadline(seconds):
    """Prints where the kernel hangs, and exits with 1."""
    compiles = "triton" in sys.modules and DEVICE != "cpu"
    faulthandler.dump_traceback_later(seconds + 30 * compiles, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def packed(value, device):
    """Freshly allocated copies, with canonical strides at offset 0."""
    if isinstance(value, dict):
        return {name: packed(item, device) for name, item in value.items()}
    if isinstance(value, list):
        return [packed(item, device) for item in value]
    if torch.is_tensor(value):
        return torch.empty(value.shape, dtype=value.dtype, device=device).copy_(value)
    return torch.device(device) if isinstance(value, torch.device) else value


def flat(value):
    if isinstance(value, dict):
        return flat([value[key] for key in sorted(value)])
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flat(item)]
    if isinstance(value, float):
        return [torch.tensor(value, dtype=torch.float64)]
    return [torch.tensor(value) if isinstance(value, int | complex) else value]


def with_written(returned, written):
    """What is returned first, then the arguments that are written."""
    returned = [] if returned is None else flat(returned)
    return [r for r in returned if not any(r is w for w in written)] + written


def wherever_implemented(native, narrow=None):
    """Where the CPU lacks the dtype, computes in float32, or else on the device."""

    def widen(value):
        if isinstance(value, list):
            return [widen(item) for item in value]
        if torch.is_tensor(value) and value.dtype == narrow:
            return value.float()
        return torch.float32 if narrow and value is narrow else value

    def call(*args, **kwargs):
        with contextlib.suppress(RuntimeError):
            return native(*args, **kwargs)
        given = [*args, *kwargs.values()]
        for moved in widen(given), packed(given, DEVICE):
            with contextlib.suppress(RuntimeError):
                keywords = dict(zip(kwargs, moved[len(args) :], strict=True))
                returned = flat(native(*moved[: len(args)], **keywords))
                break
        else:
            raise RuntimeError("PyTorch cannot compute the reference for these inputs")
        for old, new in zip(given, moved, strict=True):
            if torch.is_tensor(old) and any(new is r for r in returned):
                returned = [old.copy_(new) if r is new else r for r in returned]
        is_wide = [
            narrow and r is not None and r.is_cpu and r.dtype == torch.float32 for r in returned
        ]
        return [r.to(narrow) if wide else r for r, wide in zip(returned, is_wide, strict=True)]

    return call


def assert_same_metadata(actual, expected, unspecified=()):
    assert len(actual) == len(expected), f"gave {len(actual)} results, expected {len(expected)}"
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        got, wanted = (None if t is None else (tuple(t.shape), t.dtype) for t in pair)
        is_free = wanted is None or index in unspecified
        assert is_free or got == wanted, f"result {index} is {got}, expected {wanted}"


def assert_strides(result, promised):
    dims = zip(result.shape, result.stride(), promised, strict=True)
    is_kept = all(size == 1 or got == wanted for size, got, wanted in dims)
    assert is_kept or not result.numel(), f"has strides {result.stride()}, promised {promised}"


def assert_close(actual, expected, atol):
    print("expected:", expected, "\nactual:  ", actual, flush=True)
    assert actual is not None and actual.dtype == expected.dtype, "the result has another type"
    wide = torch.double if actual.is_floating_point() else torch.long
    wide = torch.cdouble if actual.is_complex() else wide
    pair = (tensor.cpu().to(wide) for tensor in (actual, expected))
    torch.testing.assert_close(*pair, rtol=0, atol=atol, equal_nan=True)


def assert_selects(actual, expected, index, values, source, dim, span, distinct):
    """Among equal elements any index is right, so look at what the indices select."""
    print("expected:", expected, "\nactual:  ", actual, flush=True)
    first = 0 if dim is None or source.dim() == 0 else dim % source.dim()
    last = source.dim() if dim is None else first + span
    lines = math.prod(source.shape[:first]), -1, math.prod(source.shape[last:])
    source, indices, right = (
        t.cpu().reshape(lines) for t in (source, actual[index], expected[index])
    )
    assert ((indices >= 0) & (indices < source.size(1))).all(), "an index is out of range"
    selected, wanted = (source.double().gather(1, each.long()) for each in (indices, right))
    if values != index and expected[values].numel() == wanted.numel():
        returned = [each[values].cpu().double().reshape(lines) for each in (actual, expected)]
        wanted = returned[0] if torch.allclose(returned[1], wanted, 0, 0, True) else wanted
    torch.testing.assert_close(selected, wanted, rtol=0, atol=0, equal_nan=True)
    assert not distinct or (indices.sort(1).values.diff(dim=1) != 0).all(), "an index repeats"


@contextlib.contextmanager
def surroundings_unchanged(tensors):
    saved = {slot: block.clone() for slot, block in BLOCKS.items()}
    views = [(t.data_ptr(), t.shape, t.stride(), t.itemsize) for t in tensors]
    yield
    for slot, block in BLOCKS.items():
        changed = (block != saved[slot]).cpu()
        for address, sizes, strides, size in views:
            if 0 <= (start := address - block.data_ptr()) < len(block):
                in_bytes = (*sizes, size), (*(stride * size for stride in strides), 1)
                changed.as_strided(*in_bytes, start).fill_(False)
        assert not changed.any(), f"wrote {int(changed.sum())} bytes outside the tensors"


@contextlib.contextmanager
def unchanged(name, tensor):
    layout, saved = (tensor.shape, tensor.stride(), tensor.storage_offset()), packed(tensor, "cpu")
    yield
    now = tensor.shape, tensor.stride(), tensor.storage_offset()
    assert now == layout, f"the layout of the input {name} changed from {layout} to {now}"
    old, new = (t.view(-1).view(torch.uint8) for t in (saved, packed(tensor, "cpu")))
    assert torch.equal(old, new), f"the input {name} changed from {saved} to {tensor}"


def assert_no_alias(results, name, tensor):
    storage = tensor.untyped_storage()
    for result in results:
        if result is not None and result.numel():
            start = result.data_ptr() - storage.data_ptr()
            assert not 0 <= start < len(storage), f"the result shares memory with {name}"
