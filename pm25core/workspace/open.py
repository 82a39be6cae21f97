"""A workspace, opened by the one process that may write to it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

import geopandas as gpd

from pm25core.analysis.zones import Zones
from pm25core.clock import local_today
from pm25core.config import SETTINGS_FILE, Settings, load_settings
from pm25core.errors import OtherFormat, UsageError, WorkspaceBusy
from pm25core.grid import Frame, Grid
from pm25core.observations import readings
from pm25core.observations.days import DayClock, follow_standard
from pm25core.observations.network import network_hour
from pm25core.observations.recent import leave_recent_days
from pm25core.observations.record import closing
from pm25core.observations.record.withdrawals import load_withdrawals
from pm25core.observations.settle import Settled, settle
from pm25core.store import layers, ledger, region
from pm25core.store.database import Database, format_of, get_meta, open_database
from pm25core.store.layout import AMENDED, DATABASE, FORMAT, RECENT
from pm25core.store.records import RecordState, Status
from pm25core.store.status import note_failure, read_status, write_status
from pm25core.workspace.locks import writer_lock
from pm25core.workspace.upgrade import migrate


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
        return Zones(region.load_city_cells(self.db, self.grid), self.cities["inside"].notna().to_numpy())

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.grid, self.zones.cells)

    @property
    def timezone(self) -> str:
        return self.settings.region.timezone

    @property
    def day_clock(self) -> DayClock:
        return DayClock(self.timezone, self.settings.standard.days_in_standard_time)

    def settle(self) -> Settled:
        """Bring the values in force, their flags and their means up to date. The caller opens the transaction."""
        return settle(self.db, self.settings)

    def network_hour(self) -> datetime | None:
        return network_hour(self.db, local_today(self.timezone))

    def leave_recent_days(self) -> None:
        """For the hourly job."""
        hour = self.network_hour()
        leave_recent_days(self.db, self.folder, hour and self.day_clock.time_of(hour).date())

    def status(self) -> Status:
        """The last word on the runs, with what is stored now."""
        closed = closing.closed_through(self.db)
        withdrawals = load_withdrawals(self.db)
        return replace(
            read_status(self.folder),
            files=ledger.file_summary(self.db),
            monitors=readings.monitor_summary(self.db),
            grids=layers.layer_summary(self.db),
            record=RecordState(
                withdrawals=sum(each.undone_at is None for each in withdrawals),
                withdrawals_by_people=sum(not each.is_a_spell for each in withdrawals),
                closed_through=str(closed) if closed > date.min else None,
                waiting=closing.count_waiting(self.db),
            ),
        )

    def call_for_a_run(self) -> None:
        """After a change that only a run can publish, though the hourly job heeds it. A scheduler watches this file."""
        if (self.folder / RECENT).is_file():
            self.leave_recent_days()
        (self.folder / AMENDED).touch()

    def write_status(self) -> Status:
        """Leave word of what is stored, for readers that may not open the database."""
        status = self.status()
        write_status(self.folder, status)
        return status


@contextmanager
def open_workspace(
    folder: Path, lock: Callable[[Path], AbstractContextManager[None]] = writer_lock
) -> Iterator[Workspace]:
    """For writing. A database of an earlier format is migrated first."""
    settings = load_settings(folder)
    path = database_path(folder)
    with lock(folder):
        db = open_database(path)
        if format_of(db) < FORMAT:
            migrate(db, folder, settings.standard.completeness.hours_per_day)
            db = open_database(path)
        with db:
            grid = _checked_grid(db, settings)
            follow_standard(db, settings.standard, settings.region.timezone)
            yield Workspace(folder.resolve(), settings, db, grid)


@contextmanager
def read_workspace(folder: Path, settings: Settings) -> Iterator[Workspace]:
    """For reading alone. It checks that the database opens and fits the settings, and migrates nothing."""
    path = database_path(folder)
    with writer_lock(folder), open_database(path, read_only=True) as db:
        yield Workspace(folder.resolve(), settings, db, _checked_grid(db, settings))


def database_path(folder: Path) -> Path:
    if not (folder / DATABASE).is_file():
        raise UsageError(f"{folder} has lost its {DATABASE}. Restore it, or make a new workspace with `pm25 init`.")
    return folder / DATABASE


def record_failure(folder: Path, error: str) -> None:
    """Record why a run failed that could not do so itself: it was killed, or never opened the workspace."""
    if not (folder / SETTINGS_FILE).is_file():
        return
    with suppress(WorkspaceBusy, OSError), writer_lock(folder):
        if read_status(folder).error != error:
            note_failure(folder, error)


def _checked_grid(db: Database, settings: Settings) -> Grid:
    if (found := format_of(db)) != FORMAT:
        raise OtherFormat(found, FORMAT)
    grid = region.load_lattice(db)
    given = settings.region
    for key, value, stored in (
        ("timezone", given.timezone, get_meta(db, "timezone")),
        ("resolution_km", round(given.resolution_km, 6), round(grid.cell_km, 6)),
    ):
        if value != stored:
            raise UsageError(
                f"{SETTINGS_FILE}: region.{key} is {value!r}, but the data are stored for {stored!r}. "
                "Put it back, or make a new workspace with `pm25 init` and ingest the files again."
            )
    return grid
