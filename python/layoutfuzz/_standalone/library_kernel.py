"""Calls a `lib:` target through ctypes. The structures mirror layoutfuzz/kernel.h."""

import ctypes
import functools
import os
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int32, c_int64, c_uint32, c_void_p
from typing import Any

import torch


# Exported scripts carry the rest of this file.
def structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


def dlpack_type(dtype: torch.dtype) -> Any:
    """A DLDataType as one number: its code, its bits and one lane."""
    codes = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
    codes |= {"float8_e4m3fn": 10, "float8_e5m2": 12}
    name = str(dtype).removeprefix("torch.")
    code = codes[name if name in codes else name.rstrip("0123456789")]
    return code | 8 * dtype.itemsize << 8 | 1 << 16


DLTensor = structure(
    data=c_void_p,
    device=c_int32 * 2,
    ndim=c_int32,
    dtype=c_uint32,
    shape=POINTER(c_int64),
    strides=POINTER(c_int64),
    byte_offset=c_int64,
)
LfValue = structure(
    kind=c_int32,
    tensor=c_void_p,
    integer=c_int64,
    real=c_double,
    imaginary=c_double,
    text=c_char_p,
    items=c_void_p,
    count=c_int64,
)
AddResult = CFUNCTYPE(c_void_p, c_void_p, c_uint32, c_int32, POINTER(c_int64), POINTER(c_int64))
SetMessage = CFUNCTYPE(None, c_void_p, c_char_p)
LfCall = structure(
    args=c_void_p,
    arg_count=c_int64,
    device=c_int32 * 2,
    stream=c_void_p,
    context=c_int64,
    add_result=AddResult,
    set_message=SetMessage,
    host=c_void_p,
)
LfKernel = structure(
    op=c_char_p, run=CFUNCTYPE(c_int32, c_void_p), variant=c_char_p, context=c_int64
)
LfLibrary = structure(abi_version=c_uint32, kernel_count=c_uint32, kernels=POINTER(LfKernel))


def call_over_dlpack(entry: Any, device: torch.device, arguments: list[Any]) -> list[Any]:
    alive: list[Any] = []
    results: list[Any] = []
    messages: list[str] = []
    types = {"cpu": 1, "cuda": 10 if torch.version.hip else 2, "xpu": 14}
    place = (c_int32 * 2)(types.get(device.type, 12), device.index or 0)

    def address_of(value: Any) -> int:
        alive.append(value)
        return ctypes.addressof(value)

    def view_of(tensor: torch.Tensor) -> int:
        dims = [(c_int64 * 16)(*each) for each in (tensor.shape, tensor.stride())]
        return address_of(
            DLTensor(tensor.data_ptr(), place, tensor.dim(), dlpack_type(tensor.dtype), *dims)
        )

    def convert(value: Any) -> Any:
        if torch.is_tensor(value):
            return LfValue(1, view_of(value))
        if isinstance(value, int):
            return LfValue(2 if isinstance(value, bool) else 3, integer=value, real=value)
        if isinstance(value, float | complex):
            return LfValue(4 + isinstance(value, complex), real=value.real, imaginary=value.imag)
        if isinstance(value, list):
            alive.extend(items := [convert(item) for item in value])
            return LfValue(7, items=address_of((LfValue * len(items))(*items)), count=len(items))
        if value is None or isinstance(value, torch.device):
            return LfValue(0)
        return LfValue(6, text=str(value).removeprefix("torch.").encode())

    def add_result(_: Any, code: int, rank: int, shape: Any, strides: Any) -> int | None:
        if rank == -1:
            results.append(None)
            return None
        names = "float16 float32 float64 bfloat16 int8 int16 int32 int64 uint8 bool complex32"
        names += " complex64 complex128 float8_e4m3fn float8_e5m2"
        dtype = next(d for d in map(vars(torch).get, names.split()) if dlpack_type(d) == code)
        steps = strides[:rank] if strides else torch.empty(shape[:rank], device="meta").stride()
        results.append(torch.empty_strided(shape[:rank], steps, dtype=dtype, device=device))
        return view_of(results[-1])

    callbacks = AddResult(add_result), SetMessage(lambda _, text: messages.append(text.decode()))
    stream = torch.cuda.current_stream(device).cuda_stream if device.type == "cuda" else None
    frame = LfCall(
        convert(arguments).items, len(arguments), place, stream, entry.context, *callbacks
    )
    if status := entry.run(address_of(frame)):
        raise RuntimeError(messages[-1] if messages else f"the kernel returned status {status}")
    return results


def library_kernel(path: str, variant: str, op: str, device: str) -> Any:
    """A kernel that the library lists, or else an operator that it registers with PyTorch."""
    known, name = set(torch._C._dispatch_get_all_op_names()), op.partition("::")[2]
    library = ctypes.CDLL(os.path.abspath(os.path.expanduser(path)))
    if hasattr(library, "layoutfuzz_library"):
        library.layoutfuzz_library.restype = POINTER(LfLibrary)
        table = library.layoutfuzz_library().contents
        for entry in table.kernels[: table.kernel_count]:
            if entry.op.decode() in (op, name) and (entry.variant or b"").decode() == variant:
                call = functools.partial(call_over_dlpack, entry, torch.device(device))
                return lambda *args, call=call, **named: call([*args, *named.values()])
    added = set(torch._C._dispatch_get_all_op_names()) - known
    space = next((each for each in added if each.endswith(f"::{name}")), op).partition("::")[0]
    if space == "aten":
        raise LookupError(f"{path} has no kernel for {op}")
    name, _, overload = name.partition(".")
    return getattr(getattr(getattr(torch.ops, space), name), overload or "default")
