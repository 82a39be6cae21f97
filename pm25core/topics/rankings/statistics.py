"""Means, ranks and day counts of places by period."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from pm25core.analysis.uncertainty import ERROR_PREFIXES, interval, period_sd
from pm25core.arrays import quotients
from pm25core.companions import POLLUTANTS
from pm25core.periods import Period
from pm25core.standards import Edition, Standard
from pm25core.standards.completeness import Shortfall, is_complete, shortfalls, with_schedule_days
from pm25core.standards.limits import DAY_FIGURES, Averaging
from pm25core.standards.verdict import FIGURES, Record, judge_year
from pm25core.topics.question import Basis
from pm25core.topics.rankings.daily import COMPARABLE, Columns, Daily, column_means, column_percentiles

DECIMALS = 2
_MOST_BEYOND_REACH = 0.5
BASES: tuple[Basis, ...] = ("estimate", "population", "monitor")
RANKS = {"estimate": "rank", "population": "population_rank", "monitor": "monitor_rank"}
COMPLETE = {"estimate": "complete", "population": "complete", "monitor": "monitor_complete"}
DAYS = {"estimate": "estimate_days", "population": "estimate_days", "monitor": "monitor_days"}


@dataclass(frozen=True)
class Ranking:
    """Means use the days of `span`; completeness is judged on the whole of each period."""

    standard: Standard
    span: tuple[date, date]
    basis: Basis = "estimate"  # what day counts, compliance and changes are worked out from
    estimates_are_daily: bool = True  # an overpass hour cannot be judged against a limit
    explained: bool = False  # adds `monitor_days_over`, and `shortfalls`: where an incomplete mean falls short
    as_of: date = date.max  # a year that is not over by then can only have failed
    pollutant: str = "pm25"

    def table(self, now: Daily, year_before: Daily, periods: list[Period]) -> pd.DataFrame:
        """One row a period and place. Rank 1 is the cleanest; ties share a rank, and an incomplete mean has none.

        For design values, `year_before` must reach as far back as the standard averages.
        """
        parts = [self._means(now, each) | self._details(now, year_before, each) for each in periods]
        index = pd.MultiIndex.from_product([range(len(periods)), now.places], names=["period", "city_id"])
        table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, index)
        starts = np.array([period.first for period in periods], "datetime64[us]")
        rows = now.rows.assign(period=np.searchsorted(starts, now.rows["day"].to_numpy(), side="right") - 1)
        for basis, prefix in ERROR_PREFIXES.items():
            errors = rows.dropna(subset=f"{basis}_mean").reindex(
                columns=["period", "city_id", f"{prefix}passing_sd", f"{prefix}lasting_sd"]
            )
            sd = period_sd(errors.set_axis([*index.names, "passing_sd", "lasting_sd"], axis=1), list(index.names))
            table[f"{basis}_lower"], table[f"{basis}_upper"] = interval(table[f"{basis}_mean"], sd.reindex(index))
        table = table.round({name: DECIMALS for name in table.columns if "share" not in name})
        for basis in BASES:
            table[RANKS[basis]] = _ranks(
                table[f"{basis}_mean"], table[COMPLETE[basis]] & ~is_beyond_reach(table, basis)
            )
        within_reach = ~is_beyond_reach(table, self.basis)
        changes = table["change_percent"].where(table["change_complete"])
        table["change_rank"] = _ranks(changes, table[COMPLETE[self.basis]] & within_reach)
        table = table.astype({"days_over": "Int64", "complies": "boolean"}).reset_index()
        order = ["period", RANKS[self.basis], f"{self.basis}_mean", "estimate_mean"]
        table = table.sort_values(order, kind="stable", ignore_index=True)
        return table.assign(period=np.array([period.label for period in periods])[table["period"]])

    def _means(self, daily: Daily, period: Period) -> Columns:
        columns = {name: column_means(daily.values(name, period)) for name in ("satellite_share", "beyond_reach_share")}
        for basis in BASES:
            values = daily.values(f"{basis}_mean", period)
            columns[f"{basis}_mean"] = daily.mean(basis, period)
            if basis != "population":
                columns[DAYS[basis]] = np.isfinite(values).sum(axis=0)
                columns[COMPLETE[basis]] = self._is_complete(daily, basis, period)
        mapped = np.isfinite(daily.values("estimate_mean", period))
        columns["unmonitored_days"] = (mapped & ~_counted(daily, "estimate", period)).sum(axis=0)
        columns["monitor_suspect_days"] = (daily.values("suspect_monitors", period) > 0).sum(axis=0)
        levels = [name for name in daily.rows.columns if name.startswith("area_share_")]
        return columns | {name: column_means(daily.values(name, period)) for name in levels if self.estimates_are_daily}

    def _details(self, now: Daily, year_before: Daily, period: Period) -> Columns:
        name = f"{self.basis}_mean"
        covered = period.within(*self.span)
        values = now.values(name, period)
        # A period that is still running is compared with the same dates.
        earlier = covered.year_before()
        before = year_before.values(name, earlier)
        mean = now.mean(self.basis, period)
        change = now.compared_with(year_before, self.basis, period, earlier)
        # A year against a few winter weeks of the one before would show the seasons, and no change.
        counts = np.isfinite(values).sum(axis=0), np.isfinite(before).sum(axis=0)
        comparable = np.where(np.minimum(*counts) >= COMPARABLE * np.maximum(*counts), 1, np.nan)
        edition = self.standard.edition_on(covered.last)
        good_shares = self._good_share(now, period, edition), self._good_share(year_before, earlier, edition)
        columns = self._judged(now, self.basis, period) | {
            "complies": np.full(len(mean), np.nan),
            "edition": np.full(len(mean), edition.title),
            **change,
            "change_percent": change["change_percent"] * comparable,
            "change_complete": self._is_complete(now, self.basis, covered)
            & self._is_complete(year_before, self.basis, earlier),
            # Both years by one edition, so that a stricter limit does not look like worse air.
            "good_share_change": (good_shares[0] - good_shares[1]) * comparable,
        }
        if period.by == "year":
            columns |= self._compliance(now, year_before, period, edition)
        elif self.pollutant != "pm25":
            columns |= self._percentile(now, period, edition)
        if not (self.estimates_are_daily or self.basis == "monitor"):
            for judgement in (
                "breach",
                "good_share",
                "heavy_share",
                "days_over",
                "complies",
                "good_share_change",
                *FIGURES,
            ):
                if judgement in columns:
                    columns[judgement] = np.full(len(mean), np.nan)
        sampled = self.basis == "monitor"
        if (lost := "monitor_lost" if sampled else "estimate_lost") in now.rows:
            columns["days_excluded"] = (now.values(lost, period) > 0).sum(axis=0)
            columns["previous_days_excluded"] = (year_before.values(lost, earlier) > 0).sum(axis=0)
        if self.explained:
            found: list[tuple[Shortfall, ...]] = shortfalls(
                *self._taken(now, self.basis, period), period, self.standard.completeness, sampled
            )
            columns["shortfalls"] = np.fromiter(found, object, len(found))
            columns["monitor_days_over"] = self._judged(now, "monitor", period)["days_over"]
        return columns

    def _compliance(self, now: Daily, year_before: Daily, year: Period, edition: Edition) -> Columns:
        first_year = year.first.year - self.standard.years_averaged(self.pollutant) + 1
        parts = (year_before, Period(date(first_year, 1, 1), year.first - timedelta(1))), (now, year)
        figures = [self._figures(daily, self.basis, span) for daily, span in parts]
        sampled = self.basis == "monitor"
        counted = True if sampled else np.concatenate([_counted(daily, self.basis, span) for daily, span in parts])
        is_of_daily_means = POLLUTANTS[self.pollutant].daily_figure == "day"
        record = Record(
            np.concatenate([daily.days_of(span) for daily, span in parts]),
            {name: np.where(counted, np.concatenate([each[name] for each in figures]), np.nan) for name in figures[0]},
            self.pollutant,
            sampled,
            mean=now.mean(self.basis, year) if sampled and is_of_daily_means else None,
            last_day=self.span[1],
            as_of=self.as_of,
        )
        judged = judge_year(record, year.first.year, edition, self.standard.completeness)
        return {str(name): column.to_numpy() for name, column in judged.items()}

    def _percentile(self, daily: Daily, period: Period, edition: Edition) -> Columns:
        """China reports a month's ozone and CO by the percentiles that judge its year."""
        limit = edition.limit_on_days(self.pollutant)
        if not (limit and limit.percentile and limit.percentile_method == "interpolated"):
            return {}
        values = self._figures(daily, self.basis, period)[limit.figure]
        return {"daily_percentile": limit.reported(column_percentiles(values, limit.percentile))}

    def _figures(self, daily: Daily, basis: Basis, period: Period) -> dict[Averaging, np.ndarray]:
        figures = {figure: daily.values(f"{basis}_{figure}", period) for figure in DAY_FIGURES}
        return figures | {POLLUTANTS[self.pollutant].daily_figure: daily.values(f"{basis}_mean", period)}

    def _judged(self, daily: Daily, basis: Basis, period: Period) -> Columns:
        """Each day by the edition in force on it."""
        values = daily.values(f"{basis}_mean", period)
        days = daily.days_of(period)
        over = self.standard.days_over(self.pollutant, self._figures(daily, basis, period), days)
        heavy = np.full(values.shape, np.nan)
        for edition, rows in self.standard.by_edition(days) if self.pollutant == "pm25" else ():
            heavy[rows] = np.where(np.isnan(values[rows]), np.nan, edition.is_heavy(values[rows]))
        return {
            "good_share": 1 - column_means(over),
            "heavy_share": column_means(heavy),
            "days_over": np.where(np.isfinite(over).any(axis=0), np.nansum(over, axis=0), np.nan),
            "p95": column_percentiles(values, 95),
        }

    def _good_share(self, daily: Daily, period: Period, edition: Edition) -> np.ndarray:
        if not (limit := edition.limit_on_days(self.pollutant)):
            return np.full(len(daily.places), np.nan)
        values = self._figures(daily, self.basis, period)[limit.figure]
        return 1 - quotients(limit.is_exceeded_by(values).sum(axis=0), np.isfinite(values).sum(axis=0))

    def _is_complete(self, daily: Daily, basis: Basis, period: Period) -> np.ndarray:
        return is_complete(*self._taken(daily, basis, period), period, self.standard.completeness, basis == "monitor")

    def _taken(self, daily: Daily, basis: Basis, period: Period) -> tuple[np.ndarray, np.ndarray]:
        """Days up to a period's end, and which of them count towards completeness."""
        rule = self.standard.completeness
        if basis == "monitor" and rule.sampling_intervals:
            period = with_schedule_days(period)
        counted = _counted(daily, basis, period)
        if basis == "monitor" and rule.credits_excluded_days:
            counted = counted | (daily.values("monitor_lost", period) > 0)
        return daily.days_of(period), counted


