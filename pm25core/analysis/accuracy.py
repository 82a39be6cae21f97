"""How close estimates are to measurements. A figure that is not defined is NaN.

The tables are made from rows of `columns.HELD_OUT`.
"""

import numpy as np
import pandas as pd

from pm25core.analysis.sampling import Design

_DISTANCES_KM = (0, 5, 10, 25, 50, 100, 200)
_NEAR_KM = 25


def rmse(measured: np.ndarray | pd.Series, estimated: np.ndarray | pd.Series) -> float:
    return float(np.sqrt(np.mean((estimated - measured) ** 2)))


def score(measured: np.ndarray, estimated: np.ndarray) -> dict[str, float]:
    """R² is 1 − SSE/SST, so it is below zero for estimates worse than the mean.

    `slope` and `intercept` are those of estimated on measured. `mape` is over readings above zero, and
    `relative_error` is the RMSE over the mean reading; both are per cent.
    """
    errors = estimated - measured
    deviations = measured - measured.mean()
    spread = deviations @ deviations
    slope = ratio(deviations @ (estimated - estimated.mean()), spread)
    above_zero = measured > 0
    return {
        "n": len(errors),
        "r2": 1 - ratio(errors @ errors, spread),
        "r": slope * ratio(measured.std(), estimated.std()),
        "rmse": rmse(measured, estimated),
        "mad": float(np.abs(errors).mean()),
        "mape": 100 * ratio((np.abs(errors[above_zero]) / measured[above_zero]).sum(), above_zero.sum()),
        "relative_error": 100 * ratio(rmse(measured, estimated), measured.mean()),
        "bias": float(errors.mean()),
        "slope": slope,
        "intercept": float(estimated.mean() - slope * measured.mean()),
    }


def covered(rows: pd.DataFrame) -> pd.Series:
    """1 for a reading inside its 90% interval, 0 for one outside, and NaN where there is no interval."""
    return rows["measured"].between(rows["lower"], rows["upper"]).astype(float).where(rows["lower"].notna())


def coverage(rows: pd.DataFrame) -> float:
    """The share of readings inside their 90% interval, of those that have one."""
    return float(covered(rows).mean())


def error_by_distance(leading: pd.DataFrame, by_site: pd.DataFrame) -> pd.DataFrame:
    """By the distance to the nearest monitor that the map was given. Sites left out alone fill the short distances."""
    near = by_site[by_site["nearest_km"] < _NEAR_KM]
    held_out = pd.concat([leading, near]).drop_duplicates(["slot", "station_id", "nearest_km"], ignore_index=True)
    bands = pd.cut(held_out["nearest_km"], [*_DISTANCES_KM, np.inf], right=False)
    return pd.DataFrame(
        {"from_km": band.left, "to_km": band.right if band.right < np.inf else None} | _beside_baseline(rows)
        for band, rows in held_out.groupby(bands, observed=True)
    )


def interval_coverage(held_out: pd.DataFrame, with_aod: pd.Series) -> pd.DataFrame:
    bounded = held_out["lower"].notna()
    place = (held_out.loc[bounded, "estimate"].rank(method="min") - 1) / max(bounded.sum() - 1, 1)
    subsets = {
        "all": held_out[bounded],
        "highest_tenth": held_out[bounded][place > 0.9],
        "with_aod": held_out[bounded & with_aod],
        "without_aod": held_out[bounded & ~with_aod],
    }
    return pd.DataFrame(
        {
            "subset": name,
            "n": len(rows),
            "coverage": coverage(rows),
            "mean_width": (rows["upper"] - rows["lower"]).mean(),
        }
        for name, rows in subsets.items()
        if len(rows)
    )


def monthly_scores(held_out: pd.DataFrame) -> pd.DataFrame:
    """Of sampled rows, with their `fold` and `share`. Of two schemes `cv`, a month takes the one that sorts first."""
    months = []
    for month, scored in held_out.groupby(held_out["day"].dt.to_period("M")):
        cv = scored["cv"].min()
        rows = scored[scored["cv"] == cv]
        figures = score(rows["measured"].to_numpy(), rows["estimate"].to_numpy())
        own = {"r2": figures["r2"], "bias": figures["bias"], "coverage": coverage(rows), "cv": cv}
        own["rmse_margin"] = Design(rows["share"].min()).margins(rows).rmse
        months.append({"month": month.start_time} | _beside_baseline(rows) | own)
    return pd.DataFrame(months)


def _beside_baseline(rows: pd.DataFrame) -> dict[str, float]:
    measured = rows["measured"]
    return {"n": len(rows), "rmse": rmse(measured, rows["estimate"]), "baseline_rmse": rmse(measured, rows["baseline"])}


def ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 1e-12 else np.nan
