"""How well the hourly maps of the latest days do at monitors that they were not given."""

from datetime import datetime

import numpy as np
import pandas as pd

from pm25core.analysis import accuracy
from pm25core.fingerprint import Fingerprint
from pm25core.models import BASELINE, make_model
from pm25core.models.hourly import Hourly
from pm25core.models.search import evenly
from pm25core.observations.stations import load_monitors
from pm25core.pipeline.evaluate.folds import cell_centres
from pm25core.pipeline.maps.plan import method_of
from pm25core.pipeline.now.hourly_maps import hours_between, recent_days
from pm25core.pipeline.now.level_maps import station_table, table_digest
from pm25core.progress import Track
from pm25core.store.now import HourlyScore
from pm25core.store.publish import Publisher
from pm25core.validation.distance_matching import linked_folds, matching_link
from pm25core.workspace.open import Workspace

_FOLDS = 5
_LEAST_MONITORS = 4
_LEAST_READINGS = 30
# Each fold is scored on as many hours, within these bounds, as give about so many readings in all.
_HOURS = (2, 24)
_READINGS = 1500


def publish_hourly_score(workspace: Workspace, track: Track) -> None:
    """Worked out with Now left free, so that the hourly job does not wait."""
    with Publisher(workspace.folder) as publisher:
        before = publisher.now
    hour = workspace.network_hour()
    if not (before and hour):
        return
    found = _score_hours(workspace, hour, before.hourly_score, track)
    with Publisher(workspace.folder) as publisher:
        if publisher.snapshot and publisher.now:
            publisher.publish(publisher.snapshot, publisher.now.model_copy(update={"hourly_score": found}))


def _score_hours(workspace: Workspace, until: datetime, before: HourlyScore | None, track: Track) -> HourlyScore | None:
    """Monitors are left out as for the daily maps' leading score. None where they are too few, or nothing is scored.

    The daily maps have seen every monitor, so their detail is left out: with it, the score would flatter.
    """
    if not workspace.settings.model.score_months:
        return None
    days = recent_days(workspace, until)
    rows = hours_between(workspace, days[0], days[-1], until)
    sites = load_monitors(workspace.db).set_index("station_id")
    sites = sites[sites.index.isin(rows["station_id"])]
    if len(sites) < _LEAST_MONITORS:
        return None
    table = station_table(rows, sites)
    is_inside = ~sites["is_outside"].to_numpy(bool)
    names, places = sites.index.tolist(), sites[["x_km", "y_km"]].to_numpy()
    link_km = matching_link(names, places, is_inside, cell_centres(workspace), _FOLDS)
    inputs = Fingerprint.of(
        "hourly score", method_of(Hourly.name), known=table_digest(table), inside=is_inside.tolist(), link_km=link_km
    ).key
    if before and before.inputs == inputs:
        return before
    folds = table["station_id"].map(pd.Series(linked_folds(names, places, link_km, _FOLDS), names))
    count = int(np.clip(_READINGS / len(sites), *_HOURS))
    scored = _held_out(table, folds, table["station_id"].isin(sites.index[is_inside]), count, track)
    if len(scored) < _LEAST_READINGS:
        return None
    scored_days = rows.loc[scored.index, "local_day"].dt.date
    figures = accuracy.score(scored["measured"].to_numpy(), scored["pm25"].to_numpy())
    return HourlyScore(
        inputs=inputs,
        first_day=scored_days.min(),
        last_day=scored_days.max(),
        readings=len(scored),
        mean=scored["measured"].mean(),
        mad=figures["mad"],
        rmse=figures["rmse"],
        baseline_rmse=accuracy.rmse(scored["measured"], scored["baseline"]),
        coverage=accuracy.coverage(scored),
    )


def _held_out(table: pd.DataFrame, folds: pd.Series, is_scored: pd.Series, count: int, track: Track) -> pd.DataFrame:
    """Both models' estimates on `count` hours of each fold. The folds take turns, to cover the hours of the day."""
    hours = np.sort(table["time"].unique())
    numbers = np.unique(folds)
    parts = []
    for turn, fold in enumerate(track(numbers.tolist(), "Scoring the hourly maps")):
        own = np.roll(hours, turn * len(hours) // (count * len(numbers)) + turn)[evenly(len(hours), count)]
        training = table[folds != fold]
        is_mapped = table["time"].isin(own) & table["time"].isin(training["time"].unique())
        targets = table[(folds == fold) & is_scored & is_mapped]
        if len(targets):
            estimates = Hourly().fit(training).predict(targets)
            baseline = make_model(BASELINE).fit(training[training["time"].isin(own)]).predict(targets)
            parts.append(estimates.assign(measured=targets["pm25"], baseline=baseline["pm25"]))
    return pd.concat(parts) if parts else pd.DataFrame()
