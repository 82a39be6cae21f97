"""One scheduled run. It has a process of its own, so that a crash ends only it, and its memory is given back."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil

from pm25core.errors import WorkspaceBusy, is_foreseen, plain_message
from pm25core.reasons import Reason

if TYPE_CHECKING:
    from pm25core.pipeline.summary import RunSummary

log = logging.getLogger("pm25")
_OUTCOME = "outcome: "
_NICENESS = 15


class _Outcome(NamedTuple):
    error: str | None
    busy: bool = False


def run_here(folder: Path, on_published: Callable[[str | None], object] | None = None) -> str | None:
    """Returns why the run failed, and tells `on_published` so before the scoring. Raises only WorkspaceBusy."""
    from pm25core.pipeline.run import run

    def report(summary: "RunSummary") -> None:
        for name, source in summary.sources.items():
            if source.error:
                log.warning("Source %s failed: %s", name, source.error)
        for path, reason in summary.ingested.refused.items():
            log.warning("Refused %s: %s", path, reason)
        log.info("Took in %d files and made %d maps.", summary.ingested.taken, summary.maps.made)
        if on_published:
            on_published(summary.error)

    try:
        return run(folder, on_published=report).error
    except WorkspaceBusy:
        raise
    except Exception as failure:
        if not is_foreseen(failure):
            log.exception("Details of the failure:")
        return plain_message(failure)


def run_apart(folder: Path, on_scored: Callable[[str | None], object]) -> str | None:
    """The same, in another process, whose output joins this one's log.

    It returns while that one goes on to score. Another thread then tells `on_scored` why that failed, or None.
    """
    outcomes = _outcomes(folder)
    outcome = next(outcomes)

    def follow() -> None:
        for later in outcomes:
            on_scored(later.error)

    threading.Thread(target=follow, daemon=True).start()
    if outcome.busy:
        raise WorkspaceBusy(outcome.error)
    return outcome.error


def _outcomes(folder: Path) -> Iterator[_Outcome]:
    """That of the run, and then that of its scoring, if it gets so far."""
    told = False
    try:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        ) as process:
            for line in process.stdout or ():
                if line.startswith(_OUTCOME):
                    error, busy = json.loads(line.removeprefix(_OUTCOME))
                    told = True
                    yield _Outcome(error and Reason.decode(error), busy)
                else:
                    log.info("%s", line.rstrip())
        if process.returncode or not told:
            yield _Outcome(Reason("run_killed", status=process.returncode))
    except OSError as failure:
        yield _Outcome(Reason.of(plain_message(failure)))


def end_with_input() -> None:
    """Standard input closes however the parent process ends."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    # No waiting for a run in progress: every step is a transaction or a rename, and the next run resumes.
    os._exit(0)


def _main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_input, daemon=True).start()
    # Libraries stay at ERROR: below it, HTTP clients log whole addresses, with any key in them.
    logging.basicConfig(level=logging.ERROR, format="%(message)s")
    log.setLevel(logging.INFO)

    def before_scoring(error: str | None) -> None:
        _tell(error)
        _lower_priority()

    try:
        _tell(run_here(folder, before_scoring))
    except WorkspaceBusy as busy:
        _tell(str(busy), busy=True)


def _tell(error: str | None, busy: bool = False) -> None:
    print(_OUTCOME + json.dumps([error and Reason.of(error).stored, busy]), flush=True)


def _lower_priority() -> None:
    """So that pages and the hourly job have the processors first."""
    own = psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", _NICENESS))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
