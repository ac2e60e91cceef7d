"""A timed search on a GPU runs many cases for each compile, and reports only real faults."""

import importlib.util
import json
import os
import subprocess
import sys
import textwrap

import pytest
from conftest import KERNELS, confirm

from layoutfuzz._adapters.static_names import static_names_of

PRELUDE = """
import os
import pytest, torch
from imitated_gpu import launched
from layoutfuzz._adapters.generic_kernels import hook_generic_kernels
from layoutfuzz._worker.launches import Launches, NotCompiledError
import constant_strides as kernels

launches = Launches()
hook_generic_kernels(launches)

def call(x, generic, compiles):
    "Returns whether it compiled, and whether it launched a generic kernel."
    launches.set_compiling(generic, compiles)
    kernels.negate(x)
    return launches.set_compiling(False, True)

packed, transposed, stepped = torch.ones(4, 16), torch.ones(5, 3).t(), torch.ones(9, 9)[1:, 1::2]
"""


def on_imitated_gpu(tmp_path, script):
    path = os.pathsep.join(map(str, [KERNELS, *sys.path]))
    variables = os.environ | {"PYTHONPATH": path, "TRITON_CACHE_DIR": str(tmp_path)}
    variables.pop("TRITON_INTERPRET", None)
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_one_generic_kernel_serves_every_layout_and_never_passes_for_the_real_one(tmp_path):
    script = """
    assert call(packed, generic=True, compiles=True) == (True, True)
    assert [launched[-1][key] for key in ("ROW", "COLUMN", "BLOCK")] == ["i32", "i32", "constexpr"]
    assert call(transposed, generic=True, compiles=True) == (False, True)
    assert call(stepped, generic=True, compiles=False) == (False, True)

    assert call(packed, generic=False, compiles=True) == (True, False)
    assert launched[-1]["ROW"] == "constexpr"
    # A search prefers the real one, and shrinking keeps to the generic one.
    assert call(packed, generic=True, compiles=False) == (False, False)
    assert call(packed, generic=True, compiles=True) == (False, True)

    folders = os.listdir(os.environ["TRITON_CACHE_DIR"])
    for x, generic in (packed.half(), True), (stepped, False):
        with pytest.raises(NotCompiledError):
            call(x, generic, compiles=False)
        assert launches.lacks_kernel
    assert os.listdir(os.environ["TRITON_CACHE_DIR"]) == folders

    launches.set_compiling(True, True)
    kernels.needs_constant_kernel[(1,)](packed, 1)
    assert launches.set_compiling(True, True) == (True, False)
    with pytest.raises(Exception, match="arange"):
        kernels.needs_constant_kernel[(1,)](packed, 2)
    """
    on_imitated_gpu(tmp_path, script)
    # As another worker, or the next night's run, finds them on the disk.
    script = """
    assert call(packed, generic=True, compiles=False) == (False, False)
    assert call(stepped, generic=True, compiles=False) == (False, True)
    """
    on_imitated_gpu(tmp_path, script)


def test_kernels_that_differ_only_in_constants_share_a_launcher(tmp_path):
    script = """
    from types import SimpleNamespace
    from triton.backends.nvidia import driver
    from layoutfuzz._adapters.shared_launchers import share_launchers

    sources, calls = set(), []
    def build(src, **_):
        sources.add(src)
        return SimpleNamespace(launch=lambda *args: calls.append(args[13:]))
    driver.compile_module_from_src, driver.library_dirs = build, list
    share_launchers()
    metadata = kernels.needs_constant_kernel.warmup(packed, 1, grid=(1,)).metadata
    for kinds in ("*fp32", "constexpr", "i32"), ("*fp16", "i32", "constexpr"):
        launcher = driver.CudaLauncher(SimpleNamespace(signature=dict(enumerate(kinds))), metadata)
        launcher(*range(9), "a", "b", "c")
    assert (len(sources), calls) == (1, [("a", "c"), ("a", "b")])
    """
    on_imitated_gpu(tmp_path, script)


