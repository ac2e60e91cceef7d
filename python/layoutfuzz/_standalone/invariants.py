"""What every right factorisation agrees on, whatever its signs, pivots and order.

The worker's own are in oracles/compare/invariants.cpp. tests/test_factorisations.py checks that
the two agree.
"""

from typing import Any

import torch


# Exported scripts carry the rest of this file.
def product_of_lu(factors: torch.Tensor, pivots: list[int]) -> torch.Tensor:
    rows, count = len(factors), len(pivots)
    product = (factors.tril(-1)[:, :count] + torch.eye(rows, count)) @ factors.triu()[:count]
    for row, pivot in reversed(list(enumerate(pivots))):
        assert 1 <= pivot <= rows, "a pivot is out of range"
        product[[row, pivot - 1]] = product[[pivot - 1, row]]
    return product


def product_of_ldl(factors: torch.Tensor, pivots: list[int]) -> torch.Tensor:
    """Two equal negative pivots mark a block of D of size 2."""
    lower, blocks = torch.zeros_like(factors), torch.zeros_like(factors)
    end = len(pivots)
    while end > 0:
        pivot = pivots[end - 1]
        start = end - (2 if pivot < 0 else 1)
        assert start >= 0 and pivots[start] == pivot, "a negative pivot stands alone"
        assert 1 <= abs(pivot) <= len(pivots), "a pivot is out of range"
        block = factors[start:end, start:end]
        blocks[start:end, start:end] = block.tril() + block.tril(-1).mH
        lower[start:end, start:end] = torch.eye(end - start)
        lower[end:, start:end] = factors[end:, start:end]
        lower[[end - 1, abs(pivot) - 1]] = lower[[abs(pivot) - 1, end - 1]]
        end = start
    return lower @ blocks @ lower.mH


def invariants(kind: str, results: list[Any]) -> dict[str, torch.Tensor]:
    """Other signs, pivots and orders are right too, so compare what does not depend on them."""
    factors = [each.cpu() for each in results if each is not None]
    wide = torch.cdouble if any(each.is_complex() for each in factors) else torch.double
    if kind in ("packed_lu", "packed_ldl"):
        matrices, pivots = factors[0].to(wide), factors[1].reshape(-1, factors[1].size(-1)).tolist()
        rebuild = product_of_lu if kind == "packed_lu" else product_of_ldl
        products = list(map(rebuild, matrices.reshape(-1, *matrices.shape[-2:]), pivots))
        label = "(P @ L @ U)" if kind == "packed_lu" else "(L @ D @ L.mH)"
        return {label: torch.stack(products).reshape(matrices.shape)}
    if kind == "eigenvalues":
        values = factors[0].to(torch.cdouble)
        parts = {"L.real": values.real, "L.imag": values.imag}
        parts["L.real + L.imag"] = values.real + values.imag
        return {f"sorted({name})": part.sort().values for name, part in parts.items()}
    factors = [each.to(wide) for each in factors]
    if kind == "eigh":
        values, q = factors[:2]
        product = q @ values.diag_embed() @ q.mH
        return {"L": values.real, "(Q @ diag(L) @ Q.mH)": product, "(Q.mH @ Q)": q.mH @ q}
    if kind == "qr":
        q, r = factors[:2]
        return {"(Q @ R)": q @ r, "(Q.mH @ Q)": q.mH @ q, "R.tril(-1)": r.tril(-1)}
    if kind == "lu":
        p, lower, upper = factors[:3]
        return {
            "(P @ L @ U)": p @ lower @ upper,
            "(P.mH @ P)": p.mH @ p,
            "(P * (P - 1))": p * (p - 1),
            "L.triu()": lower.triu(),
            "U.tril(-1)": upper.tril(-1),
        }
    u, s, vh = factors[0], factors[1], factors[2] if kind == "svd" else factors[2].mH
    product = u[..., : s.size(-1)] @ s.diag_embed() @ vh[..., : s.size(-1), :]
    return {
        "S": s.real,
        "(U @ diag(S) @ Vh)": product,
        "(U.mH @ U)": u.mH @ u,
        "(Vh @ Vh.mH)": vh @ vh.mH,
    }
