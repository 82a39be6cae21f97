"""A copy of a workspace, made while no run writes to it."""

import shutil
from pathlib import Path

from pm25core.config import load_settings
from pm25core.errors import Pm25Error, UsageError
from pm25core.store.database import open_database
from pm25core.store.layout import (
    EDITOR_LOCK,
    MESSAGES_LOCK,
    NOW_LOCK,
    QUEUE,
    RESERVE,
    SCHEDULER_LOCK,
    SCORING_LOCK,
    TRIAL,
    WAITING_LOCK,
    WRITER_LOCK,
)
from pm25core.store.publish import Publisher
from pm25core.workspace.locks import writer_lock
from pm25core.workspace.open import database_path

_LOCKS = (EDITOR_LOCK, MESSAGES_LOCK, NOW_LOCK, SCHEDULER_LOCK, SCORING_LOCK, WAITING_LOCK, WRITER_LOCK)


def back_up(folder: Path, copy: Path) -> None:
    """Copy a workspace as it is, of whatever format. The copy gets its name only when it is whole."""
    if copy.exists():
        raise UsageError(f"{copy} exists already. Name a new folder, so that no earlier backup is overwritten.")
    if copy.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"{copy} is inside the workspace. Name a folder outside it, best on another disk.")
    scratch = copy.with_name(f".{copy.name}.part")
    load_settings(folder)  # says so if this is no workspace at all
    with writer_lock(folder), Publisher(folder):
        open_database(database_path(folder)).close()  # which checks it, and folds its log in
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            shutil.copytree(folder, scratch, ignore=_left_out)
        except shutil.Error as failure:
            shutil.rmtree(scratch, ignore_errors=True)
            raise Pm25Error(f"No backup was made: {failure.args[0][0][2]}") from None
    scratch.rename(copy)


def _left_out(parent: str, names: list[str]) -> list[str]:
    """Locks, work in hand, and links that lead nowhere."""
    return [name for name in names if name in (*_LOCKS, RESERVE, QUEUE, TRIAL) or not Path(parent, name).exists()]
