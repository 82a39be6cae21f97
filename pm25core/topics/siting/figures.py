"""The proposed sites and the present monitors, by what each is worth to the map."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from pm25core.fingerprint import digest_bytes
from pm25core.periods import Period
from pm25core.present.archive import edition_for
from pm25core.present.marks import marked_for_programs
from pm25core.store.layout import CANDIDATES
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.monitors.figures import station_years

PUBLISHED_SITES = 25
USUAL_SITES = 5


@dataclass(frozen=True)
class NetworkPlan:
    """`error_change_percent` is of today's error, so those of the proposed sites add up."""

    weighting: str
    proposed: pd.DataFrame
    existing: pd.DataFrame  # in the region; `is_only_one` in its city, and `exceeds_limit`, say why one must stay
    silent: list[str]  # the labels of the monitors that reported within a year, but are not in the network

    @property
    def error(self) -> float:
        return float(self.proposed["error_before"].iloc[0])


def candidates_digest(folder: Path) -> str:
    """Of the office's list; empty without one."""
    path = folder / CANDIDATES
    return digest_bytes(path.read_bytes()) if path.is_file() else ""


def weightings(snapshot: Snapshot) -> list[str]:
    """Those that were published, the usual one first."""
    return sorted(snapshot.table("network")["weighting"].unique(), reverse=True)


def network_plan(snapshot: Snapshot, rows: pd.DataFrame, weighting: str, count: int) -> NetworkPlan:
    """From rows of the table `network`."""
    rows = rows[rows["weighting"] == weighting]
    error = rows["error_before"].max()
    rows = rows.assign(error_change_percent=100 * (rows["error_after"] - rows["error_before"]) / error)
    proposed = rows[rows["kind"] == "proposed"].sort_values("rank")[:count]
    about = snapshot.stations[["name", "label", "lon", "lat", "city_id"]].dropna(subset="city_id")
    existing = rows.drop(columns=about.columns, errors="ignore").join(about, on="station_id", how="inner")
    existing = existing.sort_values("rank").assign(rank=range(1, len(existing) + 1))
    members = snapshot.members_on(snapshot.last_day)
    members = members[members["station_id"].isin(existing["station_id"])]
    alone = [each.drop_duplicates("city_id", keep=False)["station_id"] for each in (members, existing)]
    existing["is_only_one"] = existing["station_id"].isin(pd.concat(alone))
    existing["exceeds_limit"] = existing["station_id"].isin(_exceeding(snapshot))
    heard = snapshot.station_means(snapshot.last_day - timedelta(365), snapshot.last_day)["station_id"]
    silent = about[about.index.isin(heard) & ~about.index.isin(existing["station_id"])]["label"].tolist()
    proposed, existing = (own.assign(city=own["city_id"].map(snapshot.city_labels)) for own in (proposed, existing))
    return NetworkPlan(weighting, proposed, existing, silent)


def network_export(snapshot: Snapshot, plan: NetworkPlan) -> pd.DataFrame:
    existing = plan.existing.assign(must_stay=plan.existing["is_only_one"] | plan.existing["exceeds_limit"])
    marks = ["must_stay", "is_only_one", "exceeds_limit"]
    figures = ["error_change_percent", "error_before", "error_after"]
    table = pd.concat([plan.proposed, existing], ignore_index=True).astype(dict.fromkeys(marks, "boolean"))
    columns = ["kind", "rank", "station_id", "name", "city", "lon", "lat", *figures, "weighting", *marks]
    return marked_for_programs(snapshot, table[columns].round(dict.fromkeys(figures, 4)))


@cached_per_snapshot
def _exceeding(snapshot: Snapshot) -> set[str]:
    """The monitors that were above any limit of any pollutant in the latest year or the one before, even for a day."""
    found: set[str] = set()
    for pollutant, days in snapshot.days_measured.items():
        span = Period(date(days[-1].year - 1, 1, 1), days[-1])
        years = station_years(snapshot, span, pollutant=pollutant)
        limits = edition_for(snapshot, span).limits_of(pollutant)
        # A year that is incomplete, or still running, has no verdict.
        annual = min((limit.level for limit in limits if limit.averaging == "year"), default=float("inf"))
        counts = years.filter(regex="^(days|hours)_over$").fillna(0).any(axis="columns")
        found.update(years.loc[~years["complies"].fillna(True) | counts | (years["mean"] > annual), "station_id"])
    return found
