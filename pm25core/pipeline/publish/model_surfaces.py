"""The compared models as coarse surfaces: seasonal and annual means, local coefficients, and the ESF's patterns."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from pm25core.dates import month_start
from pm25core.errors import CannotFit
from pm25core.models import BASELINE, make_model
from pm25core.models.period.esf import spatial_patterns
from pm25core.models.period.means import MOST_SITES
from pm25core.models.search import evenly
from pm25core.periods import Period
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.match.targets import TargetSampler
from pm25core.pipeline.publish.preview import PreviewGrid
from pm25core.progress import Track
from pm25core.slots import Slot
from pm25core.validation.comparison import Comparison
from pm25core.validation.study import named, periods_of, station_means, study_tables, usable_covariates
from pm25core.workspace.open import Workspace

# Cells times slots, for each model. So a year is drawn about 30 cells across, and a month 80.
_MOST_TARGETS = 300_000
_LONGEST_SIDE = 80
_COEFFICIENT_SLOTS = 12
_EIGENVECTORS = 6
_LEAST_SITES = 6
_DRAWING = "Drawing the compared models"
Row = dict[str, Any]


def study_of(workspace: Workspace, matcher: Matcher, track: Track, comparison: Comparison) -> dict[str, pd.DataFrame]:
    """The papers' tables, and `surfaces`: a row each, with its `values` over its `grid`."""
    _, south, _, north = workspace.cities.total_bounds
    southern = bool(south + north < 0)
    periods = [(period, rows) for period, rows in periods_of(comparison.table, None, southern) if period.by != "month"]
    times = set(comparison.table["time_local"])
    days = sorted({time.date() for time in times})
    slots = [slot for day in days for slot in matcher.catalogue.slots_on(day) if slot.start_local in times]
    preview = PreviewGrid(workspace, min(math.isqrt(_MOST_TARGETS // max(len(slots), 1)), _LONGEST_SIDE))
    tables = study_tables(comparison, southern, track=track)
    if not (slots and len(preview.cells)):
        return tables
    sampler = TargetSampler(workspace, matcher, preview.cells)
    targets = {slot: sampler.of(slot, tuple(comparison.covariates)).at(slice(None)) for slot in track(slots, _DRAWING)}
    rows = [
        *_means(comparison, targets, [period for period, _ in periods], track),
        *_local_terms(comparison, targets),
        *_spatial_filters(comparison, periods, targets[slots[0]][["x_km", "y_km"]]),
    ]
    surfaces = pd.DataFrame(rows, columns=["kind", "model", "term", "by", "first", "last", "days", "own", "values"])
    surfaces["values"] = [preview.image({"": values}).bands[""].ravel() for values in surfaces["values"]]
    return tables | {"surfaces": surfaces.assign(southern=southern, grid=preview.grid.to_json())}


def _means(
    comparison: Comparison, targets: dict[Slot, pd.DataFrame], periods: list[Period], track: Track
) -> Iterator[Row]:
    """The mean of each model's daily maps. As in published maps, the baseline stands in where a model gives none."""
    estimates = defaultdict(list)  # by model: (slots, cells), a month at a time
    months = [[targets[slot] for slot in group] for _, group in groupby(targets, lambda slot: month_start(slot.day))]
    for month in track(months, _DRAWING):
        table = pd.concat(month, ignore_index=True)
        for name, entry in comparison.entries.items():
            if entry.model:
                estimates[name].append(entry.model.predict(table)["pm25"].to_numpy().reshape(len(month), -1))
    stand_in = np.vstack(estimates[BASELINE]) if BASELINE in estimates else np.nan
    days = np.array([slot.day for slot in targets])
    for name, parts in estimates.items():
        own = np.vstack(parts)
        daily = pd.DataFrame(np.where(np.isnan(own), stand_in, own).clip(0)).groupby(days).mean()
        for period in periods:
            inside = (days >= period.first) & (days <= period.last)
            if share := np.isfinite(own[inside]).sum() / max(own[inside].size, 1):
                maps = daily.loc[period.first : period.last]
                about = {"kind": "mean", "model": name, "term": "pm25", "days": len(maps), "own": share}
                yield about | named(period) | {"values": maps.mean().to_numpy()}


def _local_terms(comparison: Comparison, targets: dict[Slot, pd.DataFrame]) -> Iterator[Row]:
    """Each term that varies from place to place, averaged over a few evenly spread days."""
    slots = list(targets)
    chosen = [targets[slots[position]] for position in evenly(len(slots), _COEFFICIENT_SLOTS)]
    # Coefficients do not depend on a cell's own covariates, so cloud leaves no gap.
    table = pd.concat(chosen).fillna(comparison.table[comparison.covariates].mean())
    span = Period(slots[0].day, slots[-1].day)
    for name, entry in comparison.entries.items():
        if entry.model is None or name == "esf":
            continue
        terms = entry.model.coefficients(table.reset_index(drop=True)).groupby(table.index.to_numpy()).mean()
        for term, values in terms.items():
            if values.std() > 1e-9 * values.abs().mean():
                about = {"kind": "local", "model": name, "term": term, "days": len(chosen)}
                yield about | named(span) | {"values": values.to_numpy()}


def _spatial_filters(
    comparison: Comparison, periods: list[tuple[Period, pd.DataFrame]], places: pd.DataFrame
) -> Iterator[Row]:
    """The filter of each period's regression on station means, and the first eigenvectors of the whole network."""
    for period, rows in periods:
        means = station_means(rows, period)
        covariates = usable_covariates(means, comparison.covariates)
        with suppress(CannotFit):
            model = make_model("esf", covariates).fit(means)
            terms = model.coefficients(places.assign(date=means["date"].iloc[0], **means[covariates].mean()))
            if "spatial_filter" in terms and terms["spatial_filter"].any():
                about = {"kind": "filter", "model": "esf", "term": "spatial_filter"}
                yield about | named(period) | {"values": terms["spatial_filter"].to_numpy()}
    sites = np.unique(comparison.table[["x_km", "y_km"]].to_numpy(), axis=0)
    if _LEAST_SITES <= len(sites) <= MOST_SITES:
        vectors = spatial_patterns(sites).at(places.to_numpy())[:, :_EIGENVECTORS]
        for number, values in enumerate(vectors.T, start=1):
            about = {"kind": "eigenvector", "model": "esf", "term": f"E{number}"}
            yield about | named(periods[0][0]) | {"values": values}
