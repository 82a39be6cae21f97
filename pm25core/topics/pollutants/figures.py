"""Which pollutants a workspace can be asked about, and their cities' days."""

from datetime import date, timedelta
from typing import Literal

import pandas as pd

from pm25core.analysis import pollutants
from pm25core.analysis.hours import latest_shared
from pm25core.companions import POLLUTANTS
from pm25core.periods import Period
from pm25core.standards import Standard
from pm25core.standards.verdict import FIGURES
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.figures import city_days_without
from pm25core.topics.question import ALL_DAYS, INDEX, LeftOut

_PATIENT_DAYS = 7  # after which the cities that go on are the network
_CONCENTRATIONS = ("mean", "monitor_mean", "previous_mean", "mean_excluding", "p95")


def offered(snapshot: Snapshot) -> list[str]:
    """What a page lets one choose between. With nothing but PM2.5, there is no choice."""
    others = [name for name in snapshot.days_measured if name != "pm25"]
    mapped = ["pm25"] if snapshot.ranked_days or not others else []
    return mapped + others + [INDEX] * bool(others and snapshot.standard.indices)


def days_with(snapshot: Snapshot, pollutant: str) -> list[date]:
    """Those on which a pollutant, or the index, may have a figure, in order."""
    if pollutant == INDEX:
        return sorted(set().union(*snapshot.days_measured.values()))
    return snapshot.ranked_days if pollutant == "pm25" else snapshot.days_measured.get(pollutant, [])


def latest_day(snapshot: Snapshot, pollutant: str) -> date:
    """The latest that was over when it was published, and that most cities have; failing that, the last of any."""
    last = max(days_with(snapshot, pollutant), default=snapshot.last_day)
    span = Period(last - timedelta(2 * _PATIENT_DAYS), min(last, snapshot.published_on - timedelta(1)))
    names = snapshot.days_measured if pollutant == INDEX else [pollutant]
    rows = pd.concat(measured_days(snapshot, name, span).dropna(subset="monitor_mean") for name in names)
    days = rows.drop_duplicates(["city_id", "day"])["day"]
    return latest_shared(days, _PATIENT_DAYS).date() if len(days) else last


@cached_per_snapshot
def measured_days(
    snapshot: Snapshot,
    pollutant: str,
    span: Period,
    left_out: LeftOut = ALL_DAYS,
    of_city: Literal["mean", "highest"] = "mean",
) -> pd.DataFrame:
    """As `analysis.pollutants.city_days` gives them; with `monitor_lost` only if days are left out."""
    with snapshot.cursor() as published:
        rows = pollutants.city_days(
            published,
            snapshot.standard,
            pollutant,
            (span.first, span.last),
            (left_out.excluded, left_out.days),
            of_city,
        )
    if pollutant == "pm25" and of_city == "mean":
        # A closed day's is the one that it was closed with.
        settled = city_days_without(snapshot, snapshot.city_days(span.first, span.last), left_out)
        settled = settled[["city_id", "day", "monitor_mean"]].dropna()
        rows = (
            rows.drop(columns="monitor_mean")
            .merge(settled, "outer")
            .assign(monitor_day=lambda each: each["monitor_mean"])
        )
    return rows if left_out else rows.drop(columns="monitor_lost")


def in_stored_unit(standard: Standard, pollutant: str, table: pd.DataFrame) -> pd.DataFrame:
    """For programs, a pollutant has one `unit` under every standard.

    Where the standard has another, each concentration is also given in that, like `mean_ppb`.
    """
    if pollutant == "pm25":
        return table
    if unit := standard.units.get(pollutant):
        names = table.columns.intersection([pollutant, *_CONCENTRATIONS, *FIGURES])
        stored = (table[names] * standard.stored_per_unit(pollutant)).round(4)
        table = table.assign(**stored).join(table[names].add_suffix(f"_{unit}"))
    return table.assign(unit=POLLUTANTS[pollutant].unit)
