"""Keeping the study of the network up to date."""

from datetime import date
from pathlib import Path

import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.fingerprint import digest
from pm25core.pipeline.driver import Step
from pm25core.pipeline.evaluate.network import NetworkStudy, located_candidates
from pm25core.pipeline.match.station_table import Matcher
from pm25core.progress import Track, announce
from pm25core.readers.place_list import read_places
from pm25core.reasons import Reason
from pm25core.store.database import append, insert
from pm25core.store.layout import CANDIDATES
from pm25core.store.records import MapRecord
from pm25core.topics.siting.figures import PUBLISHED_SITES, candidates_digest
from pm25core.workspace.open import Workspace

_KEY = "network"
# It is of the network as it stands, so no closing holds it.
_STEP = Step("network", ("network", "network_basis"), "key", str, lambda _: date.max)


def refresh_network(workspace: Workspace, matcher: Matcher, maps: list[MapRecord], track: Track) -> None:
    db = workspace.db
    study = NetworkStudy(workspace, matcher, maps)
    candidates, problem = own_candidates(workspace)
    file = candidates_digest(workspace.folder)
    wanted = {_KEY: digest([study.fingerprint(candidates), file])}
    if not _STEP.clear_stale(db, wanted):
        return
    announce(track, "Weighing the network's sites")
    rows = study.rows(PUBLISHED_SITES, candidates)
    with _STEP.replacing(db, [_KEY], wanted):
        append(db, "network", rows.assign(key=_KEY))
        insert(
            db,
            "network_basis",
            key=_KEY,
            candidates=None if candidates is None else len(candidates),
            problem=problem,
            file=file,
        )


def own_candidates(workspace: Workspace) -> tuple[pd.DataFrame | None, str | None]:
    """The office's list, if it has one; and if that cannot be used, the stored reason."""
    path = workspace.folder / CANDIDATES
    if not path.is_file():
        return None, None
    try:
        return read_candidates(workspace, path), None
    except RefusedFile as refusal:
        return None, Reason.of(refusal).stored


def read_candidates(workspace: Workspace, path: Path) -> pd.DataFrame:
    try:
        return located_candidates(workspace, read_places(path))[["name", "lon", "lat"]]
    except RefusedFile as refusal:
        raise RefusedFile(Reason("in_file", name=path.name, reason=refusal)) from None
