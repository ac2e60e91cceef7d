"""`pytest --layoutfuzz-record PACKAGE`: records the run's calls, and fuzzes them as it ends."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from layoutfuzz._program import find_program
from layoutfuzz._record.folder import MANIFEST, Folder
from layoutfuzz._record.start import Recording
from layoutfuzz._record.summary import finish
from layoutfuzz._results import CannotTestError, UsageError


class RecordThenFuzz:
    """Under xdist every process has one, and records into the same folder. The first one fuzzes."""

    def __init__(
        self, config: pytest.Config, packages: Sequence[str], root: Path, flags: Mapping[str, str]
    ) -> None:
        self._packages, self._flags = packages, flags
        self._calls, self._campaign = root / "calls", root / "recorded"
        self._is_worker = hasattr(config, "workerinput")
        self._directory = config.invocation_params.dir  # A test may change it.
        folder = Folder(self._directory / self._calls)
        # Only this run's calls are to be fuzzed.
        for earlier, mark in (self._calls, MANIFEST), (self._campaign, "summary.json"):
            if not self._is_worker and (self._directory / earlier / mark).exists():
                shutil.rmtree(self._directory / earlier)
        try:
            self._program = find_program()
            folder.prepare()
        except (UsageError, CannotTestError) as error:
            raise pytest.UsageError(str(error)) from None
        self._recording = Recording(packages, folder)
        self._recording.start()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Iterator[None]:
        yield  # So that the tests' own summary comes first.
        self._recording.stop()
        if self._is_worker:
            return
        os.chdir(self._directory)
        recorded = finish(Folder(self._calls), self._packages)
        terminal: Any = session.config.get_terminal_writer()
        terminal.sep("=", "layoutfuzz")
        terminal.line(recorded.text)
        if session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return
        if not recorded.entry_points:
            terminal.line(f"No call of {', '.join(self._packages)} was recorded", red=True)
        if not recorded.entry_points or self._fuzz(recorded.target, terminal) != 0:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _fuzz(self, target: str, terminal: Any) -> int:
        command = [str(self._program), "run", "--target", target, "--out", str(self._campaign)]
        command += [f"--{name}={value}" for name, value in self._flags.items()]
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "LAYOUTFUZZ_PYTHON": sys.executable},
            errors="replace",
        ) as process:
            for line in process.stdout or []:
                terminal.write(line, flush=True)
        return process.returncode
