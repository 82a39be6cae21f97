"""The papers' tables from a comparison, for each year, season and month.

Every table is long, and a row names its period by `by`, `first` and `last`. Analyses across places use each station's
mean over the period, as the Yangtze Delta study's do.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pm25core.analysis.accuracy import score
from pm25core.analysis.diagnostics import boxes, describe
from pm25core.errors import CannotFit
from pm25core.models import make_model
from pm25core.models.points import CLOCK_COLUMNS, Plane, clock_times
from pm25core.periods import By, Period, periods_between
from pm25core.progress import Track, untracked
from pm25core.validation.comparison import Comparison
from pm25core.validation.metrics import Autocorrelation, linear_fit
from pm25core.validation.preparing import period_means

REGRESSIONS = ("ols", "esf")
_DRAWN_ROWS = 4000
_LEAST_SPARE_STATIONS = 6  # beyond one for each covariate
_KINDS: tuple[By, ...] = ("year", "season", "month")


def periods_of(table: pd.DataFrame, means_of: str | None, southern: bool) -> Iterator[tuple[Period, pd.DataFrame]]:
    """Each period with its rows. Rows that are `means_of` a year or a season are not cut into other periods."""
    if table.empty:
        return
    days = clock_times(table).dt.normalize()
    first, last = days.min().date(), days.max().date()
    kinds: tuple[By, ...] = {"year": _KINDS[:1], "season": _KINDS[1:2]}.get(means_of or "", _KINDS)
    periods = [period for by in kinds for period in periods_between(first, last, by, southern)]
    if kinds == _KINDS and first.year != last.year:
        periods.insert(0, Period(first, last))
    for period in periods:
        rows = table[days.between(pd.Timestamp(period.first), pd.Timestamp(period.last))]
        if len(rows):
            yield period, rows


def station_means(rows: pd.DataFrame, period: Period) -> pd.DataFrame:
    at_start = rows.drop(columns=list(CLOCK_COLUMNS), errors="ignore").assign(date=pd.Timestamp(period.first))
    return period_means(at_start, "day")


def study_tables(
    comparison: Comparison, southern: bool, unaveraged: pd.DataFrame | None = None, track: Track = untracked
) -> dict[str, pd.DataFrame]:
    """Where the models were given period means, all but their scores come from the `unaveraged` rows."""
    table, means_of = (comparison.table, comparison.period) if unaveraged is None else (unaveraged, None)
    variables = ["pm25", *comparison.covariates]
    estimates = _estimates(comparison)
    parts = defaultdict(list)
    for period, rows in track(list(periods_of(table, means_of, southern)), "Working out the papers' tables"):
        means = station_means(rows, period)
        tables = {
            "descriptive": describe(rows[variables]).rename_axis("variable").reset_index().drop(columns="r"),
            "correlations": _correlations(means, comparison.covariates),
            "row_correlations": _correlations(rows, comparison.covariates),
            **_across_places(means, comparison.covariates),
        }
        days = np.nan if means_of else clock_times(rows).dt.date.nunique()
        for name, part in tables.items():
            if len(part):
                parts[name].append(part.assign(**named(period), southern=southern, days=days))
    for period, rows in periods_of(estimates, comparison.period, southern):
        parts["scores"].append(_scores(rows).assign(**named(period), southern=southern))
    study = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    study["overall_scores"] = _scores(estimates)
    study["points"] = _drawn(estimates)
    study["inputs"] = comparison.table[variables].sample(min(len(comparison.table), _DRAWN_ROWS), random_state=0)
    study["station_errors"] = _station_errors(estimates)
    study["effects"] = _effects(comparison)
    if means_of in (None, "day", "month"):
        months = clock_times(table).dt.to_period("M").dt.start_time
        study["boxes"] = boxes(table["pm25"], months).rename_axis("month").reset_index()
    return {name: rows for name, rows in study.items() if len(rows)}


def named(period: Period) -> dict[str, Any]:
    """The columns by which a row names its period."""
    return {"by": period.by, "first": period.first, "last": period.last}


def _estimates(comparison: Comparison) -> pd.DataFrame:
    """Held-out estimates, and in-sample ones under the scheme `fit`."""
    parts = [comparison.fitted(), *comparison.predictions.values()]
    columns = ["model", "cv", "station_id", "time_local", "measured", "estimate"]
    rows = pd.concat([part[columns] for part in parts if len(part)] or [parts[0][columns]], ignore_index=True)
    return rows.astype({"time_local": "datetime64[us]"})


def _correlations(rows: pd.DataFrame, covariates: list[str]) -> pd.DataFrame:
    """Pearson's r with PM2.5, and its two-sided p-value."""
    from scipy.stats import pearsonr  # slow to import

    found = []
    for name in covariates:
        pairs = rows[["pm25", name]].dropna()
        if len(pairs) > 2 and (pairs.std() > 1e-9 * pairs.abs().mean()).all():
            found.append((name, len(pairs), *pearsonr(pairs["pm25"], pairs[name])))
    return pd.DataFrame(found, columns=["variable", "n", "r", "p"])


