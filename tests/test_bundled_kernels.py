"""The bundled CUDA kernels: on a GPU, and on any machine through tests/compiled/cuda_on_cpu.h."""

import json
import math

import pytest
from conftest import BUILD, layoutfuzz

ADD, ARGMIN, SOFTMAX, TRANSPOSE = OPS = (
    "aten::add.Tensor",
    "aten::argmin",
    "aten::_softmax",
    "layoutfuzz::relu_permute",
)
WRONG = {"wrong_value", "index_out_of_range", "stray_read", "unwritten_output"}
# The kinds that each fault may show as, and the operators that have it.
FAULTS = {
    "misaligned_load": ({"crash"}, OPS),
    "missing_barrier": (WRONG, OPS[1:]),
    "unmasked_tail": (WRONG | {"stray_write"}, OPS),
    "ignored_stride": (WRONG, OPS),
    "view_for_copy": ({"wrong_metadata"}, [TRANSPOSE]),
}
# By operator, so that parallel runs deal the crashes, which cost a CUDA context each, apart.
PLANTED = [(fault, op) for op in OPS for fault, (_, ops) in FAULTS.items() if op in ops]
DTYPES = ["--dtypes", "float32,bfloat16"]
ON_GPU = f"lib:{BUILD}/lib/liblayoutfuzz_cuda.so"
EMULATED = f"lib:{BUILD}/tests/libcuda_on_cpu.so"


def sizes_in(node):
    if isinstance(node, dict) and "strides" in node:
        yield math.prod(node["sizes"])
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from sizes_in(child)


def check_is_shrunk(finding, fault):
    size, rate = max(sizes_in(finding["case"])), finding["confirmation"]
    print(
        f"| {fault} | {finding['op']} | {finding['kind']} | {finding['trigger']} | {size}"
        f" | {rate['failures']} of {rate['runs']} |"
    )
    assert finding["kind"] in FAULTS[fault][0]
    # A race needs work for a second warp, or for several.
    assert size <= (2048 if fault == "missing_barrier" else 48)


def check_is_clean(summary, least_passes):
    print(f"{summary['cases']} cases in {summary['search_seconds']:.1f} s: {summary['outcomes']}")
    assert summary["outcomes"]["passed"] >= least_passes
    assert not [note for note in summary["notes"] if note["kind"] == "unconfirmed"]


@pytest.mark.gpu
def test_the_correct_forms_pass_on_a_gpu(run):
    flags = ["--device", "cuda", *DTYPES, "--cases", 28_000, "--jobs", 4]
    check_is_clean(run(ON_GPU, ",".join(OPS), *flags, status=0).summary, 100_000)


@pytest.mark.gpu
@pytest.mark.parametrize(("fault", "op"), PLANTED)
def test_a_planted_fault_is_found_on_a_gpu(run, fault, op):
    flags = ["--device", "cuda", *DTYPES, "--time", "20s", "--fail-fast"]
    (finding,) = run(f"{ON_GPU}:{fault}", op, *flags, status=1).findings
    check_is_shrunk(finding, fault)


def test_the_correct_forms_pass_when_emulated(run):
    flags = [*DTYPES, "--cases", 400, "--max-elements", 200]
    check_is_clean(run(EMULATED, ",".join(OPS), *flags, status=0).summary, 1400)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_when_emulated(run, fault):
    ops = FAULTS[fault][1]
    cases = {"missing_barrier": 200, "misaligned_load": 16}.get(fault, 32)
    flags = [*DTYPES, "--cases", cases, "--max-elements", 600]
    findings = run(f"{EMULATED}:{fault}", ",".join(ops), *flags, status=1).findings
    assert {finding["op"] for finding in findings} == set(ops)
    for finding in findings:
        check_is_shrunk(finding, fault)


# More rows than one band of tiles has, and ragged edges. bench checks each layout before timing it.
@pytest.mark.parametrize(("dtype", "x1"), [("float32", "None"), ("bfloat16", "x0")])
def test_a_transpose_of_many_tiles_is_right(tmp_path, dtype, x1):
    problem = ["--op", TRANSPOSE, "--shape", "4232x136", "--dtype", dtype, "--set", f"x1={x1}"]
    plan = ["--layouts", "packed,padded", "--repeats", 1, "--out", tmp_path]
    layoutfuzz("bench", "--target", EMULATED, *problem, *plan, status=0)
    rows = json.loads((tmp_path / "bench.json").read_text())["benchmarks"][0]["rows"]
    assert [row["candidate"]["outcome"] for row in rows] == ["passed", "passed"]
