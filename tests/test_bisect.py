"""`bisect` finds the commit that planted a fault, and leaves the user's checkout alone."""

import os
import subprocess

import pytest
from conftest import BUILD, ROOT, Campaign, layoutfuzz

RIGHT = "def kernel(x):\n    return -x\n"
WRONG = "def kernel(x):\n    return -x if x.is_contiguous() else x * 1\n"
BROKEN = "def kernel(x:\n"


def git(folder, *words, **options):
    done = subprocess.run(["git", "-C", folder, *words], capture_output=True, check=True, **options)
    return done.stdout.decode()


def make_repository(folder, commits):
    """Each commit is all its files, by name. Returns their hashes, oldest first."""
    stream = ""
    for number, files in enumerate(commits):
        stream += f"commit refs/heads/main\ncommitter t <t@example.org> {number + 1} +0000\n"
        stream += f"data <<END\nChange {number}\nEND\ndeleteall\n"
        for name, text in files.items():
            stream += f"M 100644 inline {name}\ndata <<END\n{text}\nEND\n"
    git(folder.parent, "init", "-b", "main", folder)
    git(folder, "fast-import", input=stream.encode())
    git(folder, "reset", "--hard")
    return git(folder, "rev-list", "--reverse", "HEAD").split()


def find(target, out, **options):
    flags = ["--op", "neg", "--dtypes", "fp32", "--cases", 200, "--fail-fast", "--out", out]
    layoutfuzz("run", "--target", target, *flags, status=1, **options)
    return Campaign(out).files[0]


def test_one_commit_among_200_past_those_that_do_not_load(tmp_path):
    repository = tmp_path / "kernels"
    sources = [BROKEN if 90 <= n < 120 else WRONG if n >= 137 else RIGHT for n in range(200)]
    hashes = make_repository(repository, [{"ops/neg.py": source} for source in sources])
    file = find("py:ops/neg.py:kernel", tmp_path / "out", cwd=repository)
    (repository / "ops/neg.py").write_text("# Work in progress\n")
    done = layoutfuzz("bisect", file, "--repo", ".", "--good", hashes[0], cwd=repository, status=0)
    assert done.stdout.splitlines()[-1] == hashes[137]
    assert "skip " in done.stderr and "does not load" in done.stderr
    assert done.stderr.count("\n") < 20
    assert (repository / "ops/neg.py").read_text() == "# Work in progress\n"
    assert git(repository, "worktree", "list").count("\n") == 1


def test_an_installed_copy_never_stands_in_for_a_commit(tmp_path):
    """The commits without the package would be bad if they fell back on today's."""
    commits = [{"src/lib/__init__.py": source} for source in [RIGHT] * 7 + [WRONG] * 2]
    commits[2:6] = [{"README": "Moved"}] * 4
    hashes = make_repository(tmp_path / "repository", commits)
    (tmp_path / "installed/lib").mkdir(parents=True)
    (tmp_path / "installed/lib/__init__.py").write_text(WRONG)
    (tmp_path / "wrapper.py").write_text("from lib import kernel\n")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "installed")}}
    file = find("py:wrapper.py:kernel", tmp_path / "out", **options)
    done = layoutfuzz("bisect", file, "--repo", "repository", "--good", "HEAD~8", **options)
    assert done.stdout.splitlines()[-1] == hashes[7], done.stderr
    assert "skip " in done.stderr


def test_the_target_s_file_is_followed_through_a_rename(tmp_path):
    sources = [RIGHT] * 2 + [WRONG] * 4
    commits = [{"old.py" if n < 4 else "ops/new.py": source} for n, source in enumerate(sources)]
    hashes = make_repository(tmp_path / "kernels", commits)
    file = find("py:ops/new.py:kernel", tmp_path / "out", cwd=tmp_path / "kernels")
    done = layoutfuzz("bisect", file, "--good", hashes[0], cwd=tmp_path / "kernels", status=0)
    assert done.stdout.splitlines()[-1] == hashes[2]


def test_a_library_is_built_in_each_commit(tmp_path):
    source = (ROOT / "tests/compiled/straying.c").read_text()
    sources = [source, "#error", source, "#define IGNORES_STRIDE\n" + source]
    hashes = make_repository(tmp_path / "c", [{"neg.c": each} for each in sources])
    build = f"cc -shared -fPIC -I{BUILD}/include neg.c -o neg.so"
    subprocess.run(build, shell=True, check=True, cwd=tmp_path / "c")
    file = find("lib:c/neg.so", tmp_path / "out", cwd=tmp_path)
    command = ["bisect", file, "--repo", tmp_path / "c", "--good", hashes[0]]
    assert "say how with --build" in layoutfuzz(*command, status=2).stderr
    assert layoutfuzz(*command, "--build", build, status=0).stdout.splitlines()[-1] == hashes[3]


@pytest.mark.parametrize(
    ("good", "bad", "status", "message"),
    [
        ("HEAD~1", "HEAD", 2, "--good: the reproducer fails there too"),
        ("HEAD~4", "HEAD~3", 2, "--bad: the reproducer does not fail there"),
        ("HEAD", "HEAD~1", 2, "does not come before"),
        ("nowhere", "HEAD", 2, "has no commit 'nowhere'"),
        ("HEAD~4", "HEAD", 3, "The first bad commit is one of these"),
    ],
)
def test_no_commit_is_named_on_a_guess(tmp_path, good, bad, status, message):
    repository = tmp_path / "kernels"
    make_repository(repository, [{"k.py": each} for each in [RIGHT, RIGHT, BROKEN, WRONG, WRONG]])
    file = find(f"py:{repository}/k.py:kernel", tmp_path / "out")
    flags = ["--repo", repository, "--good", good, "--bad", bad]
    done = layoutfuzz("bisect", file, *flags, status=status)
    assert message in done.stdout + done.stderr
