"""Publishing what is stored, if it differs from what was last published."""

import json
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import NamedTuple, cast

import pandas as pd

from pm25core.analysis import accuracy
from pm25core.analysis.misses import missed_monitors
from pm25core.analysis.sampling import Design
from pm25core.fingerprint import Fingerprint
from pm25core.models import BASELINE
from pm25core.observations import exclusions, readings
from pm25core.observations.city_means import city_means, remaining_means, zone_means
from pm25core.parallel import Workers
from pm25core.pipeline.evaluate.folds import typical_distance_km
from pm25core.pipeline.ingest.zone_sites import locate_in_zones
from pm25core.pipeline.match.station_table import Matcher
from pm25core.pipeline.publish.aerosol import refresh_city_aod
from pm25core.pipeline.publish.annual_exposure import refresh_annual_exposure
from pm25core.pipeline.publish.conditions import refresh_conditions
from pm25core.pipeline.publish.exposure import refresh_exposure
from pm25core.pipeline.publish.fires import refresh_fires
from pm25core.pipeline.publish.hours import mend_hour_files, refresh_hour_files
from pm25core.pipeline.publish.map_values import MapReader
from pm25core.pipeline.publish.page_rasters import refresh_rasters
from pm25core.pipeline.publish.places import named_places
from pm25core.pipeline.publish.zones import refresh_zones
from pm25core.progress import announce
from pm25core.store import publish, results, scores
from pm25core.store.database import get_meta, transaction
from pm25core.store.layout import FORMAT
from pm25core.store.mapfiles import CellSource
from pm25core.store.now import NowIndex
from pm25core.store.records import MapRecord, Score
from pm25core.store.region import OUTLINES
from pm25core.store.snapshot import Snapshot
from pm25core.store.zones import load_zone_sets
from pm25core.validation.metrics import as_plain
from pm25core.workspace.open import Workspace

MakeNow = Callable[[Snapshot, NowIndex | None], NowIndex | None]  # from the snapshot, and the index before


class Published(NamedTuple):
    snapshot: str | None  # its name, if there is a new one
    now_changed: bool


def publish_maps(
    workspace: Workspace, matcher: Matcher, workers: Workers, maps_to_come: int = 0, make_now: MakeNow | None = None
) -> Published:
    """Work out what pages need from the maps, and publish."""
    track = workers.track
    maps = present_maps(workspace)
    reader = MapReader(workspace)
    refresh_exposure(workspace, matcher.catalogue, reader, maps, track)
    refresh_rasters(workspace, matcher, reader, maps, track)
    refresh_city_aod(workspace, maps, track)
    refresh_zones(workspace, matcher, reader, maps, workers)
    refresh_annual_exposure(workspace, matcher.catalogue)
    refresh_fires(workspace, track)
    if not maps_to_come:
        refresh_conditions(workspace, matcher.catalogue, track)
    announce(track, "Mapping the latest hours, forecasting and publishing" if make_now else "Publishing")
    published = publish_snapshot(workspace, maps_to_come, make_now)
    publish.prune(workspace.db, workspace.folder)
    return published


def present_maps(workspace: Workspace) -> list[MapRecord]:
    """The stored maps whose files are there, in order of time."""
    return [each for each in results.load_maps(workspace.db).values() if (workspace.folder / each.path).is_file()]


def publish_snapshot(workspace: Workspace, maps_to_come: int = 0, make_now: MakeNow | None = None) -> Published:
    """Without `make_now`, or if that fails, Now stays as it is, unless it is of other outlines."""
    new = _write_snapshot(workspace, maps_to_come)
    with publish.Publisher(workspace.folder) as publisher:
        path = new or cast(Path, publisher.snapshot)
        before = publisher.now
        now = before if before and before.outlines == get_meta(workspace.db, OUTLINES) else None
        try:
            if make_now:
                now = make_now(Snapshot(workspace.folder, path), now)
        finally:
            publisher.publish(path, now)
    return Published(new.name if new else None, _shown(now) != _shown(before))


def _shown(now: NowIndex | None) -> list[str]:
    return now.files if now else []


