"""The one verdict: a calendar year's figures in the form that each limit prescribes, and whether they meet it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import IntEnum

import numpy as np
import pandas as pd

from pm25core.periods import period_of
from pm25core.standards import Completeness, Edition
from pm25core.standards.completeness import is_complete, scheduled_days, whole_quarters, within
from pm25core.standards.limits import OF_A_YEAR, Averaging, Limit, rounded

FIGURES = ("annual_mean", "daily_percentile", "annual_design_value", "daily_design_value")
# Appendix N, 4.1(b): with so many samples in every quarter, an incomplete year can still show a violation.
_LEAST_IN_A_QUARTER = 11
_LAST_SAMPLE = timedelta(6)  # before its end, a sampler's year may be over
_PEAK_MONTHS = 6
# Which of the highest samples is the percentile, from samples × (1 − p). By Appendix N's table that is the highest of
# up to 50; where that many may be over the limit, it is the next after them.
_RANKS = {"ranked": lambda over: np.ceil(over).clip(min=1), "allowance": lambda over: np.floor(over) + 1}


class Breach(IntEnum):
    """The test that a year fails."""

    ANNUAL = 1
    PERCENTILE = 2
    DAYS = 3  # too many over the daily limit, or two in a row
    HOURS = 4

    @classmethod
    def of(cls, limit: Limit) -> "Breach":
        if limit.statistic in OF_A_YEAR:
            return cls.ANNUAL
        if limit.is_a_count:
            return cls.HOURS if limit.counts_hours else cls.DAYS
        return cls.PERCENTILE


@dataclass(frozen=True)
class Record:
    """What some places have of one pollutant. Each array is of `days` × places, and NaN where a day does not count.

    A year is not complete before it is over, `as_of` a day. Where the data stop early, at `last_day`, it may still be
    running, so Appendix N's allowance for an incomplete year is not made.
    """

    days: np.ndarray
    figures: Mapping[Averaging, np.ndarray]
    pollutant: str = "pm25"
    sampled: bool = True  # measurements, which may follow a schedule
    credited: np.ndarray | None = None  # days that are left out, and still count towards completeness
    hours_over: Mapping[Limit, np.ndarray] = field(default_factory=dict)  # for each limit that counts hours
    mean: np.ndarray | None = None  # for places whose year is not the mean of their days
    last_day: date = date.max
    as_of: date = date.max


@dataclass(frozen=True)
class _Samples:
    """One year of the figure that a limit is judged on."""

    year: int
    days: np.ndarray
    values: np.ndarray
    taken: np.ndarray
    hours_over: np.ndarray | None
    edition: Edition
    rule: Completeness
    sampled: bool

    @classmethod
    def of(cls, record: Record, limit: Limit, year: int, edition: Edition, rule: Completeness) -> "_Samples":
        rows = within(record.days, period_of(date(year, 1, 1), "year"))
        values = record.figures[limit.figure][rows]
        taken = np.isfinite(values) if record.credited is None else np.isfinite(values) | record.credited[rows]
        hours_over = record.hours_over[limit][rows] if limit in record.hours_over else None
        return cls(year, record.days[rows], values, taken, hours_over, edition, rule, record.sampled)

    def with_zeros(self) -> "_Samples":
        """Every day of the year, with zero where it has no value."""
        every_day = np.arange(f"{self.year}-01-01", f"{self.year + 1}-01-01", dtype="datetime64[D]")
        filled = np.zeros((len(every_day), self.values.shape[1]))
        filled[np.isin(every_day, self.days)] = np.nan_to_num(self.values)
        return replace(self, days=every_day, values=filled, taken=np.isfinite(filled), sampled=False)

    def is_complete(self) -> np.ndarray:
        return is_complete(self.days, self.taken, period_of(date(self.year, 1, 1), "year"), self.rule, self.sampled)

    def quarters(self) -> list[np.ndarray]:
        """The rows of each."""
        return [within(self.days, each) for each in whole_quarters(period_of(date(self.year, 1, 1), "year"))]

    def taken_by_quarter(self) -> np.ndarray:
        return np.array([self.taken[rows].sum(axis=0) for rows in self.quarters()])


def judge_year(record: Record, year: int, edition: Edition, rule: Completeness) -> pd.DataFrame:
    """`FIGURES`, `complies` (1, 0 or NaN) and the first `breach` for each place.

    It fails if one limit does, and meets the standard only if all are met. Without a verdict it has no figures.
    """
    judged = {
        limit: judge_limit(record, limit, year, edition, rule)
        for limit in edition.limits_of(record.pollutant)
        if limit.statistic != "none"
    }
    places = range(next(iter(record.figures.values())).shape[1])
    table = pd.DataFrame(np.nan, places, [*FIGURES, "complies", "breach"])
    if not judged:
        return table
    verdicts = np.array([each["complies"] for each in judged.values()])
    table["complies"] = np.where((verdicts == 0).any(axis=0), 0, verdicts.min(axis=0))
    table["breach"] = np.select(list(verdicts == 0), [Breach.of(limit) for limit in judged], np.nan)
    for limit, own in reversed(judged.items()):
        if not limit.is_a_count:
            figure, design_value = FIGURES[0::2] if limit.statistic in OF_A_YEAR else FIGURES[1::2]
            table[figure] = own["figure"].where(table["complies"].notna())
            table[design_value] = own["design_value"]
    return table


def judge_limit(record: Record, limit: Limit, year: int, edition: Edition, rule: Completeness) -> pd.DataFrame:
    """For each place: the year's `figure`, the `design_value` over several years, and whether it `complies`.

    Where a limit averages years, the design value decides; without one, this year alone does. An incomplete year fails
    if it would fail even with zero on every missing day, and otherwise has no verdict.
    """
    years = [_Samples.of(record, limit, year - back, edition, rule) for back in range(limit.years_averaged)]
    statistic = _STATISTICS[limit.statistic]
    figures = np.array([statistic(each, limit) for each in years])
    complete = np.array([each.is_complete() for each in years])
    nearly_over = date(year, 12, 31) - _LAST_SAMPLE
    complete[0] &= record.as_of >= nearly_over
    is_of_own_mean = record.mean is not None and limit.statistic == "mean" and limit.mean_of == "days"
    own = np.asarray(record.mean) if is_of_own_mean else figures[0]
    design = _design_value(limit, figures, complete, years)
    if min(record.last_day, record.as_of) < nearly_over:
        design = np.where(complete[0], design, np.nan)
    alone = np.where(complete[0], own, statistic(years[0].with_zeros(), limit))
    fails = np.where(np.isnan(design), _is_over(limit, alone), design > _most(limit))
    is_judged = (fails | (complete[0] & np.isfinite(own)) | np.isfinite(design)) & (limit.statistic != "none")
    return pd.DataFrame(
        {
            "figure": own if limit.is_a_count else limit.reported(own),
            "design_value": design,
            "complies": np.where(is_judged, ~fails, np.nan),
        }
    )


def judge_by_sites(sites: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each place's verdict from its monitors' rows of `judge_year`, with the highest of their figures.

    It fails if one fails, and meets the standard only if all do. Without a verdict it has no figures.
    """
    places = sites.groupby(by)
    worst = (
        places[list(FIGURES)]
        .max()
        .assign(complies=places["complies"].min().astype(float), breach=places["breach"].min())
    )
    is_unjudged = (places["complies"].count() < places.size()) & (worst["complies"] != 0)
    return worst.mask(is_unjudged, axis="index")


