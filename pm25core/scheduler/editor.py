"""The worker process of `pm25 serve --edit`. It answers editors' requests in order, and makes a run after changes."""

import logging
import signal
import sys
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from filelock import FileLock

from pm25core.clock import utc_now
from pm25core.config import load_settings
from pm25core.errors import UsageError, WorkspaceBusy, is_foreseen, plain_message
from pm25core.pipeline.amend.requests import answer_request
from pm25core.pipeline.upgrade import finish_upgrade
from pm25core.progress import untracked
from pm25core.reasons import Reason
from pm25core.scheduler.alerts import Alerts
from pm25core.scheduler.job import end_with_input, log, run_apart
from pm25core.store import edits
from pm25core.store.edits import Answer, Request
from pm25core.store.layout import EDITOR_LOCK
from pm25core.store.snapshot import current_snapshot_path
from pm25core.workspace.open import open_workspace, record_failure

_POLL_SECONDS = 0.1
_BUSY_SECONDS = 0.5
_CLEARING_SECONDS = 3600
_LONGEST_LEFT = timedelta(hours=1)


def answer_next(folder: Path) -> bool | None:
    """Whether the request changed anything; None if none waits. Raises WorkspaceBusy, and it then goes on waiting."""
    if not (waiting := next(edits.requests_in(folder, "waiting"), None)):
        return None
    ticket, request = waiting
    try:
        with open_workspace(folder) as workspace:
            edits.begin(folder, ticket)
            finish_upgrade(workspace, untracked)
            answer = answer_request(workspace, request)
    except WorkspaceBusy:
        raise
    except Exception as failure:
        if not is_foreseen(failure):
            log.exception("Details of the failure:")
        why = Reason.of(failure) if isinstance(failure, UsageError) else plain_message(failure)
        answer = Answer(error=why.stored)
    _conclude(folder, ticket, request, answer)
    return not request.is_preview


def _conclude(folder: Path, ticket: str, request: Request, answer: Answer) -> None:
    if not request.is_preview:
        edits.note(folder, request.model_copy(update={"error": answer.error, "at": utc_now()}))
    edits.give_answer(folder, ticket, answer)


def _give_up_leftovers(folder: Path) -> None:
    """What an earlier worker had begun, and what was asked so long ago that its preview may no longer hold."""
    old = [each for each in edits.requests_in(folder, "waiting") if each[1].at < utc_now() - _LONGEST_LEFT]
    for ticket, request in [*edits.requests_in(folder, "begun"), *old]:
        _conclude(folder, ticket, request, Answer(error=Reason("edit_interrupted").stored))


def _run(folder: Path) -> None:
    def report(error: str | None) -> None:
        if error:
            record_failure(folder, error)
        with suppress(UsageError):  # wrong settings, which the run has reported
            for trouble in Alerts(folder).send_news(load_settings(folder)):
                log.warning("%s", trouble)

    report(run_apart(folder, on_scored=report))


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_input, daemon=True).start()
    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(message)s")
    with FileLock(folder / EDITOR_LOCK):
        _give_up_leftovers(folder)
        is_run_due = not current_snapshot_path(folder)  # the pages need a publication
        next_clearing = time.monotonic()
        while True:
            try:
                if (has_changed := answer_next(folder)) is not None:
                    is_run_due |= has_changed
                elif is_run_due:
                    _run(folder)
                    is_run_due = False
                elif time.monotonic() >= next_clearing:
                    edits.clear_old(folder)
                    next_clearing = time.monotonic() + _CLEARING_SECONDS
                else:
                    time.sleep(_POLL_SECONDS)
            except WorkspaceBusy:
                time.sleep(_BUSY_SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
