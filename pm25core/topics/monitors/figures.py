"""Monitors one by one: their days with what counts and what does not, and their years by the standard's rules."""

from dataclasses import replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.analysis.pollutants import hours_above
from pm25core.companions import POLLUTANTS
from pm25core.periods import Period, periods_between
from pm25core.present.archive import edition_for
from pm25core.standards import Edition
from pm25core.standards.completeness import is_complete, within
from pm25core.standards.limits import DAY_FIGURES, Limit
from pm25core.standards.verdict import Record, judge_by_sites, judge_limit, judge_year
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.figures import is_station_day_left_out
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.question import ALL_DAYS, LeftOut, Question
from pm25core.topics.rankings.statistics import DECIMALS

_ABOUT = ["name", "city_id", "city", "lon", "lat", "role", "site_type"]


def site_days(
    snapshot: Snapshot, span: Period, left_out: LeftOut = ALL_DAYS, city_id: str | None = None, pollutant: str = "pm25"
) -> pd.DataFrame:
    """`Snapshot.monitor_days` in the standard's unit, with the pollutant's daily `value` and the `status` of that.

    A day that `is_left_out` has no figures, and if it was valid, the status `excluded`.
    """
    rows = snapshot.monitor_days(span.first, span.last, city_id, pollutant)
    figures = [f"figure_{each}" for each in DAY_FIGURES]
    rows[["mean", *figures]] /= snapshot.standard.stored_per_unit(pollutant)
    own = f"figure_{POLLUTANTS[pollutant].daily_figure}"
    rows["is_left_out"] = is_station_day_left_out(snapshot, rows, left_out)
    states = {
        "excluded": rows[own].notna() & rows["is_left_out"],
        "valid": rows[own].notna(),
        "no_hours": (rows["status"] == "valid") & rows["hours"].isna(),
        "too_few_hours": rows["status"] == "valid",
    }
    rows["status"] = rows["status"].case_when([(chosen, state) for state, chosen in states.items()])
    rows.loc[rows["is_left_out"], figures] = np.nan
    return rows.assign(value=rows[own])


def station_sheet(
    snapshot: Snapshot, span: Period, left_out: LeftOut = ALL_DAYS, city_id: str | None = None, pollutant: str = "pm25"
) -> pd.DataFrame:
    """A row a station and day. A valid value is named for the pollutant; `mean` is what it read either way."""
    rows = site_days(snapshot, span, left_out, city_id, pollutant)
    sheet = pd.DataFrame(
        {
            "station_id": rows["station_id"],
            "date": rows["day"],
            pollutant: rows["value"].round(4),
            "hours": rows["hours"].astype("Int64"),
            "status": rows["status"],
            "in_city_mean": rows["value"].notna() & (rows["role"] == "official") & rows["city_id"].notna(),
            "mean": rows["mean"].round(4),
            "flagged_readings": rows["flagged_readings"],
            "suspect": rows["suspect"].astype("str"),
        }
    )
    return _described(snapshot, sheet, rows, left_out)