def _design_value(limit: Limit, figures: np.ndarray, complete: np.ndarray, years: list[_Samples]) -> np.ndarray:
    """The mean over the years. An incomplete year counts only if it, or that mean, is above the limit."""
    if len(years) == 1:
        return np.full_like(figures[0], np.nan)
    mean = figures.mean(axis=0)
    design = rounded(mean, limit.count_decimals, "half_up") if limit.is_a_count else limit.as_judged(mean)
    shows_a_breach = _is_over(limit, figures) | (design > _most(limit))
    if limit.statistic in OF_A_YEAR:
        shows_a_breach &= np.array([each.taken_by_quarter().min(axis=0) >= _LEAST_IN_A_QUARTER for each in years])
    return np.where((complete | shows_a_breach).all(axis=0), design, np.nan)


def _most(limit: Limit) -> float:
    return limit.allowed if limit.is_a_count else limit.level


def _is_over(limit: Limit, figures: np.ndarray) -> np.ndarray:
    return figures > limit.allowed if limit.is_a_count else limit.is_exceeded_by(figures)


def _mean(samples: _Samples, limit: Limit) -> np.ndarray:
    if limit.mean_of == "days":
        return pd.DataFrame(samples.values).mean().to_numpy()
    reported = pd.DataFrame(samples.edition.rounded(samples.values))
    return pd.DataFrame([reported[rows].mean() for rows in samples.quarters()]).mean().to_numpy()