@pytest.mark.parametrize("needs_device", [False, True])
def test_an_early_import_gets_answers_or_is_left_to_the_workers(tmp_path, needs_device):
    script = f"""
    from layoutfuzz._worker import early_import
    early_import._ask_in_fork = lambda: [{{"major": 9, "minor": 0}}]
    early_import._is_driver_initialised = lambda: False
    early_import.CONTROL_SOCKET = 1
    torch.version.cuda, kept = "13.0", []

    def load():
        kept.extend([torch.cuda.get_device_capability(0), torch.cuda.device_count])
        if {needs_device}:
            torch.cuda.init()

    early_import.import_early(load)
    assert kept[:1] == ([] if {needs_device} else [(9, 0)])
    assert all(count() == torch.cuda.device_count() for count in kept[1:])
    """
    on_imitated_gpu(tmp_path, script)


@pytest.mark.parametrize(
    ("body", "is_static"),
    [
        ("tl.load(x + tl.arange(0, 8) * N)", False),
        ("i = tl.arange(0, 8); tl.load(x + i, mask=i < N - 1)", False),
        ("step = 2 * N; tl.store(x + step, 0)", False),
        ("for i in range(tl.cdiv(N, 8)): tl.store(x + i, 0)", False),
        ("tl.make_block_ptr(x, (N,), (1,), (0,), (8,), (0,))", False),
        ("tl.make_block_ptr(x, (8,), (1,), (0,), (N,), (0,))", True),
        ("tl.load(x + tl.arange(0, N))", True),
        ("half = N // 2; twice = half * 4; tl.zeros((twice,), tl.float32)", True),
        ("for i in tl.static_range(N): tl.store(x + i, 0)", True),
        ("if N % 8 == 0: tl.store(x, 0)", True),
        ("scale = 1 / N; tl.store(x, scale)", True),
        ("half: tl.constexpr = N // 2; tl.store(x, half)", True),
        ("block_of(x, N)", True),
        ("block_of(x + N, size=8)", False),
    ],
)
def test_a_constant_stays_one_only_where_the_compiler_needs_it(tmp_path, body, is_static):
    source = f"""
    import triton.language as tl
    from triton.runtime import JITFunction
    @JITFunction
    def block_of(x, size: tl.constexpr):
        return tl.load(x + tl.arange(0, size))
    @JITFunction
    def kernel(x, N: tl.constexpr):
        {body}
    """
    (tmp_path / "kernel.py").write_text(textwrap.dedent(source))
    spec = importlib.util.spec_from_file_location("kernel", tmp_path / "kernel.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    assert ("N" in static_names_of(module.kernel)) == is_static


@pytest.fixture
def search(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    spec = {"ops": "neg", "dtypes": "float32", "args": {"self": "[M, N]"}, "max_elements": 4096}
    (tmp_path / "spec.json").write_text(json.dumps(spec))

    def start(function, *flags, status):
        target = f"py:{KERNELS / 'constant_strides.py'}:{function}"
        flags = [
            "--device=cuda",
            f"--spec={tmp_path / 'spec.json'}",
            "--without=past_int32",
            *flags,
        ]
        return run(target, "aten::neg", *flags, status=status)

    return start


@pytest.mark.gpu
def test_a_timed_search_runs_both_forms_and_a_fixed_one_only_the_real(search):
    timed = search("negate", "--time=6s", status=0).summary["operators"]["aten::neg"]
    assert 0 < timed["generic_cases"] < timed["cases"]
    fixed = search("negate", "--cases=16", status=0).summary["operators"]["aten::neg"]
    assert (fixed["cases"], fixed["steered_past"], fixed.get("generic_cases")) == (16, 0, None)


@pytest.mark.gpu
def test_a_fault_that_a_generic_kernel_shows_is_confirmed_on_the_real_one(search):
    campaign = search("negate_dense_rows", "--time=3s", status=1)
    assert all(finding["shrinking"]["complete"] for finding in campaign.findings)
    assert any("self: " in trigger for _, trigger in campaign.identities)
    confirm(campaign.out)