class SiteYears:
    """The monitors' record of one pollutant in a span, and in the years before it that design values need."""

    def __init__(self, snapshot: Snapshot, span: Period, left_out: LeftOut, pollutant: str) -> None:
        self._snapshot = snapshot
        self._span = span
        self._pollutant = pollutant
        self._standard = snapshot.standard
        self._loaded = Period(date(span.first.year - self._standard.years_averaged(pollutant) + 1, 1, 1), span.last)
        rows = site_days(snapshot, self._loaded, left_out, pollutant=pollutant)
        self.rows = rows[(rows["day"] >= pd.Timestamp(span.first)) | (rows["day"].dt.year < span.first.year)]
        self._days, self._row = np.unique(self.rows["day"].to_numpy("datetime64[D]"), return_inverse=True)
        self._column, self.station_ids = pd.factorize(self.rows["station_id"], sort=True)
        self._hours_over: dict[Limit, np.ndarray] = {}  # each takes a query, and serves every year and edition

    def edition_of(self, year: Period) -> Edition:
        return edition_for(self._snapshot, Period(year.first, min(year.last, self._span.last)))

    def counts(self, year: Period) -> pd.DataFrame:
        """For each of `station_ids`: its valid `days`, whether they are `complete`, and their `mean`, among others."""
        record = self._record
        own = within(self._days, year)
        values = record.figures[POLLUTANTS[self._pollutant].daily_figure][own]
        present = np.isfinite(values)
        taken = present if record.credited is None else present | record.credited[own]
        figures = {name: each[own] for name, each in record.figures.items()}
        over = self._standard.days_over(self._pollutant, figures, self._days[own])
        return pd.DataFrame(
            {
                "station_id": self.station_ids,
                "period": year.label,
                "days": present.sum(axis=0),
                "complete": is_complete(self._days[own], taken, year, self._standard.completeness, sampled=True),
                "mean": pd.DataFrame(values).mean().round(DECIMALS),
                "days_over": pd.DataFrame(over).sum(min_count=1).astype("Int64"),
                "suspect_days": self._is_suspect[own].sum(axis=0),
                "days_excluded": self._is_excluded[own].sum(axis=0),
            }
        )

    def verdicts(self, year: Period, edition: Edition) -> pd.DataFrame:
        """As `judge_year` gives them."""
        judged = judge_year(self._for(edition), year.first.year, edition, self._standard.completeness)
        return judged.astype({"complies": "boolean"})

    def by_limit(self, year: Period, edition: Edition) -> dict[Limit, pd.DataFrame]:
        """As `judge_limit` gives them."""
        record = self._for(edition)
        return {
            limit: judge_limit(record, limit, year.first.year, edition, self._standard.completeness)
            for limit in edition.limits_of(self._pollutant)
        }

    def _matrix(self, values: pd.Series, empty: float = np.nan) -> np.ndarray:
        matrix = np.full((len(self._days), len(self.station_ids)), empty, float)
        matrix[self._row, self._column] = values
        return matrix

    @cached_property
    def _is_excluded(self) -> np.ndarray:
        return self._matrix(self.rows["status"] == "excluded") == 1

    @cached_property
    def _is_suspect(self) -> np.ndarray:
        """The days that count though they are suspect; or hold such an hour, where hours are judged."""
        rows = self.rows
        has_hourly_limit = any(
            limit.averaging == "hour" for each in self._standard.editions for limit in each.limits_of(self._pollutant)
        )
        is_suspect = rows["suspect"].notna() | ((rows["suspect_hours"] > 0) & has_hourly_limit)
        return self._matrix(is_suspect & ~rows["is_left_out"]) == 1

    @cached_property
    def _record(self) -> Record:
        snapshot = self._snapshot
        return Record(
            self._days,
            {figure: self._matrix(self.rows[f"figure_{figure}"]) for figure in DAY_FIGURES},
            self._pollutant,
            credited=self._is_excluded if self._standard.completeness.credits_excluded_days else None,
            last_day=(days_with(snapshot, self._pollutant) or [snapshot.last_day])[-1],
            as_of=min(self._span.last, snapshot.published_on),
        )

    def _for(self, edition: Edition) -> Record:
        """With the hours over its limits, unless a first run has still to publish them."""
        hourly = [limit for limit in edition.limits_of(self._pollutant) if limit.counts_hours]
        if not hourly or self._snapshot.hour_files.empty:
            return self._record
        for limit in hourly:
            if limit not in self._hours_over:
                self._hours_over[limit] = self._count_hours_over(limit)
        return replace(self._record, hours_over={limit: self._hours_over[limit] for limit in hourly})

    def _count_hours_over(self, limit: Limit) -> np.ndarray:
        unit = self._standard.stored_per_unit(self._pollutant)
        with self._snapshot.cursor(self._loaded) as published:
            hours = hours_above(published, self._pollutant, limit.level * unit)
        counts = hours[limit.is_exceeded_by(hours["value"] / unit)].value_counts(["station_id", "day"])
        of_rows = counts.reindex(pd.MultiIndex.from_frame(self.rows[["station_id", "day"]]), fill_value=0)
        return self._matrix(of_rows.where(~self.rows["is_left_out"].to_numpy(), 0), 0)


