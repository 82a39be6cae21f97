"""The held-out score of the published maps: the same steps, with a tenth of the stations withheld."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pm25core.errors import CannotFit
from pm25core.grid import Grid
from pm25core.models import BASELINE
from pm25core.models.splitters import station_folds
from pm25core.parallel import Job, Workers
from pm25core.pipeline.estimating import Fold, SlotEstimator, Tuner, Tunings, tuning_key
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import MapPlan, digest
from pm25core.pipeline.workspace import Workspace
from pm25core.slots import month_start
from pm25core.store import results
from pm25core.validation.metrics import as_plain, score

SCHEME = "station"


def score_maps(workspace: Workspace, matcher: Matcher, tuner: Tuner, plans: list[MapPlan], workers: Workers) -> None:
    """Bring the held-out estimates of the latest months up to date."""
    months = workspace.settings.model.score_months
    recent = [plan for plan in plans if plan.slot.day >= month_start(plans[-1].slot.day, 1 - months)]
    ids = matcher.stations.index.to_series()
    folds = [Fold(int(number), tuple(members)) for number, members in ids.groupby(station_folds(ids))]
    # Monitors just outside the region inform its maps, but there is no map at their place to score.
    on_map = ids[np.isin(matcher.stations["cell"], workspace.zones.cells)].tolist()
    folds_digest = digest(folds)
    wanted = {plan.slot.key: f"{plan.fingerprint}:{folds_digest}" for plan in recent}
    scored = results.scored_slots(workspace.db)
    # Earlier months' scores stay, as the history, for as long as they describe the maps that are published.
    standing = {plan.slot.key for plan in plans if scored.get(plan.slot.key, "").startswith(plan.fingerprint)}
    results.forget_held_out(workspace.db, scored.keys() - standing)
    stale = [plan for plan in recent if scored.get(plan.slot.key) != wanted[plan.slot.key]]
    tuner.prepare(stale, folds, workers, "Tuning without the held-out monitors")

    def job(plan: MapPlan) -> Job[pd.DataFrame]:
        tuned = {fold: tuner.tunings(plan, fold) for fold in folds}
        return partial(_held_out, workspace.grid, plan, matcher.table(*plan.span), tuned, on_map)

    for plan, rows in workers.each(stale, job, "Scoring on held-out monitors"):
        tunings = [tuning_key(tuning, fold) for tuning in (plan.tuning, plan.baseline) for fold in folds]
        results.save_held_out(workspace.db, plan.slot.key, wanted[plan.slot.key], tunings, rows)
    results.mark_recent(workspace.db, list(wanted))


def summarise(workspace: Workspace) -> list[dict[str, Any]]:
    """The maps' score and the baseline's, on the same rows; empty if nothing could be scored."""
    rows = results.load_held_out(workspace.db)
    if len(rows) < 2:
        return []
    about = {"cv": SCHEME, "first_day": f"{rows['day'].min():%F}", "last_day": f"{rows['day'].max():%F}"}
    scored = (("estimate", workspace.settings.model.name), ("baseline", BASELINE))
    return [
        {"model": model, "is_baseline": column == "baseline", **about}
        | as_plain(score(rows["measured"].to_numpy(), rows[column].to_numpy()))
        for column, model in scored
    ]


def _held_out(
    grid: Grid, plan: MapPlan, table: pd.DataFrame, folds: dict[Fold, Tunings], on_map: list[str]
) -> pd.DataFrame:
    today = table[table["time"] == plan.slot.clock].reset_index(drop=True)
    places = today[["x_km", "y_km"]].to_numpy()
    # At the centre of the station's cell, since that is the value which a reader takes from the map.
    east, north = grid.centres(today["cell"].to_numpy())
    targets = (
        today.select_dtypes(float)
        .drop(columns="pm25")
        .assign(x_km=east / 1000, y_km=north / 1000, time=plan.slot.clock)
    )
    baseline, nearest_km = np.full((2, len(today)), np.nan)
    parts = []
    for fold, tunings in folds.items():
        withheld = today["station_id"].isin(fold.station_ids).to_numpy()
        scored = withheld & today["station_id"].isin(on_map).to_numpy()
        if scored.any():
            estimator, stations = SlotEstimator(tunings, plan, table, fold), targets[scored]
            with suppress(CannotFit):
                baseline[scored] = np.maximum(estimator.baseline.predict(stations)["pm25"].to_numpy(), 0)
                parts.append(estimator.estimate(stations))
            if not withheld.all():
                nearest_km[withheld] = KDTree(places[~withheld]).query(places[withheld])[0]
    if not parts:
        return pd.DataFrame()
    estimates = pd.concat(parts).rename(columns={"pm25": "estimate"})
    measured = today[["station_id", "day"]].assign(measured=today["pm25"], baseline=baseline, nearest_km=nearest_km)
    return estimates.reindex(columns=["estimate", "source", "lower", "upper"]).join(measured)
