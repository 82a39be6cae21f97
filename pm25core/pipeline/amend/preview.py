"""What a change would move. It is made on a copy of the database, by the code that would make it for good."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Generic, TypeVar

import pandas as pd

from pm25core.clock import local_today
from pm25core.config import SETTINGS_FILE
from pm25core.observations import exclusions
from pm25core.observations.city_means import city_means
from pm25core.periods import periods_between
from pm25core.pipeline.maps.update import stale_slots
from pm25core.slots import Slot
from pm25core.store.database import open_database
from pm25core.store.layout import DATABASE, PROVIDERS, TRIAL
from pm25core.store.snapshot import city_labels
from pm25core.topics.rankings.daily import Daily
from pm25core.topics.rankings.statistics import Ranking
from pm25core.workspace.open import Workspace

Outcome = TypeVar("Outcome")
_FIGURES = ["monitor_mean", "monitor_rank", "monitor_days"]


@dataclass(frozen=True)
class Preview(Generic[Outcome]):
    outcome: Outcome
    # `period`, `city`, and `monitor_mean`, `monitor_rank` and `monitor_days` with the endings `_before` and `_after`.
    months: pd.DataFrame
    remade: list[Slot]

    @property
    def moved(self) -> pd.DataFrame:
        """The rows that differ."""
        old, new = (self.months.filter(like=end).astype(float).fillna(-1).to_numpy() for end in ("_before", "_after"))
        return self.months[(old != new).any(axis=1)]


def preview(
    workspace: Workspace, change: Callable[[Workspace], Outcome], without_excluded: bool = False
) -> Preview[Outcome]:
    """`change` is given the copy. The measured monthly means are of all days, or else `without_excluded` ones."""
    before = _city_days(workspace, without_excluded)
    stale_before = set(stale_slots(workspace))
    with _copy_of(workspace) as copy:
        outcome = change(copy)
        after = _city_days(copy, without_excluded)
        remade = [slot for slot in stale_slots(copy) if slot not in stale_before]
    return Preview(outcome, _months(workspace, before, after), remade)


@contextmanager
def _copy_of(workspace: Workspace) -> Iterator[Workspace]:
    """A transaction would not do, since an ingest commits as it goes."""
    folder = workspace.folder / TRIAL
    shutil.rmtree(folder, ignore_errors=True)
    try:
        (folder / PROVIDERS).mkdir(parents=True)
        for provider in (workspace.folder / PROVIDERS).glob("*.toml"):
            shutil.copy2(provider, folder / PROVIDERS)
        workspace.db.execute("CHECKPOINT")
        for name in (SETTINGS_FILE, DATABASE):
            shutil.copyfile(workspace.folder / name, folder / name)
        with open_database(folder / DATABASE) as db:
            yield replace(workspace, folder=folder, db=db)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _city_days(workspace: Workspace, without_excluded: bool) -> pd.DataFrame:
    days = city_means(workspace.db, date.min, local_today(workspace.timezone))
    tables = (
        exclusions.published_tables(workspace.db, workspace.settings.region.excluded_days) if without_excluded else {}
    )
    if not tables:
        return days
    remaining = pd.concat([days, tables["remaining_city_monitors"]]).drop_duplicates(["city_id", "day"], keep="last")
    return remaining.dropna(subset="monitor_mean").sort_values(["day", "city_id"], ignore_index=True)


def _months(workspace: Workspace, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    days = pd.concat([before["day"], after["day"]])
    if days.empty:
        return pd.DataFrame(columns=["period", "city"])
    span = days.min().date(), days.max().date()
    months = periods_between(*span, "month")
    cities = workspace.cities
    ranking = Ranking(workspace.settings.standard, span, "monitor")
    tables = []
    for rows in (before, after):
        daily = Daily(rows.assign(estimate_mean=float("nan"), population_mean=float("nan")), cities["city_id"])
        tables.append(ranking.table(daily, daily, months).set_index(["period", "city_id"])[_FIGURES].sort_index())
    both = tables[0].add_suffix("_before").join(tables[1].add_suffix("_after"))
    return both.reset_index().merge(cities[["city_id"]].assign(city=city_labels(cities)))