def _counted(daily: Daily, basis: Basis, period: Period) -> np.ndarray:
    """The days that are evidence. A map that no monitor informed is in the mean, but is none."""
    present = np.isfinite(daily.values(f"{basis}_mean", period))
    return present if basis == "monitor" else present & (daily.values("monitored", period) != 0)


def is_beyond_reach(table: Any, basis: Basis) -> Any:
    """For a row of the table, or each: whether its mean is mostly a guess, and so has no rank.

    People live near a place's own monitors, however much empty land it has.
    """
    mostly = (table["beyond_reach_share"] > _MOST_BEYOND_REACH) & (basis != "monitor")
    return mostly & (table["monitor_days"] == 0) if basis == "population" else mostly


def unofficial_positions(table: pd.DataFrame, basis: Basis) -> pd.Series:
    """Where each incomplete mean of one period would stand among the ranked ones; if none is ranked, among all."""
    means = table[f"{basis}_mean"].mask(is_beyond_reach(table, basis))
    ranked = table[RANKS[basis]].notna()
    others = np.sort((means[ranked] if ranked.any() else means.dropna()).to_numpy())
    return pd.Series(1 + np.searchsorted(others, means), table.index, "Int64").where(means.notna() & ~ranked)


def possible_ranks(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best and worst rank of each place, if places whose intervals overlap could be in either order."""
    best = 1 + np.searchsorted(np.sort(upper), lower)
    return best, np.searchsorted(np.sort(lower), upper, side="right")


def _ranks(means: pd.Series, complete: pd.Series) -> pd.Series:
    return means.where(complete).groupby("period").rank(method="min").astype("Int64")
