"""The monitors' own hours, for the pages."""

from collections import defaultdict

import pandas as pd

from pm25core.fingerprint import Fingerprint
from pm25core.observations import conditions
from pm25core.store import hour_files
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace.open import Workspace

_METHOD = 1


def refresh_hour_files(workspace: Workspace) -> pd.DataFrame:
    """Write the months whose readings or flags changed. Returns each `month` that has hours, with its `path`."""
    db = workspace.db
    sites = conditions.sites_digest(db), workspace.day_clock.standard_time
    months = defaultdict(list)
    for day, digest in sorted(conditions.hours_by_day(db).items()):
        months[day.replace(day=1)].append(f"{day} {digest}")
    paths = {
        month: hour_files.hour_file(month, Fingerprint.of("hours", _METHOD, sites=sites, days=days).key)
        for month, days in months.items()
    }
    for month, path in paths.items():
        if not hour_files.is_whole(workspace.folder / path):
            hour_files.write_month(db, month, workspace.folder / path)
    return pd.DataFrame({"month": list(paths), "path": list(paths.values())})


def mend_hour_files(workspace: Workspace) -> None:
    """Write again any that the current snapshot names, and that is lost or damaged."""
    snapshot = open_snapshot(workspace.folder)
    named = snapshot.hour_files["path"] if snapshot else []
    if not all(hour_files.is_whole(workspace.folder / path) for path in named):
        refresh_hour_files(workspace)
