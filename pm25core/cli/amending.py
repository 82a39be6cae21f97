"""How the commands that change the record by hand open a workspace, and leave it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pm25core.cli.output import console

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
    console.print(f"The dashboard shows this after the next run: pm25 run {shlex.quote(str(folder))}")
