"""Whether a year's mean will meet a target: what the remaining days must average, and the chance that they do."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from pm25core.dates import month_end
from pm25core.periods import Period
from pm25core.standards.completeness import days_a_sample

# The annual guideline (5) and interim targets 4 to 1 of the WHO's global air quality guidelines (2021).
WHO_ANNUAL_LEVELS = (5.0, 10.0, 15.0, 25.0, 35.0)
_MOST_YEARS = 5
_PRESENT = 0.75  # of a span's days must have a value for its mean to be used
_LEAST_DAYS = 60  # for comparing one year's level with another's
# How much of the difference between the latest twelve months and an earlier year's carries on. The rest was weather.
_PERSISTENCE = 0.6
_DRIFT = 0.06  # the standard deviation of a year's change of emissions, as a logarithm
_FREEDOM = 6  # of the Student's t that the error of the remaining days' mean follows
_MEMORY_DAYS = 30


def annual_levels(limit: float) -> list[float]:
    """A standard's annual limit and the WHO's levels, in order."""
    return sorted({float(limit), *WHO_ANNUAL_LEVELS})


@dataclass(frozen=True)
class YearSoFar:
    mean: float
    days: int  # with a value
    covered: int  # the days that those stand for: more, for a sampler that runs every few days
    elapsed: int
    remaining: int
    past: pd.Series  # by earlier year, the mean of the days that now remain
    likely: float  # the median of the remaining days' mean; NaN if it cannot be told
    log_sd: float

    @property
    def is_representative(self) -> bool:
        return self.covered >= _PRESENT * self.elapsed

    def needed(self, target: float) -> float:
        """The mean of the remaining days at which the year's is just the target. Below zero if it is out of reach."""
        if not self.remaining:
            return np.nan
        return (target * (self.covered + self.remaining) - self.mean * self.covered) / self.remaining

    def year_mean(self, quantile: float) -> float:
        rest = self.likely * np.exp(self.log_sd * stdtrit(_FREEDOM, quantile))
        return float((self.mean * self.covered + rest * self.remaining) / (self.covered + self.remaining))

    def chance(self, target: float) -> float:
        """That the year's mean is at or below the target. NaN if it cannot be told."""
        if not self.remaining:
            return float(self.mean <= target)
        if (needed := self.needed(target)) <= 0:
            return 0.0
        return float(stdtr(_FREEDOM, np.log(needed / self.likely) / self.log_sd))


def year_so_far(daily: pd.Series, through: date) -> YearSoFar | None:
    """From a place's daily means, of which none after `through` is seen. None if its year has no value yet."""
    samples = daily.dropna().sort_index()[: pd.Timestamp(through)]
    own = samples[pd.Timestamp(through.year, 1, 1) :]
    if own.empty:
        return None
    daily = _carried_forward(samples)[: pd.Timestamp(through)]
    so_far = daily[pd.Timestamp(through.year, 1, 1) :]
    elapsed = through.timetuple().tm_yday
    remaining = (date(through.year, 12, 31) - through).days
    past = {}
    estimates = []
    cut = through
    for years in range(1, _MOST_YEARS + 1):
        cut = Period(cut, cut).year_before().last
        rest = daily[pd.Timestamp(cut + timedelta(1)) : pd.Timestamp(cut.year, 12, 31)]
        if remaining and len(rest) >= _PRESENT * remaining and rest.mean() > 0:
            past[cut.year] = rest.mean()
            estimates.append(np.log(rest.mean()) + _PERSISTENCE * _log_change(daily, through, years))
    likely = log_sd = np.nan
    if estimates and len(so_far) >= _PRESENT * elapsed:
        # Recent years weigh more.
        weights = 1 / np.arange(1, len(estimates) + 1)
        weights /= weights.sum()
        likely = float(np.exp(weights @ estimates))
        variance = _variance_of_mean(daily[-_MOST_YEARS * 365 :], through, remaining)
        log_sd = float(np.sqrt(variance * (1 + weights @ weights) + _DRIFT**2))
    earlier = pd.Series(past, dtype=float).sort_index()
    return YearSoFar(float(own.mean()), len(own), len(so_far), elapsed, remaining, earlier, likely, log_sd)


def replay(daily: pd.Series, before: date) -> pd.DataFrame:
    """The outlook at the end of each month of the years that ended before a day, beside how each year ended.

    Columns: `through`, `lower`, `median` and `upper` (90%), and the `actual` mean.
    """
    daily = daily.dropna().sort_index()
    rows = []
    for year, days in daily.groupby(daily.index.year):
        if year >= before.year or len(_carried_forward(days)) < _PRESENT * 365 or days.index[-1].month < 12:
            continue
        for through in (month_end(date(year, month, 1)) for month in range(1, 12)):
            state = year_so_far(daily, through)
            if state and np.isfinite(state.likely):
                rows.append((through, *map(state.year_mean, (0.05, 0.5, 0.95)), days.mean()))
    return pd.DataFrame(rows, columns=["through", "lower", "median", "upper", "actual"])


def _carried_forward(samples: pd.Series) -> pd.Series:
    """A sampler's value stands for each day until the next is due. A daily monitor's gaps stay gaps."""
    years = []
    days = samples.index.to_numpy()
    years_of = samples.index.year.to_numpy()
    for year in np.unique(years_of):
        if further := days_a_sample(days[years_of == year]) - 1:
            own = samples[years_of == year]
            every_day = pd.date_range(own.index[0], date(year, 12, 31), unit=own.index.unit)
            years.append(own.reindex(every_day).ffill(limit=further).dropna())
    return samples.combine_first(pd.concat(years)) if years else samples


def _log_change(daily: pd.Series, through: date, years: int) -> float:
    """Of the latest twelve months on the same dates so many years earlier, over the dates that both have."""
    recent = daily[pd.Timestamp(through - timedelta(364)) :]
    earlier = daily.reindex(recent.index - pd.Timedelta(days=round(365.25 * years))).to_numpy()
    both = np.isfinite(earlier)
    if both.sum() < _LEAST_DAYS or min(recent[both].mean(), earlier[both].mean()) <= 0:
        return 0.0
    # A few months say less of the level than twelve do.
    return float(np.log(recent[both].mean() / earlier[both].mean()) * np.sqrt(both.mean() * len(recent) / 365))


def _variance_of_mean(daily: pd.Series, through: date, remaining: int) -> float:
    """What weather gives the logarithm of the remaining days' mean, from how past days strayed from their season."""
    values = daily.asfreq("D")
    angle = 2 * np.pi * values.index.day_of_year.to_numpy() / 365.25
    basis = np.column_stack([np.ones(len(angle)), np.cos(angle), np.sin(angle)])
    present = values.notna().to_numpy()
    seasonal = basis @ np.linalg.lstsq(basis[present], values[present])[0]
    seasonal = np.maximum(seasonal, values.mean() / 4)
    anomalies = np.nan_to_num(values.to_numpy() - seasonal)
    # Those of the remaining part of the year, or of its last quarter if less remains.
    alike = present & (values.index.day_of_year > min(through.timetuple().tm_yday, 275))
    anomalies *= alike
    lags = np.arange(1, min(_MEMORY_DAYS, remaining))
    covariances = np.array([anomalies[lag:] @ anomalies[:-lag] for lag in lags])
    squares = anomalies @ anomalies + max(2 * (1 - lags / min(_MEMORY_DAYS, remaining)) @ covariances, 0)
    return float(squares / alike.sum() / seasonal[alike].mean() ** 2 / remaining)
