"""Sharing fits among processes, or a Dask cluster. They only compute: the one writer reads and stores everything."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import Any, NamedTuple, TypeVar

import duckdb
import psutil
from threadpoolctl import threadpool_limits

from pm25core import __version__
from pm25core.errors import Pm25Error, UsageError
from pm25core.progress import Track, untracked

Item = TypeVar("Item")
Result = TypeVar("Result")
Job = Callable[[], Result]  # it holds all that it needs, and can be pickled

# A process takes over a second to start, so they are started only for more work than this.
_WORTH_SECONDS = 4
_MOST_BY_DEFAULT = 4
# What a helper takes, with its libraries and a map of half a million cells.
_PROCESS_BYTES = 600 * 2**20


class Workers(ExitStack):
    def __init__(self, track: Track = untracked, processes: int = 1, cluster: str | None = None) -> None:
        """With 0 `processes`, one for each core, as far as memory holds them beside this one."""
        super().__init__()
        self.track = track
        self._count = processes or min(_allowance().cores, _MOST_BY_DEFAULT)
        self._is_default = not (processes or cluster)
        self.threads = self._count if self._is_default else 1  # that a large job may use
        self._killed: type[Exception] = BrokenExecutor
        self._executor = self._connect(cluster) if cluster else None
        self._spent = 0.0  # in this process, on all earlier items

    def each(
        self, items: Sequence[Item], prepare: Callable[[Item], Job[Result]], description: str, are_large: bool = False
    ) -> Iterator[tuple[Item, Result]]:
        """Each item with the result of its job, in order. Few jobs are prepared ahead, so memory stays bounded.

        Jobs that `are_large` would each take gigabytes. By default, they are done here and one at a time.
        """
        stay_here = are_large and self._is_default
        results = (prepare(item)() for item in items) if stay_here else self._results(items, prepare)
        return zip(self.track(items, description), results, strict=True)

    def _results(self, items: Sequence[Item], prepare: Callable[[Item], Job[Result]]) -> Iterator[Result]:
        done = 0
        spent = 0.0
        # A lone job gains nothing elsewhere, and would be in memory twice.
        while done < len(items) and not (self._executor and len(items) > 1):
            started = time.perf_counter()
            result = prepare(items[done])()
            seconds = time.perf_counter() - started
            done += 1
            spent += seconds
            self._spent += seconds
            yield result
            left = len(items) - done
            if self._count > 1 and left > 1 and self._spent + spent / done * left > _WORTH_SECONDS:
                self._executor = self._start_processes()
        if self._executor:
            yield from self._shared(self._executor, map(prepare, items[done:]))

    def _shared(self, executor: Executor, jobs: Iterable[Job[Result]]) -> Iterator[Result]:
        running: deque[Future[Result]] = deque()
        try:
            for job in jobs:
                with warnings.catch_warnings():
                    # Dask would have inputs scattered beforehand, but those are lost with the worker that holds them.
                    warnings.filterwarnings("ignore", "Sending large graph")
                    running.append(executor.submit(_do, job, __version__))
                if len(running) > self._count:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except self._killed:
            remedy = "Lower schedule.processes" if self._killed is BrokenExecutor else "Give the workers more"
            raise Pm25Error(f"A helper process was killed, perhaps for memory. {remedy}.") from None
        finally:
            for future in running:
                future.cancel()

    def _start_processes(self) -> Executor | None:
        if self._is_default:
            self._count = min(self._count, _free_bytes() // _PROCESS_BYTES - 1)
        if self._count < 2:
            return None
        # After Ctrl+C, Python frees their semaphores, and need not say so.
        sys.warnoptions = [*dict.fromkeys([*sys.warnoptions, "ignore:resource_tracker"])]
        return self.enter_context(
            ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
        )

    def _connect(self, address: str) -> Executor:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise UsageError("--cluster needs Dask: install pm25core[cluster], here and on its workers.") from None
        try:
            client = self.enter_context(Client(address, timeout=10, set_as_default=False))
        except (OSError, ValueError):
            raise Pm25Error(f"No Dask scheduler answers at {address}. It is like tcp://HOST:8786.") from None
        self._killed = KilledWorker
        self._count = 2 * sum(client.nthreads().values())
        if not self._count:
            raise Pm25Error(f"The cluster has no workers. Start some with `dask worker {address}`.")
        return client.get_executor(pure=False)


def _do(job: Job[Any], version: str) -> Any:
    if version != __version__:
        raise Pm25Error(f"A worker has pm25core {__version__}, and this machine {version}. Install the same on both.")
    _use_one_thread()
    return job()


@cache
def _use_one_thread() -> None:
    """As the writer does, so that last digits do not depend on where a job ran."""
    threadpool_limits(1, "blas")


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches them all, and the parent answers it
    threading.Thread(target=watch, daemon=True).start()


class _Allowance(NamedTuple):
    cores: int
    memory_bytes: int


def _allowance() -> _Allowance:
    """DuckDB's defaults follow a container's limits, which the system's own figures do not."""
    with duckdb.connect() as db:
        query = "SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
        ((threads, memory_bytes),) = db.execute(query).fetchall()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else threads
    return _Allowance(min(cores, threads), memory_bytes)


def _free_bytes() -> int:
    return min(psutil.virtual_memory().available, _allowance().memory_bytes - psutil.Process().memory_info().rss)