@cached_per_snapshot
def site_years(snapshot: Snapshot, span: Period, left_out: LeftOut = ALL_DAYS, pollutant: str = "pm25") -> SiteYears:
    return SiteYears(snapshot, span, left_out, pollutant)


@cached_per_snapshot
def station_years(
    snapshot: Snapshot, span: Period, left_out: LeftOut = ALL_DAYS, pollutant: str = "pm25"
) -> pd.DataFrame:
    """A row a station and calendar year, from the days of the span. Design values also use the years before it."""
    record = site_years(snapshot, span, left_out, pollutant)
    years = []
    for year in periods_between(span.first, span.last, "year"):
        edition = record.edition_of(year)
        counts = record.counts(year)
        if hourly := [limit for limit in edition.limits_of(pollutant) if limit.counts_hours]:
            counts["hours_over"] = record.by_limit(year, edition)[hourly[0]]["figure"].astype("Int64")
        lost = counts.pop("days_excluded")
        suspect = counts.pop("suspect_days")
        years.append(
            counts.join(record.verdicts(year, edition)).assign(
                edition=edition.title, days_excluded=lost, suspect_days=suspect
            )
        )
    table = pd.concat(years, ignore_index=True)
    table = table[table["days"] + table["days_excluded"] > 0].drop(columns=[] if left_out else "days_excluded")
    # A monitor's year goes under the description of its last valid day.
    rows = record.rows[record.rows["status"].isin(["valid", "excluded"])]
    latest = rows.assign(period=rows["day"].dt.year.astype("str")).drop_duplicates(
        ["station_id", "period"], keep="last"
    )
    return _described(
        snapshot, table, table[["station_id", "period"]].merge(latest, "left").set_axis(table.index), left_out
    )


def with_worst_sites(snapshot: Snapshot, table: pd.DataFrame, question: Question) -> pd.DataFrame:
    """A yearly table of places, with their monitors' verdict and figures where the edition judges by site.

    `unjudged_monitors` lists those for want of whose data a place has no verdict.
    """
    by_site = table["edition"].isin([each.title for each in snapshot.standard.editions if each.judged_by_site])
    if not by_site.any():
        return table
    span = question.period
    years = periods_between(span.first, span.last, "year")
    members = pd.concat(
        snapshot.members_on(min(year.last, span.last), question.pollutant).assign(period=year.label) for year in years
    )
    sites = (
        station_years(snapshot, Period(span.first, span.last), question.left_out, question.pollutant)
        .drop(columns="city_id")
        .merge(members)
    )
    if question.level != "city":
        parents = snapshot.cities.set_index("city_id")["parent"]
        sites["city_id"] = REGION if question.level == "region" else sites["city_id"].map(parents)
    keys = ["city_id", "period"]
    rows = pd.MultiIndex.from_frame(table[keys])
    worst = judge_by_sites(sites, keys).reindex(rows).set_axis(table.index).astype({"complies": "boolean"})
    unjudged = (
        sites[sites["complies"].isna()]
        .astype({"station_id": object})
        .groupby(keys)["station_id"]
        .agg(lambda ids: sorted(set(ids)))
        .reindex(rows)
        .set_axis(table.index)
    )
    table = table.assign(**{name: table[name].mask(by_site, worst[name]) for name in worst.columns})
    if question.pollutant != "pm25":
        most = sites.groupby(keys)["days_over"].max().reindex(rows).set_axis(table.index)
        table.insert(table.columns.get_loc("days_over") + 1, "worst_monitor_days_over", most.where(by_site))
    return table.assign(unjudged_monitors=unjudged.where(by_site & table["complies"].isna()))


def _described(snapshot: Snapshot, rows: pd.DataFrame, days: pd.DataFrame, left_out: LeftOut) -> pd.DataFrame:
    """`days` has a row of `monitor_days` for each."""
    about = days.assign(city=days["city_id"].map(snapshot.cities.set_index("city_id")["city"]))[_ABOUT]
    about = about if snapshot.sites["site_type"].count() else about.drop(columns="site_type")
    table = rows[["station_id"]].join(about).join(rows.drop(columns="station_id"))
    return snapshot.marked_if_simulated(table.assign(without_excluded=True) if left_out else table)
