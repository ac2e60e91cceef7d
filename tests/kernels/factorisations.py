"""Factorisations that differ from PyTorch's: rightly, or by ignoring strides."""

import torch


def backwards(matrix):
    return matrix.flip(-1, -2)


def as_if_packed(matrix):
    """Reads a transposed matrix in the order of its memory."""
    return matrix.mT.reshape(matrix.shape) if matrix.mT.is_contiguous() else matrix


def svd(A, full_matrices=True, *, driver=None):
    u, s, vh = torch.linalg.svd(backwards(A), full_matrices)
    return -u.flip(-2), s, -vh.flip(-1)


def eigh(self, UPLO="L"):
    values, vectors = torch.linalg.eigh(backwards(self))
    return values, -vectors.flip(-2)


def eigvals(self):
    return torch.linalg.eigvals(self.mT).flip(-1)


def qr(A, mode="reduced"):
    q, r = torch.linalg.qr(A, mode)
    return -q, -r


def lu_factor(A, *, pivot=True):
    """Scaling the rows changes the pivots, and is then undone."""
    scales = 1 + (torch.arange(A.size(-2)) % 4)[:, None]
    p, lower, upper = torch.linalg.lu(A * scales)
    moved, count = p.mT @ scales.to(A.dtype), min(A.shape[-2:])
    packed = torch.zeros(A.shape, dtype=A.dtype)
    packed[..., :count] += lower.tril(-1) / moved * moved[..., :count, :].mT
    packed[..., :count, :] += upper / moved[..., :count, :]
    return packed, torch.linalg.lu_factor(A * scales).pivots


def ldl_factor(self, *, hermitian=False):
    """Without pivoting, wherever the diagonal allows that at all."""
    size, packed = self.size(-1), self.clone()
    for k in range(size):
        pivot, column = packed[..., k : k + 1, k : k + 1].real, packed[..., k + 1 :, k : k + 1]
        if (pivot.abs() < 1e-3).any():
            return torch.linalg.ldl_factor(self, hermitian=hermitian)
        packed[..., k + 1 :, k + 1 :] -= column @ column.mH / pivot
        column /= pivot
    return packed.tril(), torch.arange(1, size + 1, dtype=torch.int32).expand(self.shape[:-1])


def svd_ignoring_strides(A, full_matrices=True, *, driver=None):
    return svd(as_if_packed(A), full_matrices)


def lu_factor_ignoring_strides(A, *, pivot=True):
    return lu_factor(as_if_packed(A))
