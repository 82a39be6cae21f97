"""One issue's forecasts: at monitors, for cities, and as maps."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from pm25core.analysis.outlook import QUANTILES
from pm25core.models.forecast.elapsed import Elapsed
from pm25core.models.forecast.features import Terms, group_means, means_by_day
from pm25core.models.forecast.lead import Cases, LeadModel, question_for
from pm25core.models.forecast.panel import Panel
from pm25core.models.forecast.ranges import Ranges
from pm25core.observations.corroboration import corroborated_means, within_witnesses
from pm25core.observations.quality.witnesses import Witnesses
from pm25core.pipeline.now.level_maps import map_levels, station_table
from pm25core.pipeline.now.patterns import Patterns
from pm25core.pipeline.outlook.history import History, Issue
from pm25core.store.level_maps import LevelMaps, city_means, forecast_bands, forecast_key

_BANDS = ["pm25", *QUANTILES]
_ACTIVE_DAYS = 7  # a monitor that has been silent for longer is not forecast


@dataclass
class Forecasts:
    rows: list[pd.DataFrame] = field(default_factory=list)  # as the table `forecasts`
    corroborated: list[pd.DataFrame] = field(default_factory=list)  # the same, for warnings
    replayed: list[pd.DataFrame] = field(default_factory=list)  # the cities' past days, as `skill_by_lead` takes them
    advised_on: list[pd.DataFrame] = field(default_factory=list)  # the same, as far as witnesses bear them out
    weather: dict[str, int] = field(default_factory=dict)  # for how many days each variable was used
    learned: bool = False
    uses_fires: bool = False


def forecast_monitors(history: History, issue: Issue, groups: pd.DataFrame) -> Forecasts:
    """And the cities that have any. `groups` says of each site and city whether it counts there.

    A suspect reading enters its own monitor's forecast, and nothing else.
    """
    panel = history.trusted
    origins = np.array([history.origin])
    is_suspect = history.is_suspect(_ACTIVE_DAYS)
    terms = Terms(panel)
    terms_as_read = Terms(history.as_read) if is_suspect.any() else None
    witnesses = Witnesses(panel.km)
    members = groups.to_numpy(bool)
    earlier = history.as_read.pm25[: history.origin + 1]
    counted_today = _counted_today(history.is_heard(_ACTIVE_DAYS) & ~history.lacks_today, members)
    found = Forecasts()
    days = []
    for lead, day in enumerate(issue.days, start=1):
        question = question_for(panel, history.origin, lead)
        model = LeadModel(Cases.of(terms, question, np.arange(history.origin - lead + 1), weather_errors=True))
        cases = Cases.of(terms, question, origins)
        own = trusted = model.forecast(cases)
        if terms_as_read:
            own = np.where(is_suspect, model.forecast(Cases.of(terms_as_read, question, origins)), trusted)
        shown = np.where(history.is_heard(_ACTIVE_DAYS), own, np.nan)
        current = np.where(history.is_current, own, np.nan)
        held = within_witnesses(current, trusted, witnesses)
        means = corroborated_means(current, held, members, witnesses, earlier)
        elapsed = Elapsed.of(history.as_read, origins, question)
        counted = counted_today if lead == 1 else members
        ranges = {"monitor": model.ranges(), "city": model.ranges(members)}
        days.append(
            _Day(
                day,
                lead,
                cases.unrest,
                ranges,
                pace=cases.elapsed.pace(trusted),
                elapsed={"monitor": elapsed, "city": elapsed.of_groups(counted, shown)},
                shown={"monitor": shown, "city": group_means(shown, counted)},
                corroborated={"monitor": held, "city": means},
            )
        )
        found.replayed.append(_replayed(model, groups, ranges["city"]))
        found.advised_on.append(_advised_on(model, groups, ranges["city"], witnesses))
        if model.trust:
            found.learned = True
            found.uses_fires |= model.fire_weight > 0
            found.weather |= {name: found.weather.get(name, 0) + 1 for name, _ in question.weather}
    lacks_today = np.where(history.is_heard(_ACTIVE_DAYS), history.lacks_today, np.nan)[None]
    for each in days:
        for kind, places, lacking in (
            ("monitor", panel.sites, lacks_today),
            ("city", groups.columns, group_means(lacks_today, counted_today)),
        ):
            # Without today's hours, today is no surer than tomorrow.
            unsure = (lacking > 0.5) & (each.lead == 1), days[1].ranges[kind]
            elapsed = each.elapsed[kind]
            found.rows.append(each.rows(each.shown[kind], elapsed, kind, places, *unsure))
            means = each.corroborated[kind]
            found.corroborated.append(each.rows(means, elapsed.at_pace(each.pace, means), kind, places, *unsure))
    return found


def _counted_today(has_today: np.ndarray, members: np.ndarray) -> np.ndarray:
    """`members`, without the monitors that lack today's hours where the city has others: its mean will be theirs."""
    present = members & has_today[:, None]
    return np.where(present.any(axis=0), present, members)


