"""How the commands that change the record by hand open a workspace, and leave it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pm25core.cli.output import console
from pm25core.errors import UsageError

if TYPE_CHECKING:
    from pm25core.workspace.open import Workspace


@contextmanager
def amending(folder: Path, migrate: bool = True) -> Iterator["Workspace"]:
    """Without `migrate`, a workspace of an earlier release is refused, and left as it is."""
    from pm25core.config import load_settings
    from pm25core.pipeline.upgrade import finish_upgrade
    from pm25core.progress import untracked
    from pm25core.workspace.open import open_workspace, read_workspace

    if not migrate:
        with read_workspace(folder, load_settings(folder)):
            pass
    with open_workspace(folder) as workspace:
        for words in finish_upgrade(workspace, untracked):
            console.print(words)
        yield workspace


def announce(workspace: "Workspace", folder: Path) -> None:
    workspace.write_status()
    workspace.call_for_a_run()
    shows = "and the public page show" if workspace.settings.publish.folder else "shows"
    console.print(f"The dashboard {shows} this after the next run: pm25 run {shlex.quote(str(folder))}")


def check_json_is_of_list(as_json: bool, listing: bool) -> None:
    if as_json and not listing:
        raise UsageError("--json goes with --list.")


def record_as_json(fields: dict[str, Any]) -> dict[str, Any]:
    """Of a withdrawal or an exclusion."""
    days = {name: fields[name] and str(fields[name]) for name in ("first_day", "last_day")}
    instants = {name: fields[name] and f"{fields[name]:%FT%T}+00:00" for name in ("made_at", "undone_at")}
    return fields | days | instants | {"in_force": fields["undone_at"] is None}
