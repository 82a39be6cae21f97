"""Each city's days in a row above a level, and the grade that the office's rules give it."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from pm25core.advice import WarningRule
from pm25core.analysis.outlook import level_of
from pm25core.periods import Period
from pm25core.present.freshness import FRESH_DAYS
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.pollutants.figures import latest_day, measured_days

_LOOKED_AT = timedelta(365)


@dataclass(frozen=True)
class DayRuns:
    """Of one pollutant, up to the latest whole `day` that most cities have. Every day counts, excluded or not.

    `cities` has a row for each, the highest `level` first: its own latest `day` and `value`, its run above each of the
    rules' levels as `days_over_50` and so on, and its `grade`. One that `is_late` has none. Where a run is longer only
    by a suspect monitor, the city `is_suspect`; where a day without a value ends it, it `has_gap`.
    """

    pollutant: str
    rules: tuple[WarningRule, ...]
    day: date
    cities: pd.DataFrame

    @property
    def is_in_season(self) -> bool:
        return any(rule.applies_on(self.day) for rule in self.rules)

    @property
    def levels(self) -> list[float]:
        return sorted({rule.above for rule in self.rules})

    def is_old(self, today: date) -> bool:
        return (today - self.day).days > FRESH_DAYS


@cached_per_snapshot
def day_runs(snapshot: Snapshot) -> dict[str, DayRuns | None]:
    """For each pollutant that a rule names; None for one that no city has measured."""
    rules = [rule for rule in snapshot.settings.warnings if rule.is_measured]
    named = dict.fromkeys(rule.pollutant for rule in rules)
    return {name: _runs_of(snapshot, name, tuple(rule for rule in rules if rule.pollutant == name)) for name in named}


def _runs_of(snapshot: Snapshot, pollutant: str, rules: tuple[WarningRule, ...]) -> DayRuns | None:
    last = min(latest_day(snapshot, pollutant), snapshot.published_on - timedelta(1))
    rows = measured_days(snapshot, pollutant, Period(last - _LOOKED_AT, last)).dropna(subset="monitor_mean")
    if rows.empty:
        return None
    latest = rows["day"].max().date()
    if limit := snapshot.standard.edition_on(latest).limit_on_daily_value(pollutant):
        rows = rows.assign(**{name: limit.reported(rows[name]) for name in ("monitor_mean", "monitor_trusted")})
    cities = pd.DataFrame(_of_city(own, rules, latest) for _, own in rows.groupby("city_id"))
    cities["label"] = cities["city_id"].map(snapshot.city_labels)
    order = ["level", f"days_over_{min(rule.above for rule in rules):g}", "value"]
    return DayRuns(pollutant, rules, latest, cities.sort_values(order, ascending=False, ignore_index=True))


def _of_city(rows: pd.DataFrame, rules: tuple[WarningRule, ...], latest: date) -> dict[str, object]:
    days = rows.set_index("day").asfreq("D")[::-1]
    day = days.index[0].date()
    means = days["monitor_mean"].to_numpy()
    without_suspects = np.minimum(means, days["monitor_trusted"].to_numpy())
    is_late = (latest - day).days > FRESH_DAYS
    in_force = [rule for rule in rules if rule.applies_on(day) and not is_late]
    met = [rule for rule in in_force if _run(without_suspects, rule.above) >= rule.days]
    reached = max(met, key=lambda rule: level_of(rule, rules), default=None)
    runs = {rule.above: _run(means, rule.above) for rule in rules}
    return {
        "city_id": rows["city_id"].iloc[0],
        "day": days.index[0],
        "value": means[0],
        **{f"days_over_{above:g}": run for above, run in runs.items()},
        "grade": reached.grade if reached else "",
        "level": level_of(reached, rules) if reached else 0,
        "is_late": is_late,
        "is_suspect": any(run > _run(without_suspects, above) for above, run in runs.items()),
        "has_gap": any(0 < run < len(means) and np.isnan(means[run]) for run in runs.values()),
    }


def _run(latest_first: np.ndarray, above: float) -> int:
    return int(np.cumprod(latest_first > above).sum())