@dataclass(frozen=True)
class _Day:
    """By kind of place. The means are (1, places)."""

    day: date
    lead: int
    unrest: np.ndarray
    ranges: dict[str, Ranges]
    pace: np.ndarray
    elapsed: dict[str, Elapsed]
    shown: dict[str, np.ndarray]
    corroborated: dict[str, np.ndarray]

    def rows(
        self, means: np.ndarray, elapsed: Elapsed, kind: str, places: pd.Index, is_unsure: np.ndarray, wider: Ranges
    ) -> pd.DataFrame:
        """Those of the table `forecasts`."""
        own, wide = (each.around(means, elapsed, self.unrest) for each in (self.ranges[kind], wider))
        columns = {"pm25": means} | {name: np.where(is_unsure, wide[name], own[name]) for name in own}
        rows = pd.DataFrame({name: values[0] for name, values in columns.items()}).assign(place=places)
        return rows.dropna(subset="pm25").assign(kind=kind, day=pd.Timestamp(self.day), lead=self.lead)


def forecast_maps(
    patterns: Patterns, issue: Issue, sites: pd.DataFrame, rows: pd.DataFrame, suspects: Collection[str] = ()
) -> LevelMaps:
    values = rows[rows["kind"] == "monitor"].melt(["day", "place"], _BANDS, "band", "value")
    keys = [forecast_key(day.date(), band) for day, band in zip(values["day"], values["band"], strict=True)]
    # Each map is given a day of its own, so that none borrows from another.
    times = {key: pd.Timestamp(0) + pd.Timedelta(days=number) for number, key in enumerate(sorted(set(keys)))}
    readings = pd.DataFrame({"station_id": values["place"], "pm25": values["value"], "time_utc": map(times.get, keys)})
    readings["is_suspect"] = values["place"].isin(suspects)
    return map_levels(patterns.on(issue.today), station_table(readings, sites), times)


def unforecast_shares(patterns: Patterns, rows: pd.DataFrame) -> pd.DataFrame:
    """The `Patterns.shares` of the cities that have no forecast from monitors of their own."""
    return patterns.shares[~patterns.shares["city_id"].isin(rows.loc[rows["kind"] == "city", "place"])]


def cities_from_maps(shares: pd.DataFrame, issue: Issue, maps: LevelMaps) -> list[pd.DataFrame]:
    """The means of the maps over some cities."""
    parts = []
    for lead, day in enumerate(issue.days if len(shares) else [], start=1):
        rows = city_means(shares, forecast_bands(maps, day)).dropna().rename_axis("place").reset_index()
        parts.append(rows.assign(kind="map", day=pd.Timestamp(day), lead=lead))
    return parts


def _replayed(model: LeadModel, groups: pd.DataFrame, ranges: Ranges) -> pd.DataFrame:
    cases = model.cases
    members = groups.to_numpy(bool)
    forecast, measured, elapsed = model.record(members)
    columns = {"pm25": forecast, "measured": measured} | ranges.around(forecast, elapsed, cases.unrest)
    columns["persistence"] = group_means(cases.terms.panel.pm25[cases.origins], members)
    return cases.table(columns, groups.columns)


def _advised_on(model: LeadModel, groups: pd.DataFrame, ranges: Ranges, witnesses: Witnesses) -> pd.DataFrame:
    """The cities' replayed ranges, with each monitor held within its witnesses."""
    cases = model.cases
    members = groups.to_numpy(bool)
    means = group_means(within_witnesses(model.replayed, model.replayed, witnesses), members)
    of_monitors = cases.elapsed
    elapsed = of_monitors.of_groups(members, model.replayed).at_pace(of_monitors.pace(model.replayed), means)
    return cases.table(ranges.around(means, elapsed, cases.unrest), groups.columns)


def witnessed_by_day(panel: Panel, groups: pd.DataFrame) -> pd.DataFrame:
    """The cities' measured means, held in the same way."""
    return means_by_day(replace(panel, pm25=within_witnesses(panel.pm25, panel.pm25, Witnesses(panel.km))), groups)
