"""Failures that a user can understand and mend. Each message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

from pm25core.reasons import Reason


class Pm25Error(Exception):
    """A step failed; commands exit with status 1."""


class UsageError(Pm25Error, ValueError):
    """Wrong options or settings; commands exit with status 2."""


class RefusedFile(Pm25Error):
    """A file cannot be taken in."""


class ReadingKilled(RefusedFile):
    """No fault of the file's is known, so the next run tries it again."""


class NotATable(RefusedFile):
    """Text or a sheet lacks the columns of any known table."""


class CannotFit(Pm25Error, ValueError):
    """A model cannot be fitted to the rows it was given."""


class WorkspaceBusy(Pm25Error):
    """Another process is writing to the workspace."""


class DamagedHours(Pm25Error):
    def __init__(self) -> None:
        super().__init__("The published hours cannot be read; `pm25 run` replaces damaged ones.")


class OtherFormat(Pm25Error):
    """Another release wrote the workspace, and this one cannot read it as it is."""

    def __init__(self, found: int, known: int) -> None:
        self.is_older = found < known
        super().__init__(
            "An earlier release wrote this workspace: run `pm25 run` once to upgrade it. Closed days stay as they are."
            if self.is_older
            else f"A later release wrote this workspace (format {found}; this one knows {known}). Upgrade pm25."
        )


class SourceFailed(Pm25Error):
    """A download service cannot be used. The message holds no credential and no address beyond the host."""


def is_disk_full(message: str) -> bool:
    """DuckDB and GDAL pass on the system's words, but not its error number."""
    return any(words in message for words in ("No space left on device", "Disk quota exceeded", "File too large"))


def is_damaged_database(failure: BaseException) -> bool:
    """DuckDB finds damage only when it reads the block, and has no class of error for it."""
    signs = (
        "Corrupt database file",
        "Serialization Error",
        "not a valid DuckDB database",
        "Could not read enough bytes",
    )
    return any(words in str(failure) for words in signs)


def is_foreseen(failure: BaseException) -> bool:
    """Whether the user can mend it; anything else is a fault of the program."""
    return (
        isinstance(failure, Pm25Error | OSError | MemoryError)
        or is_disk_full(str(failure))
        or is_damaged_database(failure)
    )


def plain_message(failure: BaseException) -> Reason:
    """One line for a user about any failure, foreseen or not."""
    if is_disk_full(str(failure)):
        return Reason("disk_full")
    if isinstance(failure, Pm25Error):
        given = Reason.of(failure)
        if given.code != "other":
            return given
        return Reason("wrong_usage" if isinstance(failure, UsageError) else "step_failed", detail=str(failure))
    if is_damaged_database(failure):
        return Reason("database_damaged")
    if isinstance(failure, KeyboardInterrupt):
        return Reason("run_interrupted")
    if isinstance(failure, MemoryError):
        return Reason("run_out_of_memory")
    cause = next(iter(str(failure).strip().splitlines()), "no further detail").rstrip(".")
    if isinstance(failure, OSError):
        return Reason("system_failure", cause=cause)
    return Reason("unexpected_failure", kind=type(failure).__name__, cause=cause)


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that points from a mistyped word to the accepted ones."""
    options = sorted(choices)
    by_lower_case = {option.lower(): option for option in options}
    close = get_close_matches(wrong.lower(), by_lower_case, n=1)
    guess = f"Did you mean '{by_lower_case[close[0]]}'? " if close else ""
    listing = f"Choose from: {', '.join(options)}." if len(options) <= 30 else ""
    return (guess + listing).strip()
