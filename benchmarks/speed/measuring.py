"""Timing calls and processes, and the rows that report it.

This imports no large library: a process inherits its parent's peak memory as the floor of its own.
"""

import csv
import importlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

Result = TypeVar("Result")

HEADER = ("Work", "Compared with", "Ours", "Theirs", "Theirs / ours", "Check")
UTTERKIN = ("-m", "utterkin")
_TRIAL_RECORDINGS = 60
_CORES = 2


def settle() -> None:
    """Give every process started from here the same two cores, and OpenBLAS its best kernel."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:_CORES])


@dataclass(frozen=True)
class Setup:
    corpora: Path
    baseline: Path
    trial: bool

    @property
    def components(self) -> int:
        return 16 if self.trial else 512

    def repeats(self, count: int) -> int:
        return 1 if self.trial else count

    def manifest(self, name: str) -> Path:
        """A corpus's manifest or, for a trial, a thinned copy in the current folder."""
        whole = self.corpora / name
        if not self.trial:
            return whole
        rows, thinned = read_manifest(whole), Path(whole.name).resolve()
        with thinned.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows[:: len(rows) // _TRIAL_RECORDINGS | 1])
        return thinned

    def signals(self) -> list[Any]:
        """Emo-DB's recordings, which are mono at 16 kHz."""
        import soundfile

        rows = read_manifest(self.manifest("emodb/all.csv"))
        return [soundfile.read(row["path"], dtype="float32")[0] for row in rows]


def read_manifest(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return [row | {"path": str(path.parent / row["path"])} for row in csv.DictReader(file)]


@dataclass(frozen=True)
class Check:
    """What shows that both sides did the same work."""

    text: str = ""
    holds: bool = True


def difference(ours: Any, theirs: Any, limit: float, of: str) -> Check:
    """The largest difference between two arrays, as a share of the largest of `theirs`."""
    found = float(abs(ours - theirs).max() / abs(theirs).max())
    return Check(f"{of} within {found:.0e}", found <= limit)


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float
    theirs: float | None  # None where the peer could not be run
    check: Check = Check()
    unit: str = "s"

    def cells(self) -> tuple[str, ...]:
        figures = ("-", "-")
        if self.theirs is not None:
            figures = self._amount(self.theirs), f"{self.theirs / self.ours:.2f}"
        check = self.check.text if self.check.holds else f"**Disagrees**: {self.check.text}"
        return self.work, self.peer, self._amount(self.ours), *figures, check

    def _amount(self, value: float) -> str:
        return f"{value:{',.0f' if value >= 100 else '.3g'}} {self.unit}"


def quickest(call: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    """The least time of several calls, after one that warms up, and the last result."""
    result, times = call(), []
    for _ in range(repeats):
        began = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
    return min(times), result


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_mb: float
    output: str


def python(*arguments: object, repeats: int = 1, env: Mapping[str, str] = os.environ) -> Process:
    """The quickest of several runs of a new Python process, from its start to its exit."""
    command, runs = [sys.executable, *map(str, arguments)], []
    for _ in range(repeats):
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        runs.append(Process(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6, output))
    return min(runs, key=lambda run: run.seconds)


def call_in(module: str, function: str, *arguments: object) -> Any:
    """For a worker process, so that the module is imported there alone."""
    return getattr(importlib.import_module(module), function)(*arguments)


def measure_stage(name: str, setup: Setup) -> list[Row]:
    """Run a stage in a folder of its own, so that it can write files by their bare names."""
    stage = importlib.import_module(f"benchmarks.speed.{name}")
    with TemporaryDirectory() as folder, chdir(folder):
        return list(stage.measure(setup))
