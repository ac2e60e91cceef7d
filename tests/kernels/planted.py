"""One planted fault for each class of input that the zoo lacks. Each is right everywhere else."""

import ctypes
import random

import torch

aten = torch.ops.aten


def misread(x, strides=None, shift=0):
    """What a kernel sees that walks `strides`, or row-major ones, from the data pointer."""
    if x.numel() == 0:
        return x
    strides = strides or torch.empty(x.shape, device="meta").stride()
    stored = raw(x, span(x.shape, strides), shift).as_strided(x.shape, strides).clone()
    stored = stored.conj() if x.is_conj() else stored
    return -stored if x.is_neg() else stored


def span(sizes, strides):
    return 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))


def raw(x, count, shift=0):
    address = x.data_ptr() + shift * x.element_size()
    memory = (ctypes.c_char * (count * x.element_size())).from_address(address)
    return torch.frombuffer(memory, dtype=x.dtype)


def stepping(x):
    return sorted(
        (stride, size) for size, stride in zip(x.shape, x.stride(), strict=True) if size > 1
    )


def overlaps(x):
    dims = stepping(x)
    return any(dims[i][0] <= sum(s * (n - 1) for s, n in dims[:i]) for i in range(len(dims)))


def neg_windows(x):
    is_window = overlaps(x) and stepping(x)[0][0] > 0
    return aten.neg(misread(x) if is_window else x)


def neg_steps_to_the_pitch(x):
    """Takes the pitch for width times step, which x[:, ::2] of an odd width falls short of."""
    is_matrix = x.dim() == 2 and x.size(1) > 1
    is_cut_off = is_matrix and 0 < x.stride(1) * x.size(1) - x.stride(0) < x.stride(1)
    return aten.neg(misread(x, [x.stride(1) * x.size(1), x.stride(1)]) if is_cut_off else x)


def neg_short_strides(x):
    return aten.neg(
        misread(x, [stride & 0x7FFF for stride in x.stride()]) if x.numel() <= 16 else x
    )


def neg_32_bit_offsets(x):
    return aten.neg(misread(x) if sum(s * (n - 1) for s, n in stepping(x)) >= 2**31 else x)


def neg_unit_inner_stride(x):
    return aten.neg(misread(x, [*x.stride()[:-1], 1]) if x.dim() else x)


def neg_dense_only(x):
    order = sorted(range(x.dim()), key=lambda dim: -x.stride(dim))
    strides = torch.empty_permuted(x.shape, order, device="meta").stride()
    return aten.neg(misread(x, strides))


def neg_by_view(x):
    return aten.neg(x.view(-1)).view(x.shape)


def neg_drops_neg_bit(x):
    """No fault: the dispatcher resolves the bit before any kernel of neg runs."""
    return aten.neg(x._neg_view() if x.is_neg() else x)


def clone_drops_neg_bit(x, *, memory_format=None):
    return aten.clone(x._neg_view() if x.is_neg() else x, memory_format=memory_format)


def neg_four_dims(x):
    return aten.neg(x[:1].expand(x.shape) if x.dim() > 4 and x.numel() else x)


def neg_grid_limit(x):
    result = aten.neg(x).contiguous()
    result.view(-1)[65535:] = 0
    return result


def neg_vector_path(x):
    is_vectorised = x.dim() > 0 and x.size(-1) % 8 == 0 and x.stride(-1) == 1
    return aten.neg(misread(x) if is_vectorised else x)


def neg_bfloat16_path(x):
    return aten.neg(misread(x) if x.dtype == torch.bfloat16 else x)


def neg_scalar_as_vector(x):
    return aten.neg(x.reshape(1) if x.dim() == 0 else x)


def neg_overruns_own_output(x):
    result = torch.empty(x.shape, dtype=x.dtype).copy_(aten.neg(x))
    if x.numel() % 2:
        raw(result, 1, x.numel()).zero_()
    return result


def neg_masked_over_read(x):
    if x.numel() % 2 and x.is_contiguous():
        raw(x, 1, x.numel()).clone()
    return aten.neg(x)


