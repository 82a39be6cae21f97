"""Failures that a user can understand and mend. Each message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class Pm25Error(Exception):
    """A step failed; commands exit with status 1."""


class UsageError(Pm25Error, ValueError):
    """Wrong options or settings; commands exit with status 2."""


class RefusedFile(Pm25Error):
    """A file cannot be taken in."""


class NotATable(RefusedFile):
    """Text or a sheet lacks the columns of any known table."""


class CannotFit(Pm25Error, ValueError):
    """A model cannot be fitted to the rows it was given."""


class WorkspaceBusy(Pm25Error):
    """Another process is writing to the workspace."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that points from a mistyped word to the accepted ones."""
    options = sorted(choices)
    by_lower_case = {option.lower(): option for option in options}
    close = get_close_matches(wrong.lower(), by_lower_case, n=1)
    guess = f"Did you mean '{by_lower_case[close[0]]}'? " if close else ""
    listing = f"Choose from: {', '.join(options)}." if len(options) <= 30 else ""
    return (guess + listing).strip()
