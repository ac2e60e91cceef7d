"""The `cutlass` target: make_gmma_desc and make_umma_desc, compiled for the host.

Their layouts are types and their refusals are static_asserts, so each tile costs a compile. Tiles
are compiled in batches against a precompiled header, and every answer is kept on disk.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from layoutfuzz._adapters.protocol import Context
from layoutfuzz._cache import cache_root
from layoutfuzz._standalone.cutlass_source import (
    PRELUDE,
    compiler_command,
    find_cuda,
    find_cutlass,
    refusals_in,
    statement_for,
)
from layoutfuzz._worker.reply import Ending, LaunchMode, Reply

_ENCODERS = {"tile::gmma_descriptor": "gmma", "tile::umma_descriptor": "umma"}

Answer = int | str  # A descriptor, or the compiler's refusal.


class CompilerError(Exception):
    """The compiler failed for a reason that is not the tile's."""


class CutlassAdapter:
    compiles = True
    is_interpreted = False
    may_call_custom_ops = False
    module = None

    def __init__(self, name: str, context: Context) -> None:
        self._progress = context.progress
        self._command = compiler_command()
        headers = find_cutlass()
        defined = (headers / "cutlass" / "version.h").read_text()
        self.version = ".".join(re.findall(r"define CUTLASS_(?:MAJOR|MINOR|PATCH) (\d+)", defined))
        # An edit to any header invalidates the cache.
        files = [Path(self._command[0]), find_cuda() / "cuda_runtime_api.h"]
        files += sorted(f for part in ("cute", "cutlass") for f in (headers / part).rglob("*.h*"))
        stamps = [(str(file), file.stat().st_mtime_ns, file.stat().st_size) for file in files]
        key = hashlib.sha256(repr((self._command, PRELUDE, stamps)).encode()).hexdigest()[:16]
        self._cache = cache_root() / f"cutlass-{self.version}-{key}"
        try:
            self._precompile()
        except (OSError, CompilerError) as error:
            raise ImportError(f"cannot compile CUTLASS {self.version}: {error}") from None

    @staticmethod
    def preload(name: str, device: str) -> None:
        """It imports nothing."""

    def operators(self) -> list[str]:
        return list(_ENCODERS)

    def caller(self, schema: str) -> CutlassEncoder:
        name = json.loads(schema)["name"]
        if name not in _ENCODERS:
            raise ImportError(f"the target cutlass does not have {name}")
        return CutlassEncoder(self, _ENCODERS[name])

    def provenance(self) -> None:
        """Each finding names the version in a remark."""

    def answer(self, statement: str, upcoming: Sequence[str]) -> Answer:
        if not self._file_of(statement).exists():
            batch = dict.fromkeys([statement, *upcoming])
            self._compile([each for each in batch if not self._file_of(each).exists()])
        kept = self._file_of(statement).read_text()
        return int(kept) if kept.isdecimal() else kept

    def _file_of(self, statement: str) -> Path:
        return self._cache / hashlib.sha256(statement.encode()).hexdigest()[:32]

    def _keep(self, statement: str, answer: str, scratch: Path) -> None:
        (scratch / "answer").write_text(answer)
        (scratch / "answer").replace(self._file_of(statement))

    def _run(self, command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
        self._progress.report(True)
        try:
            plain = {**os.environ, "LC_ALL": "C"}
            return subprocess.run(command, cwd=folder, env=plain, capture_output=True, text=True)
        finally:
            self._progress.report(False)

    def _precompile(self) -> None:
        self._cache.mkdir(parents=True, exist_ok=True)
        with (self._cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (self._cache / "prelude.h.gch").exists():
                return
            (self._cache / "prelude.h").write_text(PRELUDE)
            command = [*self._command, "-x", "c++-header", "prelude.h", "-o", "unfinished"]
            done = self._run(command, self._cache)
            if done.returncode != 0:
                raise CompilerError(done.stderr[-2000:])
            (self._cache / "unfinished").replace(self._cache / "prelude.h.gch")

    def _compile(self, statements: list[str]) -> None:
        """GCC reports an error that two tiles share only once, so this may take several rounds."""
        with tempfile.TemporaryDirectory(dir=self._cache) as name:
            scratch = Path(name)
            while statements:
                lines = ['#include "../prelude.h"', "int main() {", *statements, "}\n"]
                (scratch / "tiles.cpp").write_text("\n".join(lines))
                done = self._run([*self._command, "tiles.cpp", "-o", "tiles"], scratch)
                if done.returncode == 0:
                    return self._collect(statements, scratch)
                refused = {lines[n - 1]: why for n, why in refusals_in(done.stderr).items()}
                if not refused.keys() & set(statements):
                    raise CompilerError(done.stderr.strip()[-300:])
                for statement, why in refused.items():
                    self._keep(statement, why, scratch)
                statements = [each for each in statements if each not in refused]
        return None

    def _collect(self, statements: list[str], scratch: Path) -> None:
        done = self._run([str(scratch / "tiles")], scratch)
        numbers = done.stdout.split()
        if done.returncode != 0 or len(numbers) != len(statements):
            raise CompilerError(f"the compiled encoder printed {(done.stdout + done.stderr)[:200]}")
        for statement, number in zip(statements, numbers, strict=True):
            self._keep(statement, number, scratch)


class CutlassEncoder:
    """Its last argument lists the arguments of the calls to come, to compile in one batch."""

    def __init__(self, target: CutlassAdapter, encoder: str) -> None:
        self._target, self._encoder = target, encoder

    def __call__(self, values: list[Any], device: str, tuning: int) -> Reply:
        *arguments, upcoming = values
        statement, *others = (statement_for(self._encoder, each) for each in [arguments, *upcoming])
        try:
            answer = self._target.answer(statement, others)
        except (OSError, CompilerError) as error:
            return Reply(Ending.CANNOT_RUN, [], f"cannot compile: {error}")
        if isinstance(answer, str):
            return Reply(Ending.DECLINED, [], answer)
        return Reply(Ending.RETURNED, [torch.tensor(answer, dtype=torch.uint64)])

    def launch_mode(self) -> LaunchMode:
        return LaunchMode(is_interpreted=False, is_autotuned=False)

    def remarks(self) -> list[str]:
        return [f"make_{self._encoder}_desc of CUTLASS {self._target.version}, run on the host"]