def neg_sometimes(x):
    return aten.neg(misread(x) if random.SystemRandom().random() < 0.3 else x)


def neg_two_bugs(x):
    if 0 in x.stride() and x.numel() > 1:
        return aten.neg(misread(x, [stride or 1 for stride in x.stride()]))
    return aten.neg(misread(x, x.stride(), -x.storage_offset()))


def neg_in_place_at_storage_start(x):
    aten.neg_(x.as_strided(x.shape, x.stride(), 0))
    return x


def zero_to_the_end_of_storage(x):
    if x.is_contiguous() and x.numel():
        x.as_strided([x.untyped_storage().nbytes() // x.itemsize - x.storage_offset()], [1]).zero_()
    return aten.zero_(x)


def zero_whole_storage(x):
    """An offset shows it as well as spare storage does, and it is one bug."""
    if x.is_contiguous() and x.numel():
        x.untyped_storage().fill_(0)
    return aten.zero_(x)


def neg_short_byte_offsets(x):
    is_short = 0 < x.numel() * x.itemsize <= 2**16
    wraps = is_short and span(x.shape, x.stride()) * x.itemsize > 2**16
    return aten.neg(misread(x) if wraps else x)


def neg_bulk_copy_of_aligned_rows(x):
    is_bulk = x.dim() == 2 and x.stride(1) == 1 and x.stride(0) > 0 and x.stride(0) % 16 == 0
    return aten.neg(misread(x) if is_bulk else x)


def clone_through_int32(x, *, memory_format=None):
    return aten.clone(x.int().long() if x.dtype == torch.int64 and not x.is_contiguous() else x)


def argmax_through_float32(x, dim=None, keepdim=False):
    return aten.argmax(x if x.is_floating_point() else x.float(), dim, keepdim)


def scatter_add_with_one_indexer(x, dim, index, src):
    if index.numel() and index.shape != src.shape:
        src = src.flatten()[: index.numel()].reshape(index.shape)
    return aten.scatter_add(x, dim, index, src)


def argsort_last_ties_first(x, dim=-1, descending=False):
    """No fault: the order of ties is unspecified."""
    if x.dim() == 0:
        return aten.argsort(x, dim, descending)
    return x.size(dim) - 1 - torch.argsort(x.flip(dim), dim=dim, descending=descending, stable=True)


def argsort_flat(x, dim=-1, descending=False):
    return aten.argsort(misread(x), dim, descending)


def neg_adds_zero_next_door(x):
    """No fault: a paired atomic does this, and it changes nothing but the payload of a NaN."""
    if x.dtype == torch.float16 and x.numel():
        neighbour = raw(x, 1, -1 - x.storage_offset())
        neighbour.view(torch.int16)[neighbour.isnan()] = 0x7FFF
    return aten.neg(x)


LAST = {}


def neg_cached_by_address(x):
    key = (x.data_ptr(), x.shape, x.stride(), x.dtype, x.is_conj(), x.is_neg())
    if LAST.get("key") != key:
        LAST.update(key=key, result=aten.neg(x))
    return LAST["result"].clone()


def clone_float8_path(x, *, memory_format=None):
    is_float8 = x.dtype.is_floating_point and x.element_size() == 1
    return aten.clone(misread(x) if is_float8 else x, memory_format=memory_format)


def clone_skips_copy(x, *, memory_format=None):
    is_plain = x.is_contiguous() and not (x.is_conj() or x.is_neg())
    return x if is_plain else aten.clone(x, memory_format=memory_format)


def add_strided_path_drops_alpha(x, other, *, alpha=1):
    return aten.add(x, other, alpha=alpha if other.is_contiguous() else 1)


def add_without_promotion(x, other, *, alpha=1):
    result = aten.add(x, other, alpha=alpha)
    return (
        result.float() if x.dtype != other.dtype == torch.float64 and not x.is_complex() else result
    )


def mul_with_one_indexer(x, other):
    are_strided = x.shape == other.shape and not (x.is_contiguous() or other.is_contiguous())
    return aten.mul(x, misread(other, x.stride()) if are_strided else other)


def mul_squares_by_address(x, other):
    is_same = (x.data_ptr(), x.shape, x.dtype) == (other.data_ptr(), other.shape, other.dtype)
    return aten.mul(x, x if is_same else other)


def gt_skips_last_byte(x, other):
    result = aten.gt(x, other)
    written = torch.empty(result.shape, dtype=torch.bool)
    count = result.numel() - (result.numel() > 128 and result.numel() % 2)
    written.view(-1)[:count] = result.reshape(-1)[:count]
    return written


def hardshrink_strided_path_is_strict(x, lambd=0.5):
    result = aten.hardshrink(x, lambd)
    return result if x.is_contiguous() else torch.where(x == lambd, x, result)


def hermite_reads_permuted_degrees_flat(x, n):
    is_dense = n.numel() == 1 + sum(stride * (size - 1) for stride, size in stepping(n))
    is_permuted = is_dense and not overlaps(n) and n.is_floating_point()
    return aten.special_hermite_polynomial_h(x, misread(n) if is_permuted else n)


def pow_of_zero_is_zero(x, exponent):
    result = aten.pow(x, exponent)
    return torch.zeros_like(result) if exponent == 0 else result


def max_padded_with_zero(x):
    result = aten.max(x)
    return result.clamp(min=0) if x.numel() > 32 and x.is_floating_point() else result


def any_by_bits(x):
    is_plain = x.dtype == torch.float32 and not x.is_neg()
    return aten.any(x.view(torch.int32) if is_plain else x)


def cumsum_from_the_far_end(x, dim, *, dtype=None):
    """Mirrors an address about the start, which faults once the stride is large."""
    is_stepped = x.dim() == 1 and x.numel() > 1 and x.stride(0) > 1
    seen = misread(x, x.stride(), -4096 * x.stride(0)) if is_stepped else x
    return aten.cumsum(seen, dim, dtype=dtype)


def mul_out_reads_after_writing(x, other, *, out):
    if out.data_ptr() == other.data_ptr() != x.data_ptr() and out.numel():
        out.copy_(x)
    return aten.mul.out(x, other, out=out)


def mul_out_packed_store(x, other, *, out):
    is_permuted = out.numel() > 0 and out.numel() == 1 + sum(s * (n - 1) for s, n in stepping(out))
    if not is_permuted:
        return aten.mul.out(x, other, out=out)
    raw(out, out.numel()).copy_(aten.mul(x, other).reshape(-1))
    return out


def masked_fill_flat_mask(x, mask, value):
    return aten.masked_fill(x, misread(mask.view(torch.uint8)) != 0, value)


def amax_strided_path_skips_nan(x, dim=(), keepdim=False):
    if x.is_floating_point() and not x.is_contiguous():
        x = x.masked_fill(x.isnan(), -torch.inf)
    return aten.amax(x, dim, keepdim)


def exp_in_float32(x):
    """No fault: it only rounds more coarsely."""
    return aten.exp(x.float()).double() if x.dtype == torch.float64 else aten.exp(x)


def var_in_one_pass(x, dim=None, *, correction=None, keepdim=False):
    """No fault either: it cancels squares, so equal elements leave a residue."""
    exact = aten.var.correction(x, dim, correction=correction, keepdim=keepdim)
    if x.dtype != torch.float32 or x.numel() == 0:
        return exact
    return exact + 16 * 2**-24 * (x * x).mean(dim or None, keepdim) * (exact == 0) * (
        x.numel() > 6 * exact.numel()
    )


def sum_with_a_fickle_last_bit(x, *, dtype=None):
    """No fault: it skips NaN in every layout, and rounds by chance, as atomics do.

    The chance is the margin's poison, so that it always strikes when that is what changed.
    """
    total = aten.nansum(x, dtype=dtype)
    is_nudged = (
        total.dtype == torch.float32 and x.numel() and raw(x, 1, -1 - x.storage_offset()) > 0
    )
    return total * (1 + 2**-23) if is_nudged else total


def sort_flat_with_narrow_indices(x, dim=-1, descending=False):
    values, indices = aten.sort(misread(x), dim, descending)
    return values, indices.int()
