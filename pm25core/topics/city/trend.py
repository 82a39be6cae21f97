"""The change of a monthly series over the years, with the seasons taken out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pm25core.present.text import Text, number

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
    from statsmodels.regression.linear_model import OLS  # slow to import

    calendar = monthly.index.month
    numbers = (monthly.index.year * 12 + calendar).to_numpy()
    years = pd.Series(numbers / 12, monthly.index)
    offsets = years - years.mean()
    fit = OLS(monthly, pd.get_dummies(calendar, dtype=float).set_axis(monthly.index).assign(years=offsets)).fit()
    slope = fit.params["years"]
    residuals = fit.resid.to_numpy()

    follows = np.diff(numbers) == 1
    lag_one = max(residuals[1:][follows] @ residuals[:-1][follows] / fit.ssr, 0) if fit.ssr > 0 else 0
    freedom = max(fit.df_resid * (1 - lag_one) / (1 + lag_one), 1)
    reach = stdtrit(freedom, 0.975) * fit.bse["years"] * np.sqrt(fit.df_resid / freedom)

    line = monthly.mean() + slope * offsets
    # The variance of the mean, as a multiple of the slope's.
    of_mean = 1 / (len(monthly) * fit.normalized_cov_params.at["years", "years"])
    spread = reach * np.sqrt(offsets**2 + of_mean)
    months = pd.DataFrame({"adjusted": line + residuals, "line": line, "lower": line - spread, "upper": line + spread})
    return Trend(float(slope), float(slope - reach), float(slope + reach), months)


def trend_words(trend: Trend | None, months: int, text: Text) -> str:
    if trend is None:
        return text("city.too_short", needed=LEAST_MONTHS, months=months)
    verdict = "falling" if trend.upper < 0 else "rising" if trend.lower > 0 else "unclear"
    figures = {name: number(getattr(trend, name), "+.2f") for name in ("per_year", "lower", "upper")}
    return text.sentences(text(f"city.{verdict}"), text("city.trend_figures", **figures))
