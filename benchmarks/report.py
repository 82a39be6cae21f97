"""What benchmarks share: where the real data are, measuring in a fresh process, and writing to the docs."""

import multiprocessing
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Measured:
    result: Any
    seconds: float
    cpu_seconds: float
    peak_gb: float  # of the process and those that it starts, imports included


def data(relative: str) -> Path:
    path = Path(os.environ.get("PM25_TEST_DATA", ROOT.parent / "shared")) / relative
    if not path.exists():
        sys.exit(f"This benchmark needs the real data {relative}; set PM25_TEST_DATA to the folder that holds it.")
    return path


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pm25core.cli", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def measure(work: Callable[..., Any], *arguments: Any) -> Measured:
    """Run a module-level function in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        running, together = pool.submit(_measured, work, arguments), 0
        while not wait([running], timeout=0.2).done:
            with suppress(psutil.NoSuchProcess):
                together = max(together, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        return replace(found := running.result(), peak_gb=max(found.peak_gb, together / 2**30))


def write_table(page: str, name: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table, and put it between the markers `<!-- name:start -->` and `<!-- name:end -->` in docs/."""
    lines = [headings, ["---"] * len(headings), *rows]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    print(table)
    path = ROOT / "docs" / page
    between = re.compile(rf"(?<=<!-- {name}:start -->\n).*?(?=<!-- {name}:end -->)", re.S)
    text, found = between.subn(lambda _: table, path.read_text(encoding="utf-8"))
    if not found:
        sys.exit(f"{path} has no markers for '{name}'.")
    path.write_text(text, encoding="utf-8")


def _measured(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Measured:
    started, cpu_started = time.perf_counter(), time.process_time()
    result = work(*arguments)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    return Measured(result, seconds, cpu_seconds, _peak_gb())


def _peak_gb() -> float:
    # Linux's own high-water mark starts afresh with each program; getrusage's is inherited from the parent.
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30
