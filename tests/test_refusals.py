"""What a kernel raises or returns ends as a decline or a finding, and never ends the campaign."""

import json
import re

import pytest
from conftest import BUILD, ROOT, layoutfuzz

LIBRARY = BUILD / "tests" / "libtorch_library.so"
ODDITIES = {
    "surrogate": ("raise NotImplementedError('\\udc80')", None),
    "misaligned": ("raise ValueError('misaligned address: rows must be packed')", None),
    "unprintable": ("raise type('Mute', (OSError,), {'__str__': None})()", None),
    "descriptor": (
        "from triton.tools import tensor_descriptor as d; "
        "d.TensorDescriptor.from_tensor(x.new_ones(2, 8)[:, ::2], [1, 4])",
        None,
    ),
    "interrupt": ("signal.default_int_handler(2, None)", "error"),
    "endless_causes": ("error = KeyError(); error.__cause__ = error; next(iter(()))", "error"),
    "device_error": ("raise RuntimeError('NPU function error: code 507011')", "error"),
    "huge_view": ("return x.new_ones(()).expand(1 << 20, 1 << 20)", "wrong_metadata"),
    "meta": ("return x.to('meta')", "error"),
    "sparse": ("return x.to_sparse()", "error"),
    "freed": ("y = -x; y.untyped_storage().resize_(0); return y", "error"),
    "text": ("return 'done'", "error"),
}


def line_of(file, text):
    lines = (ROOT / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_oddity_concerns_only_its_case(run, kernel_file, oddity):
    statement, kind = ODDITIES[oddity]
    target = kernel_file(f"""
        import signal
        def kernel(x):
            if not x.is_contiguous():
                {statement}
            return -x
    """)
    campaign = run(target, "neg", "--cases", 8, status=1 if kind else 0)
    assert campaign.summary["cases"] == 8
    if kind:
        assert campaign.identities == {(kind, "self: non_contiguous")}
    else:
        (note,) = campaign.notes("declined")
        assert note["reason"].endswith("kernels.py:5)")


@pytest.mark.parametrize("route", ["lib", "py"])
@pytest.mark.parametrize(
    ("message", "is_refusal"),
    [
        ("misaligned address: self must be contiguous", True),
        ("MUSA error: unspecified failure", False),
        ("call aclnnAbs failed, error code is 561000", False),
        ("false INTERNAL ASSERT FAILED, expected a contiguous tensor", False),
    ],
)
def test_a_compiled_check_reads_alike_on_both_routes(run, kernel_file, route, message, is_refusal):
    wrapper = f"""
        import torch
        torch.ops.load_library({str(LIBRARY)!r})
        def kernel(x):
            return torch.ops.vendor.abs(x)
    """
    target = f"lib:{LIBRARY}" if route == "lib" else kernel_file(wrapper)
    flags = ["--cases", 8, "--env", f"COMPLAINT={message}"]
    campaign = run(target, "aten::abs", *flags, status=0 if is_refusal else 1)
    if is_refusal:
        line = line_of("tests/compiled/torch_library.cpp", "COMPLAINT")
        assert campaign.notes("declined")[0]["reason"].endswith(f"torch_library.cpp:{line})")
    else:
        assert campaign.identities == {("error", "self: non_contiguous")}


def test_a_decline_through_the_c_interface_shows_its_line(run):
    campaign = run(f"lib:{BUILD}/tests/libmagic_pitch.so", "neg", "--cases", 64, status=0)
    line = line_of("tests/compiled/magic_pitch.cpp", "lf_decline")
    assert campaign.notes("declined")[0]["reason"].endswith(f"magic_pitch.cpp:{line})")


def test_a_refusal_of_native_pytorch_shows_its_line(tmp_path):
    matrix = {"dtype": "float32", "sizes": [2, 3]}
    case = {"op": "mm", "target": "aten", "case": {"args": {"self": matrix, "mat2": matrix}}}
    (tmp_path / "case.json").write_text(json.dumps(case))
    output = layoutfuzz("replay", tmp_path / "case.json", status=3).stdout
    assert re.search(r"cannot be multiplied.*LinearAlgebra\.cpp:\d+\)", output)
