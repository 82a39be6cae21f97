"""A workspace, opened by the one process that may write to it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
from filelock import FileLock, Timeout

from pm25core.analysis.zones import Zones
from pm25core.config import SETTINGS_FILE, Settings, load_settings
from pm25core.errors import UsageError, WorkspaceBusy
from pm25core.grid import Grid
from pm25core.store import layers, ledger, readings, region
from pm25core.store.database import Database, get_meta, open_database
from pm25core.store.layout import DATABASE, WRITER_LOCK
from pm25core.store.snapshot import read_status
from pm25core.store.status import note_failure, update_status


@dataclass(frozen=True)
class Workspace:
    folder: Path
    settings: Settings
    db: Database
    grid: Grid

    @cached_property
    def cities(self) -> gpd.GeoDataFrame:
        return region.load_cities(self.db)

    @cached_property
    def zones(self) -> Zones:
        return Zones(region.load_city_cells(self.db, self.grid))

    @property
    def hours_per_day(self) -> int:
        return self.settings.standard.completeness.hours_per_day

    def reading_digests(self) -> dict[date, str]:
        """By day, of the readings that the maps' target uses: valid daily means, or hours."""
        return readings.day_digests(self.db, self.hours_per_day if self.settings.model.target == "daily" else None)

    def write_status(self, **news: Any) -> dict[str, Any]:
        """Leave word of what is stored, for readers that may not open the database."""
        stored = {
            "files": ledger.file_summary(self.db),
            "monitors": readings.monitor_summary(self.db, self.hours_per_day),
            "grids": layers.layer_summary(self.db),
        }
        return update_status(self.folder, **stored | news)


@contextmanager
def writer_lock(folder: Path) -> Iterator[None]:
    """The system releases it however the process ends."""
    try:
        lock = FileLock(folder / WRITER_LOCK).acquire(timeout=0)
    except Timeout:
        raise WorkspaceBusy(f"Another run is writing to {folder}. Try again when it has finished.") from None
    with lock:
        yield


@contextmanager
def open_workspace(folder: Path) -> Iterator[Workspace]:
    settings = load_settings(folder)
    if not (folder / DATABASE).is_file():
        raise UsageError(f"{folder} has lost its {DATABASE}. Restore it, or make a new workspace with `pm25 init`.")
    with writer_lock(folder), open_database(folder / DATABASE) as db:
        workspace = Workspace(folder.resolve(), settings, db, region.load_lattice(db))
        _check_fixed_settings(workspace)
        yield workspace


def leave_word_of_failure(folder: Path, error: str) -> None:
    """For a run that could not do so itself, because it was killed or never opened the workspace."""
    if (folder / SETTINGS_FILE).is_file():
        with suppress(WorkspaceBusy, OSError), writer_lock(folder):
            if (read_status(folder).get("last_run") or {}).get("error") != error:
                note_failure(folder, error)


def utc_now() -> datetime:
    """As the database holds instants: without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def _check_fixed_settings(workspace: Workspace) -> None:
    given = workspace.settings.region
    for key, value, stored in (
        ("timezone", given.timezone, get_meta(workspace.db, "timezone")),
        ("resolution_km", round(given.resolution_km, 6), round(workspace.grid.cell_km, 6)),
    ):
        if value != stored:
            raise UsageError(
                f"{SETTINGS_FILE}: region.{key} is {value!r}, but the data are stored for {stored!r}. "
                "Put it back, or make a new workspace with `pm25 init` and ingest the files again."
            )
