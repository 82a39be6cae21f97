"""The change of a monthly series over the years, with the seasons taken out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

LEAST_MONTHS = 24


@dataclass(frozen=True)
class Trend:
    per_year: float
    lower: float  # of the 95% confidence interval
    upper: float
    months: pd.DataFrame  # the `adjusted` series, the `line` through it, and that line's `lower` and `upper`


def seasonal_trend(monthly: pd.Series) -> Trend | None:
    """Least squares on time and the calendar month. None with fewer than two years of months.

    A polluted month tends to follow another, so the interval counts fewer independent months than there are,
    by the residuals' lag-one autocorrelation.
    """
    monthly = monthly.dropna().sort_index()
    if len(monthly) < LEAST_MONTHS:
        return None
    calendar = monthly.index.month
    numbers = (monthly.index.year * 12 + calendar).to_numpy()
    years = pd.Series(numbers / 12, monthly.index)
    time, anomaly = ((each - each.groupby(calendar).transform("mean")).to_numpy() for each in (years, monthly))
    slope = time @ anomaly / (time @ time)
    residuals, follows = anomaly - slope * time, np.diff(numbers) == 1
    squares = residuals @ residuals
    lag_one = max(residuals[1:][follows] @ residuals[:-1][follows] / squares, 0) if squares > 0 else 0
    freedom = max((len(monthly) - calendar.nunique() - 1) * (1 - lag_one) / (1 + lag_one), 1)
    reach = stdtrit(freedom, 0.975) * np.sqrt(squares / freedom / (time @ time))
    offsets = years - years.mean()
    line = monthly.mean() + slope * offsets
    spread = reach * np.sqrt(offsets**2 + time @ time / len(monthly))
    months = pd.DataFrame({"adjusted": line + residuals, "line": line, "lower": line - spread, "upper": line + spread})
    return Trend(float(slope), float(slope - reach), float(slope + reach), months)
