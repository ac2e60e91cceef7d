"""What goes wrong before the first case gives one clear message and the documented exit status."""

import json
import os

import pytest
from conftest import layoutfuzz

BAD_INPUT, CANNOT_TEST = 2, 3
FILES = {
    "kernels.py": "def my_argmin(self): ...\n",
    "needs_more.py": "import os\nimport absent_dependency\n",
    "unfinished.py": "def kernel(:\n",
}
MISTAKES = {
    "operator": (
        "--target aten --op argmn",
        BAD_INPUT,
        "unknown operator 'argmn'; did you mean 'argmin'?",
    ),
    "flag": ("--target aten --csaes 3", BAD_INPUT, "did you mean '--cases'?"),
    "file": ("--target py:absent.py:kernel", CANNOT_TEST, "absent.py: there is no such file"),
    "import": (
        "--target py:needs_more.py:kernel",
        CANNOT_TEST,
        "No module named 'absent_dependency' (needs_more.py, line 2)",
    ),
    "syntax": ("--target py:unfinished.py:kernel", CANNOT_TEST, "(unfinished.py, line 1)"),
    "name": ("--target py:kernels.py:my_argmn", CANNOT_TEST, "did you mean 'my_argmin'?"),
    "no_name": ("--target py:kernels.py", BAD_INPUT, "should read py:FILE.py:NAME"),
    "absent_device": ("--target aten --device cuda", CANNOT_TEST, "'cuda' is not available"),
    "unknown_device": ("--target aten --device npu", CANNOT_TEST, "needs --import MODULE"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_one_message_and_nothing_left_behind(mistake, tmp_path):
    flags, status, message = MISTAKES[mistake]
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = layoutfuzz("run", *flags.split(), status=status, cwd=tmp_path, env=no_gpu)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert line.startswith("layoutfuzz: error: ") and message in line
    assert not (tmp_path / "layoutfuzz-out").exists()


@pytest.mark.parametrize("literal", ["NaN", "-Infinity", "None", "True", "'text'"])
def test_a_python_literal_in_json_is_explained(literal, tmp_path):
    (tmp_path / "case.json").write_text(f'{{"op": "neg", "case": [1.5, {literal}]}}')
    done = layoutfuzz("replay", tmp_path / "case.json", status=BAD_INPUT)
    assert 'write true, false, null, "nan"' in done.stderr


@pytest.mark.gpu
@pytest.mark.parametrize(("visible", "device", "count"), [("0", "cuda", 1), ("", "cpu", 0)])
def test_only_visible_gpus_are_counted(visible, device, count):
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": visible}
    done = layoutfuzz("env", "--device", device, env=variables, status=0)
    assert json.loads(done.stdout)["gpu"]["count"] == count


def test_a_file_whose_import_fails_halfway_is_never_tested(kernel_file, tmp_path):
    target = kernel_file("""
        def kernel(x):
            return SCALE * x
        import absent_dependency
        SCALE = 2
    """)
    spec = {"ops": "scaled", "callable": target, "args": {"x": "[N]"}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    done = layoutfuzz("run", "--spec", "spec.json", "--cases", 8, cwd=tmp_path, status=CANNOT_TEST)
    assert "No module named 'absent_dependency'" in done.stdout + done.stderr
