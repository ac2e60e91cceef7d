"""A Triton, PyTorch or FlagGems whose internals have changed gives no false verdict."""

import json

import pytest
from conftest import DEVICES, KERNELS, Campaign, layoutfuzz

# As libraries do: without a word, whatever goes wrong.
FALLS_BACK = f"""
    import sys
    sys.path.insert(0, "{KERNELS}")
    try:
        from planted_triton import unmasked_store
    except Exception:
        unmasked_store = None

    def kernel(x):
        try:
            return unmasked_store(x)
        except Exception:
            return -x
"""
IMPORTS_LATE = f"""
    import sys
    sys.path.insert(0, "{KERNELS}")

    def kernel(x):
        try:
            return __import__("planted_triton").sound(x)
        except Exception:
            return -x
"""
INTERPRETER = "triton.runtime.interpreter"
CHANGES = {
    "a patched name is gone": (INTERPRETER, "del module._patch_lang_tensor"),
    "a patched function is called otherwise": (
        INTERPRETER,
        "module.GridExecutor.__call__ = lambda *a, **k: module._implicit_cvt(1, 2)",
    ),
    "a patch has no effect": (
        INTERPRETER,
        "own = module.FunctionRewriter.ast_transformer\n"
        "module.FunctionRewriter.__init__ = (lambda init: lambda self, *a, **k: (\n"
        "    init(self, *a, **k), setattr(self, 'ast_transformer', own))[0]\n"
        ")(module.FunctionRewriter.__init__)",
    ),
    "the autotuner ignores its configs": (
        "triton.runtime.autotuner",
        "module.Autotuner.run = lambda self, *a, **k: self.fn.run(*a, **k, STEP=1)",
    ),
}


@pytest.fixture
def on_fork(tmp_path):
    """on_fork(module, change, target, ...) runs with `change` applied as that module loads."""

    def start(module, change, target, *flags, status):
        (tmp_path / "fork.py").write_text(
            "import sys\nfrom layoutfuzz._import_hooks import after_import\n"
            f"name, change = {module!r}, {change!r}\n"
            "after_import(name, lambda: exec(change, {'module': sys.modules[name]}))"
        )
        search = ["--target", target, "--op", "neg", "--dtypes", "float32", "--cases", 32, *flags]
        where = ["--import", tmp_path / "fork.py", "--out", tmp_path / "out"]
        done = layoutfuzz("run", *search, *where, status=status)
        return done.stdout + done.stderr

    return start


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_triton_is_one_message_and_no_silent_pass(on_fork, kernel_file, change):
    said = on_fork(*CHANGES[change], kernel_file(FALLS_BACK), status=3)
    (line,) = said.splitlines()
    assert "layoutfuzz cannot work with this Triton 3." in line


def test_the_same_holds_for_a_kernel_that_is_imported_in_its_call(on_fork, kernel_file):
    said = on_fork(*CHANGES["a patch has no effect"], kernel_file(IMPORTS_LATE), status=3)
    assert "layoutfuzz cannot work with this Triton" in said


def test_a_kernel_without_triton_is_tested_all_the_same(on_fork, kernel_file):
    target = kernel_file("__import__('triton')\ndef kernel(x): return -x")
    assert "No findings" in on_fork(*CHANGES["a patched name is gone"], target, status=0)


def test_an_old_triton_is_named(on_fork, kernel_file):
    change = "import sys; sys.modules['triton'].__version__ = '3.1.0'"
    said = on_fork("triton.runtime", change, kernel_file(FALLS_BACK), status=3)
    assert "needs Triton 3.2 or newer, not 3.1.0" in said


@pytest.mark.parametrize("device", DEVICES)
def test_without_a_watch_the_fault_is_found_and_the_loss_is_stated(on_fork, tmp_path, device):
    module, change = {
        "cpu": (INTERPRETER, "del module.InterpreterBuilder.create_atomic_rmw"),
        "cuda": ("triton", "del module.compile"),
    }[device]
    target = f"py:{KERNELS / 'planted_triton.py'}:unmasked_store"
    said = on_fork(module, change, target, "--fail-fast", "--device", device, status=1)
    assert "findings in Triton kernels get no source line, since Triton 3." in said
    campaign = Campaign(tmp_path / "out")
    assert any("no source line" in note["reason"] for note in campaign.notes("check_off"))
    (finding,) = campaign.findings
    assert (finding["kind"], finding.get("site")) == ("stray_write", None)


@pytest.mark.parametrize(("holder", "is_slow"), [("interpreter_builder", False), ("np", True)])
def test_a_front_end_with_state_is_never_replayed(on_fork, holder, is_slow):
    """State in the builder ends that builtin's trace. State elsewhere fails the self-check."""
    change = (
        f"holder = module.{holder}\n"
        "module.InterpreterBuilder.set_grid_idx = lambda _, *ids: setattr(holder, 'ids', ids)\n"
        "module.TritonSemantic.program_id = lambda self, axis: self.to_tensor(holder.ids[axis])"
    )
    said = on_fork(INTERPRETER, change, f"py:{KERNELS / 'planted_triton.py'}:sound", status=0)
    assert ("Triton's interpreter runs several times more slowly, since" in said) == is_slow


def test_a_changed_pytorch_raises_nothing_in_the_users_import(on_fork, kernel_file):
    target = kernel_file("import torch.utils.cpp_extension\ndef kernel(x): return -x")
    module, change = "torch.utils.cpp_extension", "del module._jit_compile"
    said = on_fork(module, change, target, status=0)
    assert "the time to build a PyTorch extension counts towards --timeout" in said


def test_a_check_that_pytorch_has_no_means_for_is_no_finding(run, kernel_file):
    target = kernel_file("""
        import torch

        del torch.compiler.is_compiling

        @torch.library.custom_op("forked::neg", mutates_args=())
        def neg(x: torch.Tensor) -> torch.Tensor:
            return -x

        def kernel(x):
            return torch.ops.forked.neg(x)
    """)
    campaign = run(target, "neg", "--dtypes", "float32", "--cases", 96, status=0)
    assert any("is_compiling" in note["reason"] for note in campaign.notes("not_exercised"))


def test_a_flaggems_whose_cache_has_changed_is_named(on_fork):
    change = "module.LibEntry.__getitem__ = lambda self, grid: lambda *a, **k: None"
    said = on_fork("flag_gems.utils.libentry", change, "flaggems", status=3)
    assert "FlagGems 5.0.2 cannot run a trivial kernel under layoutfuzz" in said


@pytest.mark.parametrize("device", DEVICES)
def test_the_self_check_finds_every_planted_fault(device):
    oracles = json.loads(layoutfuzz("env", "--device", device, status=0).stdout)["oracles"]
    assert list(oracles["off"]) == (["streams"] if device == "cpu" else [])
    assert {"stray_read", "output_overrun", "guard_pages", "triton_sites"} < set(oracles["works"])