def is_up_to_date(workspace: Workspace) -> bool:
    """Whether the current snapshot holds all that is stored and set, with no map still to come."""
    return publish.is_published(
        workspace.db, workspace.folder, _contents(workspace, *named_places(workspace.folder), 0)
    )


def _contents(workspace: Workspace, places: pd.DataFrame, places_problem: str, maps_to_come: int) -> str:
    settings = workspace.settings
    return Fingerprint.of(
        "snapshot",
        FORMAT,
        settings=settings.for_the_record(),
        standard=settings.standard.model_dump_json(),
        contents=publish.contents_digests(workspace.db),
        scores=get_meta(workspace.db, scores.FINISHED),
        outlines=get_meta(workspace.db, OUTLINES),
        places=[places.to_csv(), places_problem],
        maps_to_come=maps_to_come,
    ).key


def _write_snapshot(workspace: Workspace, maps_to_come: int) -> Path | None:
    """None if the current one holds all that is stored."""
    db = workspace.db
    settings = workspace.settings
    places, places_problem = named_places(workspace.folder)
    contents = _contents(workspace, places, places_problem, maps_to_come)
    if publish.is_published(db, workspace.folder, contents):
        mend_hour_files(workspace)
        return None
    held_out = scores.load_held_out(db)
    sampled = held_out[held_out["share"].notna()]
    recent = sampled[sampled["recent"]]
    leading = recent[recent["cv"] == recent.loc[recent["cv"] != "site", "cv"].min()]
    rows = {
        "places": places,
        "hour_files": pd.DataFrame() if maps_to_come else refresh_hour_files(workspace),
        "error_by_distance": accuracy.error_by_distance(leading, recent[recent["cv"] == "site"]),
        "interval_coverage": accuracy.interval_coverage(leading, leading["source"] == CellSource.MODEL_WITH_SATELLITE),
        "monthly_scores": accuracy.monthly_scores(sampled[sampled["cv"] != "site"]),
        "city_monitors": city_means(db, date.min, date.max),
        **exclusions.published_tables(db, settings.region.excluded_days),
        # A monitor is judged beside its neighbours, not with its whole town left out.
        "suspect_monitors": pd.concat(
            [
                readings.suspect_spells(db),
                missed_monitors(held_out[held_out["cv"] != "distance"]),
            ]
        ),
    }
    figures = [score for cv, own in recent.groupby("cv") for score in _scores(own, cv, settings.model.name)]
    facts = {"scores": json.dumps(figures), "maps_to_come": str(maps_to_come)}
    facts["places_problem"] = places_problem
    facts["typical_distance_km"] = json.dumps(typical_distance_km(workspace))
    of_zones = _measured_in_zones(workspace, rows.get("excluded_station_days"))
    return publish.write_snapshot(db, workspace.folder, settings, contents, facts, rows, of_zones)


def _measured_in_zones(workspace: Workspace, excluded: pd.DataFrame | None) -> dict[int, dict[str, pd.DataFrame]]:
    """By set, and by table."""
    db = workspace.db
    with transaction(db):
        locate_in_zones(workspace)
    tables = {each.number: {"city_monitors": zone_means(db, each.number)} for each in load_zone_sets(db)}
    for number, own in tables.items() if excluded is not None else ():
        own["remaining_city_monitors"] = remaining_means(db, excluded, number)
    return tables


def _scores(held_out: pd.DataFrame, cv: str, model: str) -> list[Score]:
    """The maps' score and the baseline's, on the same rows; none if next to nothing could be scored."""
    if len(held_out) < 2:
        return []
    shared = {
        "methods": sorted(held_out["method"].unique().tolist()),
        "cv": cv,
        "first_day": f"{held_out['day'].min():%F}",
        "last_day": f"{held_out['day'].max():%F}",
    }
    design = Design(float(held_out["share"].iloc[0]))
    pair = []
    for column, name in (("estimate", model), ("baseline", BASELINE)):
        figures = accuracy.score(held_out["measured"].to_numpy(), held_out[column].to_numpy())
        figures |= design.precision(held_out.assign(estimate=held_out[column]))
        pair.append(cast(Score, {"model": name, "is_baseline": column == "baseline"} | shared | as_plain(figures)))
    return pair