def _peak_season(samples: _Samples, limit: Limit) -> np.ndarray:
    """The highest mean of six months running. A southern summer is made of the year's two ends."""
    months = samples.days.astype("datetime64[M]").astype(int)
    values = pd.DataFrame(samples.values)
    seasons = [values[(months - first) % 12 < _PEAK_MONTHS].mean() for first in range(12)]
    return pd.DataFrame(seasons).max().to_numpy()


def _percentile(samples: _Samples, limit: Limit) -> np.ndarray:
    share = (limit.percentile or 100) / 100
    if limit.percentile_method == "interpolated":
        return pd.DataFrame(samples.values).quantile(share).to_numpy()
    intervals = samples.rule.sampling_intervals if samples.sampled else ()
    quarters = whole_quarters(period_of(date(samples.year, 1, 1), "year"))
    scheduled = [scheduled_days(samples.days, samples.taken, quarter, intervals) for quarter in quarters]
    creditable = np.minimum(samples.taken_by_quarter(), scheduled).sum(axis=0)
    nth = _RANKS[limit.percentile_method](np.round(creditable * (1 - share), 6))
    return _nth_highest(limit.reported(samples.values), nth.astype(int))


def _highest(samples: _Samples, limit: Limit) -> np.ndarray:
    return _nth_highest(limit.reported(samples.values), np.full(samples.values.shape[1], limit.allowed + 1))


def _exceedances(samples: _Samples, limit: Limit) -> np.ndarray:
    if limit.counts_hours and samples.hours_over is None:
        return np.full(samples.values.shape[1], np.nan)
    over = limit.is_exceeded_by(samples.values) if samples.hours_over is None else samples.hours_over
    counts = np.nansum(over, axis=0)
    return np.where(np.isfinite(samples.values).any(axis=0) | (counts > 0), counts, np.nan)


def _in_a_row(samples: _Samples, limit: Limit) -> np.ndarray:
    """The longest run of samples over the limit, which days without a sample do not break."""
    over = limit.is_exceeded_by(samples.values)
    so_far = np.cumsum(over, axis=0)
    at_last_break = np.maximum.accumulate(np.where(np.isfinite(samples.values) & ~over, so_far, 0), axis=0)
    return np.where(np.isfinite(samples.values).any(axis=0), (so_far - at_last_break).max(axis=0, initial=0), np.nan)


def _nth_highest(values: np.ndarray, nth: np.ndarray) -> np.ndarray:
    padding = np.full((nth.max(initial=1), len(nth)), np.nan)
    falling = -np.sort(-np.vstack([values, padding]), axis=0)
    return falling[nth - 1, np.arange(len(nth))]


_STATISTICS: dict[str, Callable[[_Samples, Limit], np.ndarray]] = {
    "mean": _mean,
    "peak_season": _peak_season,
    "percentile": _percentile,
    "highest": _highest,
    "exceedances": _exceedances,
    "none": _exceedances,
    "in_a_row": _in_a_row,
}
