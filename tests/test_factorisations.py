"""A factorisation is judged by its invariants, in the worker and in an exported script."""

import runpy

import pytest
import torch
from conftest import KERNELS, ROOT, layoutfuzz

FRAGMENT = ROOT / "python/layoutfuzz/_standalone/invariants.py"
MODULE = f"py:{KERNELS / 'factorisations.py'}"
QUICK = ("--cases", 96, "--max-elements", 300, "--jobs", 1)
FACTORISE = {
    "svd": torch.linalg.svd,
    "svd_with_v": torch.svd,
    "eigh": torch.linalg.eigh,
    "qr": torch.linalg.qr,
    "lu": torch.linalg.lu,
    "packed_lu": torch.linalg.lu_factor,
    "packed_ldl": lambda matrix: torch.linalg.ldl_factor(matrix, hermitian=True),
}


def run_script(file, *flags):
    script = layoutfuzz("export", file, "--as", "python", *flags, status=0).stdout
    exec(script, {"__name__": "__main__"})


@pytest.mark.parametrize("name", ["svd", "eigh", "eigvals", "qr", "lu_factor"])
def test_other_signs_pivots_and_orders_pass(run, name):
    campaign = run(f"{MODULE}:{name}", f"aten::linalg_{name}", *QUICK, status=0)
    assert campaign.summary["outcomes"]["passed"] > 80


def test_ldl_may_do_without_pivots(run):
    flags = [*QUICK, "--dtypes", "float64,complex128"]
    campaign = run(f"{MODULE}:ldl_factor", "aten::linalg_ldl_factor", *flags, status=0)
    assert campaign.summary["outcomes"]["passed"] > 48


@pytest.mark.parametrize("name", ["svd", "lu_factor"])
def test_a_wrong_one_is_found_and_its_script_passes_a_right_one(run, name):
    target = f"{MODULE}:{name}_ignoring_strides"
    campaign = run(target, f"aten::linalg_{name}", *QUICK, "--fail-fast", status=1)
    assert campaign.identities == {("wrong_value", "A: permuted")}
    with pytest.raises(AssertionError, match="not close"):
        run_script(campaign.files[0])
    run_script(campaign.files[0], "--target", f"{MODULE}:{name}")


@pytest.mark.parametrize("kind", FACTORISE)
def test_a_script_rebuilds_the_matrix_under_the_workers_label(kind):
    noise = torch.randn(3, 9, 9, dtype=torch.cdouble, generator=torch.Generator().manual_seed(0))
    matrix = noise + noise.mH
    found = runpy.run_path(FRAGMENT)["invariants"](kind, list(FACTORISE[kind](matrix)))
    assert sum(torch.allclose(each, matrix) for each in found.values() if each.dim() == 3) == 1
    worker = (ROOT / "oracles/compare/invariants.cpp").read_text()
    assert [label for label in found if f'{{"{label}",' not in worker] == []
