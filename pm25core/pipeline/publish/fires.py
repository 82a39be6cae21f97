"""Which detections are fires, which of them count, and in which city they lie."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pm25core.analysis.fires import KM, PERSISTENCE_DAYS, SAME_FIRE_KM, are_counted, are_persistent
from pm25core.dates import month_end, month_start
from pm25core.fingerprint import Fingerprint, digest, digest_bytes
from pm25core.pipeline.driver import Step
from pm25core.pipeline.ingest.stations import innermost_at
from pm25core.progress import Track, announce
from pm25core.store import fires
from pm25core.store.database import append, get_meta
from pm25core.store.region import OUTLINES
from pm25core.workspace.open import Workspace

_METHOD = 1
_STEP = Step("fires", ("fires",), "day", date.fromisoformat, lambda day: day)
_CONTEXT = timedelta(PERSISTENCE_DAYS)


def refresh_fires(workspace: Workspace, track: Track) -> None:
    """A day whose file has no `type` is judged again when the months around it change."""
    db = workspace.db
    days = fires.detection_digests(db)
    known = fires.known_fixed_sources(db, workspace.grid)[KM].to_numpy()
    of_known = digest_bytes(known.tobytes())
    outlines = get_meta(db, OUTLINES)

    @cache
    def context(month: date) -> str:
        return digest([of_known, days.loc[month - _CONTEXT : month_end(month) + _CONTEXT, "digest"].tolist()])

    wanted = {
        day: Fingerprint.of(
            "fires", _METHOD, own=own, outlines=outlines, around=is_untyped and context(month_start(day))
        ).key
        for day, own, is_untyped in days.itertuples()
    }
    to_make = _STEP.clear_stale(db, wanted)
    if not to_make:
        return
    announce(track, "Counting fires")
    needs_context = days.loc[to_make, "is_untyped"].any()
    margin = _CONTEXT if needs_context else timedelta()
    rows = fires.load_detections(db, workspace.grid, to_make[0] - margin, to_make[-1] + margin)
    if needs_context:
        is_known = KDTree(known).query(rows[KM], distance_upper_bound=SAME_FIRE_KM)[0] < np.inf
        rows["is_fixed"] |= ~rows["is_typed"] & (is_known | are_persistent(rows))
    rows = rows[rows["day"].isin(pd.to_datetime(to_make))].reset_index(drop=True)
    city_ids = innermost_at(workspace.cities, rows["lon"].to_numpy(), rows["lat"].to_numpy())
    with _STEP.replacing(db, to_make, wanted):
        append(db, "fires", rows.assign(is_counted=are_counted(rows), city_id=city_ids))
