"""lib: targets, the libFuzzer engine, AddressSanitizer and bench."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import BUILD, PROGRAM, ROOT, layoutfuzz, needs_libfuzzer

SOURCES = ROOT / "tests" / "compiled"
COVERAGE = "-fsanitize=fuzzer-no-link"
GUIDED = ["--engine", "libfuzzer"]


def build(folder, compiler, source, *flags):
    library = folder / "kernels.so"
    common = ["-O2", "-g", "-shared", "-fPIC", f"-I{BUILD}/include"]
    subprocess.run([compiler, *common, *flags, source, "-o", library], check=True)
    return f"lib:{library}"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """examples/c_kernel, built outside the checkout against the installed package."""
    folder = tmp_path_factory.mktemp("example")
    shutil.copytree(ROOT / "examples" / "c_kernel", folder / "source")
    for arguments in (
        ["--install", BUILD, "--component", "kernel_interface", "--prefix", "prefix"],
        ["-S", "source", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={folder}/prefix"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *arguments], cwd=folder, check=True)
    return f"lib:{folder}/build/librow_sum.so"


def test_the_example_s_fault_is_found(run, example):
    campaign = run(example, "cumsum", "--cases", 400, "--fail-fast", status=1)
    assert campaign.findings[0]["size"] <= 4
    assert campaign.findings[0]["trigger"] == "self: non_contiguous_last_dim"


def test_a_library_s_own_spec_stands_where_pytorch_has_only_other_overloads(run, tmp_path):
    source = (ROOT / "tests/fixtures/format1/kernel.c").read_text()
    (tmp_path / "kernel.c").write_text(source.replace("demo::scale", "transpose"))
    target = build(tmp_path, "cc", tmp_path / "kernel.c")
    campaign = run(target, "transpose", "--cases", 8, "--shrink-budget", 0, status=1)
    assert list(campaign.summary["operators"]) == ["custom::transpose"]


def test_bench_times_only_the_layouts_that_pass(tmp_path, example):
    plan = ["--shape", "64x48", "--repeats", 3, "--layouts", "packed,stepped,padded"]
    done = layoutfuzz("bench", "--target", example, *plan, "--out", tmp_path, status=1)
    report = json.loads((tmp_path / "bench.json").read_text())
    packed, stepped, padded = report["benchmarks"][0]["rows"]
    assert stepped["candidate"]["outcome"] == "failed"
    assert "median_seconds" not in stepped["candidate"]
    assert "median_seconds" in stepped["against"]
    for row in (packed, padded):
        assert row["bytes"] == 2 * 64 * 48 * 4
        times = [row["candidate"][f"{key}_seconds"] for key in ("p10", "median", "p90")]
        assert times == sorted(times)
    assert (tmp_path / "bench.md").read_text() == done.stdout
    assert "stepped" in "".join(ElementTree.parse(tmp_path / "bench.svg").getroot().itertext())


def test_a_baseline_that_crashes_hides_nothing_of_the_kernel(tmp_path, example):
    plan = ["--shape", "64x48", "--repeats", 1, "--layouts", "packed,stepped", "--out", tmp_path]
    (tmp_path / "baseline.py").write_text("import os\ndef cumsum(*args, **kwargs): os.abort()\n")
    against = f"py:{tmp_path / 'baseline.py'}:cumsum"
    layoutfuzz("bench", "--target", example, "--against", against, *plan, status=1)
    packed, stepped = json.loads((tmp_path / "bench.json").read_text())["benchmarks"][0]["rows"]
    assert "median_seconds" in packed["candidate"]
    assert stepped["candidate"]["outcome"] == "failed"
    assert packed["against"]["outcome"] == stepped["against"]["outcome"] == "failed"


def test_a_torch_library_operator_is_held_to_its_namesake(run):
    target = f"lib:{BUILD}/tests/libtorch_library.so"
    (finding,) = run(target, "aten::neg", "--cases", 64, "--fail-fast", status=1).findings
    assert finding["trigger"] == "self: non_contiguous"


KERNEL = """#include <layoutfuzz/kernel.h>
LfStatus absent(LfCall*);
static LfStatus idle(LfCall* call) { return LF_OK; }
"""
UNLOADABLE = {
    "has no symbol layoutfuzz_library": KERNEL,
    "undefined symbol: absent": KERNEL + 'LF_KERNELS({"neg", absent})',
    "built for ABI version 99": "#define LF_ABI_VERSION 99\n"
    + KERNEL
    + 'LF_KERNELS({"neg", idle})',
    "(Segmentation fault) while it loaded the target": (
        "__attribute__((constructor)) void start(void) { *(volatile int*)8 = 1; }"
    ),
}


@pytest.mark.parametrize("message", UNLOADABLE)
def test_a_library_that_does_not_load_is_explained(tmp_path, message):
    source = tmp_path / "kernels.c"
    source.write_text(UNLOADABLE[message])
    done = layoutfuzz("run", "--target", build(tmp_path, "cc", source), cwd=tmp_path, status=3)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("compiler", "flags", "engine"),
    [("cc", [], []), pytest.param("clang", [COVERAGE], GUIDED, marks=needs_libfuzzer)],
)
def test_address_sanitizer_sees_gaps_and_margins(
    run, tmp_path, monkeypatch, compiler, flags, engine
):
    build(tmp_path, compiler, SOURCES / "vectors.c", "-fsanitize=address", *flags)
    monkeypatch.setenv("HOME", str(tmp_path))
    target = "lib:~/kernels.so"  # As its reproducers name it.
    # Naming the lines of each report would take most of the time.
    settings = ["--env", "ASAN_OPTIONS=symbolize=0", "--dtypes", "float32", "--max-elements", 64]
    ops = "abs,relu" if engine else "abs,neg"
    findings = run(target, ops, *engine, *settings, "--cases", 2000 if engine else 100, status=1)
    assert {finding["op"] for finding in findings.findings} == {"aten::" + ops[4:]}
    for finding in findings.findings:
        assert finding["kind"] == "crash"
        assert "AddressSanitizer: use-after-poison" in finding["verdict"]["symptoms"][0]["log"]


@needs_libfuzzer
def test_libfuzzer_finds_a_magic_pitch_and_keeps_it_in_the_corpus(run, tmp_path):
    target = build(tmp_path, "clang++", SOURCES / "magic_pitch.cpp", COVERAGE)
    flags = [*GUIDED, "--corpus", tmp_path / "corpus", "--fail-fast"]
    (finding,) = run(target, "neg", *flags, "--cases", 10_000_000, status=1).findings
    tensor = finding["case"]["args"]["self"]
    assert (tensor["sizes"], tensor["strides"][0]) == ([1, 173], 4099)

    # What an older build needed, or what two nights both found.
    folder = tmp_path / "corpus" / "aten-neg"
    inputs = [file.read_bytes() for file in folder.iterdir()]
    for index, data in enumerate(inputs):
        (folder / f"twin{index}").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    (folder / "README").write_text("Not an input.")
    night = run(target, "neg", *flags, "--minimise-corpus", "--cases", len(inputs) + 100, status=1)
    assert night.findings[0]["id"] == finding["id"]
    assert 10 < len(list(folder.iterdir())) < len(inputs) + 10
    assert (folder / "README").exists()


@needs_libfuzzer
def test_layout_features_guide_a_plain_build_past_its_faults(run, tmp_path):
    target = build(tmp_path, "cc", SOURCES / "vectors.c")
    flags = [*GUIDED, "--cases", 4000, "--dtypes", "float32", "--max-elements", 64, "--jobs", 2]
    campaign = run(target, "abs,square", *flags, status=1)
    assert {(finding["op"], finding["kind"] == "crash") for finding in campaign.findings} == {
        ("aten::square", True),
        ("aten::square", False),
    }
    assert campaign.summary["cases"] > 7900
    assert len(list((campaign.out / "corpus" / "aten-abs").iterdir())) > 20


@needs_libfuzzer
def test_a_guided_run_tries_extreme_values_too(run, kernel_file):
    target = kernel_file("""
        def kernel(x):
            return (x.exp() - (-x).exp()) / (x.exp() + (-x).exp())
    """)
    flags = [*GUIDED, "--dtypes", "float32", "--cases", 4000, "--fail-fast"]
    assert "self: large" in run(target, "tanh", *flags, status=1).findings[0]["trigger"]


def test_a_build_without_libfuzzer_says_what_to_install(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(PROGRAM, tmp_path / "bin")
    (tmp_path / "python").symlink_to(BUILD / "python")
    command = ["bin/layoutfuzz", "run", "--target", "aten", "--op", "neg", *GUIDED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 3
    assert "libclang-rt-dev" in done.stderr
    assert not (tmp_path / "layoutfuzz-out").exists()
