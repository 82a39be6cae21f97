"""Summaries of held-out estimates and of a model's inputs."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

_SMOOTHED_ROWS = 2000


@dataclass(frozen=True)
class Gain:
    rmse: float
    baseline_rmse: float
    is_clear: bool  # beyond what the choice of monitors could explain, at 95%

    @property
    def share(self) -> float:
        return 1 - self.rmse / self.baseline_rmse if self.baseline_rmse else 0.0


def gain_over_baseline(held_out: pd.DataFrame) -> Gain:
    """A monitor's errors repeat from day to day, so monitors and not readings are the sample."""
    own, baseline = ((held_out[name] - held_out["measured"]) ** 2 for name in ("estimate", "baseline"))
    saved = (baseline - own).groupby(held_out["station_id"]).sum()
    is_clear = len(saved) > 1 and abs(saved.mean()) > stdtrit(len(saved) - 1, 0.975) * saved.sem()
    return Gain(float(np.sqrt(own.mean())), float(np.sqrt(baseline.mean())), bool(is_clear))


def boxes(values: pd.Series, by: pd.Series) -> pd.DataFrame:
    """For each group: the 5th percentile, the quartiles, the 95th percentile, the mean and the count."""
    groups = values.dropna().groupby(by)
    names = {"low": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "high": 0.95}
    quantiles = pd.DataFrame({name: groups.quantile(share) for name, share in names.items()})
    return quantiles.assign(mean=groups.mean(), n=groups.size())


def describe(inputs: pd.DataFrame) -> pd.DataFrame:
    """A row a column of `inputs`, one of which is `pm25`."""
    table = inputs.agg(["count", "mean", "std", "min", "median", "max"]).T.rename(columns={"count": "n"})
    return table.assign(r=inputs.corr()["pm25"], vif=variance_inflation(inputs.drop(columns="pm25")))


def variance_inflation(columns: pd.DataFrame) -> pd.Series:
    """On the complete rows. A column that the others explain entirely gets a very large one."""
    rows = columns.dropna()
    rows = rows.loc[:, rows.nunique() > 1]
    if rows.empty or len(rows) < rows.shape[1] + 2:
        return pd.Series(dtype=float)
    return pd.Series(np.diag(np.linalg.inv(rows.corr() + 1e-10 * np.eye(rows.shape[1]))), rows.columns)


def loess(covariate: pd.Series, pm25: pd.Series) -> pd.DataFrame:
    """PM2.5 along the middle 98% of a covariate, from a sample of the rows."""
    from statsmodels.nonparametric.smoothers_lowess import lowess  # slow to import

    rows = pd.DataFrame({"x": covariate, "y": pm25}).dropna()
    rows = rows.sample(min(len(rows), _SMOOTHED_ROWS), random_state=0)
    if rows["x"].nunique() < 5:
        return rows.groupby("x", as_index=False).mean()
    places = np.linspace(rows["x"].quantile(0.01), rows["x"].quantile(0.99), 40)
    with warnings.catch_warnings(action="ignore"):
        # No robustness steps: they would discount haze days, and the curve is to show the mean.
        return pd.DataFrame({"x": places, "y": lowess(rows["y"], rows["x"], frac=0.5, it=0, xvals=places)}).dropna()
