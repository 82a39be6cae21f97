"""Timing a program together with every process that it starts."""

import compileall
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_gb: float  # resident in all its processes at once


@dataclass(frozen=True)
class Version:
    """One version of the product, and the folder for its workspaces."""

    code: Path
    workspaces: Path

    def pm25(self, *arguments: object) -> Timing:
        return timed([sys.executable, "-P", "-m", "pm25core.cli", *map(str, arguments)], self.code)


def install(checkout: Path, folder: Path) -> Path:
    """A compiled copy, as an installer leaves it, so that no timed command compiles."""
    for name in ("pm25core", "pages", ".streamlit"):
        shutil.copytree(checkout / name, folder / name)
    shutil.copy(checkout / "app.py", folder)
    compileall.compile_dir(folder, quiet=1)
    return folder


def in_all(timings: Sequence[Timing]) -> Timing:
    return Timing(
        sum(each.seconds for each in timings),
        sum(each.cpu_seconds for each in timings),
        max(each.peak_gb for each in timings),
    )


def quickest(timings: Sequence[Timing]) -> Timing:
    return min(timings, key=lambda each: each.cpu_seconds)


def timed(command: list[str], code: Path) -> Timing:
    """Run it to its end. If it fails, the benchmark ends."""
    with tempfile.TemporaryFile("w+") as output, ThreadPoolExecutor(1) as waiter:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"PYTHONPATH": str(code)})
        family = _Family(process.pid)
        ending = waiter.submit(_ending, process)
        try:
            while not wait([ending], _SAMPLE_SECONDS).done:
                family.sample()
        finally:
            family.end()
        ended, reaped_seconds = ending.result()
        if process.returncode:
            output.seek(0)
            sys.exit(f"{shlex.join(command)} ended with status {process.returncode}:\n{output.read()}")
    # The kernel's count leaves out helpers that were not waited for, and the samples each one's last moments.
    return Timing(ended - started, max(reaped_seconds, family.cpu_seconds), family.peak_gb)


def _ending(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """When it ended, and its processor seconds with those of the helpers that it waited for."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return time.perf_counter(), usage.ru_utime + usage.ru_stime


class _Family:
    """A process and its descendants."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._cpu_seconds = {self._root: 0.0}
        self.peak_gb = 0.0

    @property
    def cpu_seconds(self) -> float:
        return sum(self._cpu_seconds.values())

    def sample(self) -> None:
        with suppress(psutil.NoSuchProcess):
            members = [self._root, *self._root.children(recursive=True)]
            for member in members:
                times = member.cpu_times()
                self._cpu_seconds[member] = times.user + times.system
            self.peak_gb = max(self.peak_gb, sum(member.memory_info().rss for member in members) / 2**30)

    def end(self) -> None:
        for member in self._cpu_seconds:
            with suppress(psutil.NoSuchProcess):
                member.kill()
