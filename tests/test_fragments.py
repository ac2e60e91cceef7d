"""The fragments of python/layoutfuzz/_standalone, and the scripts that are made of them."""

import ast
import collections
import json
import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT, layoutfuzz

FOLDER = ROOT / "python" / "layoutfuzz" / "_standalone"
EXPORTER = ROOT / "reports" / "export"
MANIFEST = json.loads((FOLDER / "manifest.json").read_text())
MARKER = "# Exported scripts carry the rest of this file.\n"


def head_and_body(fragment):
    head, body = (FOLDER / f"{fragment}.py").read_text().split(MARKER)
    return head, body


def with_dependencies(fragments):
    """Each after those that it needs."""
    order = []
    for fragment in fragments:
        order += [*with_dependencies(MANIFEST[fragment]["fragments"]), fragment]
    return list(dict.fromkeys(order))


def assembled(fragments):
    order = with_dependencies(fragments)
    entries = {entry for fragment in order for entry in MANIFEST[fragment]["imports"]}
    imports = [
        f"from {module} import {name}\n" if name else f"import {module}\n"
        for module, _, name in (entry.partition(":") for entry in sorted(entries))
    ]
    return "".join([*imports, *(head_and_body(fragment)[1] for fragment in order)])


def names_defined_by(code):
    for node in ast.parse(code).body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (target.id for target in targets)
        else:
            yield from (alias.asname or alias.name for alias in node.names)


def assert_names_are_defined_once(folder):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache"]
    command += ["--target-version", "py310", "--select", "F811,F821", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_manifest_lists_what_each_fragment_imports():
    found = {}
    for file in FOLDER.glob("[a-z]*.py"):
        needs = found[file.stem] = {"imports": [], "fragments": []}
        _docstring, *statements = ast.parse(head_and_body(file.stem)[0]).body
        for node in statements:
            assert isinstance(node, (ast.Import, ast.ImportFrom)), f"{file.name}:{node.lineno}"
            if isinstance(node, ast.Import):
                needs["imports"] += map(ast.unparse, node.names)
            elif node.module.startswith("layoutfuzz"):
                needs["fragments"].append(node.module.removeprefix("layoutfuzz._standalone."))
            else:
                needs["imports"] += [f"{node.module}:{ast.unparse(name)}" for name in node.names]
    assert found == MANIFEST


def test_each_fragment_runs_with_only_what_it_declares(tmp_path):
    for fragment in MANIFEST:
        (tmp_path / f"fragment_{fragment}.py").write_text(assembled([fragment]))
    assert_names_are_defined_once(tmp_path)
    code = "import runpy, sys; sys.modules['layoutfuzz'] = None\n"
    code += "for file in sys.argv[1:]: runpy.run_path(file)"
    command = [sys.executable, "-c", code, *tmp_path.glob("*.py")]
    subprocess.run(command, env={**os.environ, "TRITON_INTERPRET": "1"}, check=True)


def test_fragments_and_templates_share_no_name():
    names = list(names_defined_by(assembled(MANIFEST)))
    templates = "".join(file.read_text() for file in EXPORTER.glob("*.py.in"))
    names += {*re.findall(r"^(?:def )?(\w+)(?:\(| =)", templates, re.M), "TUNING", "make_inputs"}
    assert [name for name, count in collections.Counter(names).items() if count > 1] == []


def test_the_exporter_uses_every_fragment_and_calls_each_by_its_name():
    sources = "".join(file.read_text() for file in EXPORTER.glob("*.cpp"))
    used = set(re.findall(r'\.use\("(\w+)"\)', sources))
    assert set(with_dependencies(used)) == set(MANIFEST)
    assert [each for each in used if each not in names_defined_by(head_and_body(each)[1])] == []


@pytest.mark.parametrize("form", ["python", "pytest"])
def test_the_scripts_of_the_corpus_are_complete(tmp_path, form):
    files = [file for file in (ROOT / "corpus").rglob("*.json") if '"verdict"' in file.read_text()]
    assert len(files) > 20
    for number, file in enumerate(files):
        script = layoutfuzz("export", file, "--as", form, status=0).stdout
        compile(script, file.name, "exec")
        assert not re.search(r"^\s*(from|import) layoutfuzz", script, re.M)
        (tmp_path / f"{number}-{file.stem}.py").write_text(script)
    assert_names_are_defined_once(tmp_path)


# It lacks a CPU kernel for float16.
@pytest.mark.parametrize("op", ["avg_pool3d.default", "avg_pool3d.out"])
def test_the_widened_reference_agrees_with_that_of_the_worker(run, kernel_file, tmp_path, op):
    """The fragment is the kernel here, so the worker's own widened reference judges it."""
    target = kernel_file(f"""
        import pathlib
        import torch
        from layoutfuzz._standalone.wherever_implemented import wherever_implemented

        class Native:
            _schema = torch.ops.aten.{op}._schema

            def __call__(this, /, *args, **kwargs):
                if "self" in kwargs and kwargs["self"].dtype == torch.float32:
                    pathlib.Path(__file__).with_name("widened").touch()
                out = kwargs.pop("out", None)  # PyTorch's own out= form ignores its strides.
                result = torch.ops.aten.avg_pool3d.default(*args, **kwargs)
                return result if out is None else out.copy_(result)

        kernel = wherever_implemented(Native(), "cpu", torch.float16)
    """)
    name = "aten::" + op.removesuffix(".default")
    campaign = run(target, name, "--cases", 200, "--dtypes", "float16", "--jobs", 1, status=0)
    assert (tmp_path / "widened").exists()
    assert campaign.summary["outcomes"]["passed"] > 50
    assert "declined" not in campaign.summary["outcomes"]


def test_the_widened_reference_hides_no_other_error():
    import torch

    scope = {}
    exec(assembled(["wherever_implemented"]), scope)
    product = scope["wherever_implemented"](torch.ops.aten.mm.default, "cpu", torch.float16)
    # Widening would give both one dtype, but the worker widens only for a missing kernel.
    with pytest.raises(RuntimeError, match="same dtype"):
        product(torch.ones(2, 2, dtype=torch.float16), torch.ones(2, 2))
