"""What the harness, a compiler or a broken machine does is not the kernel's fault."""

import json
import resource
import subprocess

import pytest
from conftest import KERNELS, Campaign, layoutfuzz

TUTORIAL_RELU = f"py:{KERNELS / 'tutorial.py'}:relu"


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "cases"),
    [("on_own_stream", 2000), ("allocates_after_the_handover", 2000), ("through_a_graph", 200)],
)
def test_the_fill_of_fresh_memory_races_with_no_stream(run, name, cases):
    flags = ["--device", "cuda", "--dtypes", "fp32", "--cases", cases, "--without", "past_int32"]
    campaign = run(f"py:{KERNELS / 'streams.py'}:{name}", "aten::relu", *flags, status=0)
    assert campaign.summary["outcomes"]["passed"] > 0.6 * cases
    assert not campaign.notes("unconfirmed")


def test_an_out_argument_is_read_with_the_lazy_bit_that_the_kernel_left(run, kernel_file):
    target = kernel_file("""
        import torch

        def kernel(x, *, out):
            out.copy_(x)
            torch._C._set_conj(out, not out.is_conj())  # As PyTorch's SVD does on CUDA.
            return out
    """)
    campaign = run(target, "conj_physical.out", "--dtypes", "complex64", "--cases", 48, status=0)
    assert campaign.summary["outcomes"]["passed"] > 24


@pytest.mark.parametrize(("neighbour", "status"), [("0x7FFF if nan else old", 0), ("0x7FFF", 1)])
def test_a_paired_atomic_may_add_zero_past_a_fresh_output(run, kernel_file, neighbour, status):
    target = kernel_file(f"""
        import ctypes, torch

        def kernel(x):
            out = torch.empty(x.shape, dtype=x.dtype).copy_(-x)
            if out.numel() % 2:
                other_half = ctypes.c_uint16.from_address(out.data_ptr() + out.nbytes)
                old = other_half.value
                nan = old & 0x7FFF > 0x7C00
                other_half.value = {neighbour}
            return out
    """)
    run(target, "neg", "--dtypes", "float16", "--cases", 48, status=status)


def test_time_inside_a_linked_compiler_is_no_hang(run, kernel_file, tmp_path):
    source = "#include <unistd.h>\nvoid compile(void) { for (int i = 0; i < 30; ++i) usleep(1e5); }"
    command = ["cc", "-x", "c", "-", "-shared", "-fPIC", "-o", tmp_path / "libnvrtc.so.12"]
    subprocess.run(command, input=source, text=True, check=True)
    target = kernel_file("""
        import ctypes, functools, pathlib

        nvrtc = ctypes.CDLL(pathlib.Path(__file__).with_name("libnvrtc.so.12"))
        compile_for = functools.cache(lambda is_contiguous: nvrtc.compile())

        def kernel(x):
            compile_for(x.is_contiguous())
            return -x
    """)
    campaign = run(target, "neg", "--cases", 8, "--timeout", "1s", status=0)
    assert campaign.summary["outcomes"] == {"passed": 8}


def test_a_first_call_that_is_slow_in_every_worker_is_no_hang(run, kernel_file):
    target = kernel_file("""
        import functools, time

        set_up = functools.cache(lambda: time.sleep(2))

        def kernel(x):
            set_up()
            return -x
    """)
    flags = ["--cases", 8, "--timeout", "1s", "--shrink-budget", 0]
    campaign = run(target, "neg", *flags, status=0)
    assert campaign.summary["outcomes"] == {"passed": 7, "not_exercised": 1}
    assert campaign.notes("slow")


def test_a_triton_that_runs_nothing_is_named_once(tmp_path):
    (tmp_path / "sabotage.py").write_text(
        "from triton.runtime.interpreter import InterpreterBuilder\n"
        "InterpreterBuilder.set_grid_dim = None\n"
    )
    flags = ["--op", "relu", "--import", "sabotage.py", "--cases", 200]
    done = layoutfuzz("run", "--target", TUTORIAL_RELU, *flags, cwd=tmp_path, status=3)
    assert done.stderr.count("Triton cannot run even a trivial kernel") == 1
    assert not list(tmp_path.glob("layoutfuzz-out/findings/*"))


@pytest.mark.gpu
def test_a_triton_that_compiles_nothing_is_named_once(tmp_path):
    assembler = tmp_path / "ptxas"
    assembler.write_text('#!/bin/sh\n[ "$1" = --version ] && echo "release 12.8, V12.8.93"\n')
    assembler.chmod(0o755)
    broken = ["--env", f"TRITON_PTXAS_PATH={assembler}", "--env", f"TRITON_CACHE_DIR={tmp_path}"]
    flags = ["--op", "relu", "--device", "cuda", "--cases", 200, *broken]
    done = layoutfuzz("run", "--target", TUTORIAL_RELU, *flags, cwd=tmp_path, status=3)
    assert done.stderr.count("Triton cannot run even a trivial kernel") == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("ctypes.CDLL('libabsent_runtime.so')", "libabsent_runtime.so"),
        ("import absent_extension", "absent_extension"),
        ("ctypes.CDLL(None).runtime_start()", "runtime_start"),
        ("None.queue", "has no attribute 'queue'"),
    ],
)
def test_what_breaks_every_operator_alike_is_one_message(kernel_file, tmp_path, body, cause):
    target = kernel_file(f"import ctypes\ndef kernel(x):\n    {body}\n")
    flags = ["--op", "neg,abs,sin,cos", "--cases", 8, "--dtypes", "fp32", "--out", tmp_path / "out"]
    done = layoutfuzz("run", "--target", target, *flags, status=3)
    assert cause in done.stderr.splitlines()[-1]
    assert not Campaign(tmp_path / "out").findings


def test_an_error_before_the_broken_thing_does_not_outrank_it(kernel_file, tmp_path):
    target = kernel_file(
        "def kernel(x):\n    1 / (x.storage_offset() == 0)\n    import absent_extension\n"
    )
    flags = ["--op", "neg", "--cases", 200, "--out", tmp_path / "out"]
    done = layoutfuzz("run", "--target", target, *flags, status=3)
    assert "absent_extension" in done.stderr.splitlines()[-1]
    assert Campaign(tmp_path / "out").identities == {("error", "self: offset")}


def test_it_is_one_finding_where_other_operators_work(kernel_file, tmp_path):
    target = kernel_file("def kernel(x, works):\n    return -x if works else None.queue\n")
    specs = [
        {"ops": name, "args": {"x": "shape()", "works": name == "sound"}}
        for name in ("first", "second", "third", "sound")
    ]
    (tmp_path / "specs.json").write_text(json.dumps(specs))
    flags = ["--spec", tmp_path / "specs.json", "--cases", 8, "--out", tmp_path / "out"]
    layoutfuzz("run", "--target", target, *flags, status=1)
    campaign = Campaign(tmp_path / "out")
    assert (len(campaign.findings), len(campaign.notes("broken"))) == (1, 2)


@pytest.mark.cold_start
def test_a_limit_on_the_address_space_leaves_the_kernel_room(kernel_file, tmp_path):
    target = kernel_file("""
        import mmap
        def kernel(x):
            mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE, mmap.PROT_READ).close()
            return -x
    """)

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))

    flags = ["--op", "neg", "--cases", 32, "--out", tmp_path / "out"]
    layoutfuzz("run", "--target", target, *flags, preexec_fn=limit, status=0)