def _scores(estimates: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": model, "cv": scheme} | score(rows["measured"].to_numpy(), rows["estimate"].to_numpy())
        for (scheme, model), rows in estimates.groupby(["cv", "model"], sort=False)
    )


def _across_places(means: pd.DataFrame, covariates: list[str]) -> dict[str, pd.DataFrame]:
    """Moran's I of the stations' means, and the global and the filtered regression on them."""
    index, p = Autocorrelation(Plane(means).km(means))(means["pm25"].to_numpy())
    tables = {"moran": pd.DataFrame([{"n": len(means), "moran_pm25": index, "p": p}]).dropna()}
    covariates = usable_covariates(means, covariates)
    means = means.dropna(subset=covariates)
    places_km = Plane(means).km(means)
    if len(np.unique(places_km, axis=0)) < len(covariates) + _LEAST_SPARE_STATIONS:
        return tables
    moran = Autocorrelation(places_km)
    measured = means["pm25"].to_numpy()
    fits: list[dict[str, Any]] = []
    coefficients = []
    for name in REGRESSIONS:
        try:
            model = make_model(name, covariates).fit(means)
        except CannotFit:
            continue
        fitted = model.predict(means)["pm25"].to_numpy()
        figures = score(measured, fitted) | linear_fit(measured, fitted, model.leverages())
        figures["moran_residuals"], figures["moran_residuals_p"] = moran(measured - fitted)
        terms = model.tables["effects"].drop(columns="period", errors="ignore")
        fits.append({"model": name, "eigenvectors": terms["term"].str.fullmatch(r"E\d+").sum()} | figures)
        coefficients.append(terms.assign(model=name))
    return tables | {"regressions": pd.DataFrame(fits), "coefficients": pd.concat([pd.DataFrame(), *coefficients])}


def usable_covariates(means: pd.DataFrame, covariates: list[str]) -> list[str]:
    """Those that most stations have in a period: a month of cloud must not cost the others their regression."""
    return [name for name in covariates if means[name].notna().mean() >= 0.5]


def _drawn(estimates: pd.DataFrame) -> pd.DataFrame:
    """The same sample of readings for every model."""
    keys = estimates[["station_id", "time_local"]].drop_duplicates()
    rows = estimates.merge(keys.sample(min(len(keys), _DRAWN_ROWS), random_state=0)).drop(columns="station_id")
    return rows.astype({"measured": np.float32, "estimate": np.float32})


def _station_errors(estimates: pd.DataFrame) -> pd.DataFrame:
    """The quartiles and mean of estimate less reading, for each scheme, model and station."""
    errors = estimates["estimate"] - estimates["measured"]
    keys = [estimates["cv"], estimates["model"], estimates["station_id"]]
    groups = errors.groupby(keys, sort=False)
    table = pd.DataFrame({"n": groups.size(), "bias": groups.mean()})
    return table.assign(q1=groups.quantile(0.25), median=groups.median(), q3=groups.quantile(0.75)).reset_index()


def _effects(comparison: Comparison) -> pd.DataFrame:
    """The coefficients of the compared models that have one set for the whole table."""
    tables = [
        entry.model.tables["effects"].assign(model=name)
        for name, entry in comparison.entries.items()
        if entry.model
        and "p" in entry.model.tables.get("effects", ())
        and "period" not in entry.model.tables["effects"]
    ]
    return pd.concat([pd.DataFrame(), *tables], ignore_index=True)
