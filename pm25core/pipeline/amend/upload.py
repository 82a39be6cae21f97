"""Taking in files from the browser, and saying what was understood of each."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core import readers
from pm25core.clock import local_times, utc_now
from pm25core.config.files import BLANK, ReadOptions
from pm25core.errors import RefusedFile, UsageError
from pm25core.observations.stations import load_stations
from pm25core.pipeline.amend import choices
from pm25core.pipeline.ingest.files import ledger_folder
from pm25core.pipeline.ingest.history import History, parse_options
from pm25core.pipeline.ingest.summary import IngestSummary
from pm25core.pipeline.take_in import take_in
from pm25core.readers.ground.advice import column_names, suggested_options
from pm25core.readers.isolation import read_file
from pm25core.readers.shapes import Piece, Readings, StationList
from pm25core.readers.summary import summarise
from pm25core.reasons import Reason, encode_counts
from pm25core.store.edits import TakeIn, Understood, held_path
from pm25core.store.layout import UPLOADS
from pm25core.workspace.open import Workspace

_MOST_DESCRIBED = 10  # of the files that were accepted
_ROWS_SHOWN = 5
_MOST_HEADINGS = 200
_MOST_HOURS_DRAWN = 31 * 24


def take_files(workspace: Workspace, edit: TakeIn, home: Path) -> tuple[IngestSummary, list[Path]]:
    """What the ingest did, and the files. `home` is the folder of the real workspace, since this may be a copy."""
    summary = IngestSummary()
    with (
        _uploaded(workspace, [held_path(home, edit.upload, name) for name in edit.names], summary)
        if edit.upload
        else nullcontext([_refused_file(workspace, where, home) for where in edit.names])
    ) as placed:
        if not (paths := list(filter(readers.is_data, placed))):
            raise UsageError(Reason("upload_without_data"))
        # What is remembered of one file may be just what the others need.
        for path in (each for each in paths if each.name in edit.fixes):
            options = edit.fixes[path.name]
            sheet = choices.sheet_of(workspace, path, options)
            with choices.earlier_choices_aside(workspace, sheet):
                take_in(workspace, [path], options, so_far=summary)
                if edit.remember and sheet and str(path) not in summary.refused:
                    summary.notes.append(choices.remember(workspace, path, sheet, options))
        take_in(workspace, [each for each in paths if each.name not in edit.fixes], so_far=summary)
    if load_stations(workspace.db)["lon"].notna().all():  # a later file has placed them
        summary.set_aside = [each for each in summary.set_aside if Reason.of(each).code != "stations_unplaced"]
    return summary, paths


def understood(workspace: Workspace, edit: TakeIn, paths: list[Path]) -> list[Understood]:
    """Of files that were just taken in, the refused ones first."""
    history = History(workspace.db)
    refused: list[tuple[Understood, Path]] = []
    accepted: list[tuple[Understood, Path]] = []
    for path in paths:
        where = (ledger_folder(workspace.folder, path.parent) / path.name).as_posix()
        if not (entry := history.refusals.get(where) or history.latest_at(where)):
            continue
        file = Understood(name=path.name, options=parse_options(entry.options))
        if entry.refusal:
            file.refusal = entry.refusal.stored
            suggested = _suggested_columns(entry.refusal)
            file.lacking = list(suggested)
            settled = {role: heading for role, heading in suggested.items() if heading != BLANK}
            file.options = file.options.over(ReadOptions(column=settled))
        (refused if entry.refusal else accepted).append((file, path))
    for file, path in refused[:_MOST_DESCRIBED] + accepted[:_MOST_DESCRIBED]:
        sheet = choices.sheet_of(workspace, path, file.options)
        if not file.refusal:
            with suppress(RefusedFile):  # a copy under another name may say nothing
                _add_contents(file, path, workspace)
        if sheet:
            file.headings = column_names(sheet, _MOST_HEADINGS)
            first_rows = sheet.cells.iloc[:_ROWS_SHOWN, :_MOST_HEADINGS]
            file.first_rows = first_rows.astype("str").fillna("").to_numpy().tolist()
            if file.name not in edit.fixes and (earlier := choices.remembered(workspace, sheet)):
                file.options, file.is_remembered = file.options.over(earlier), True
    return [file for file, _ in refused + accepted]


def _refused_file(workspace: Workspace, where: str, home: Path) -> Path:
    """Where this workspace takes it in from."""
    source, path = home / where, workspace.folder / where
    if where not in History(workspace.db).refusals or not source.is_file():
        raise UsageError(Reason("upload_gone", name=source.name))
    if source != path:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    return path


@contextmanager
def _uploaded(workspace: Workspace, held: list[Path], summary: IngestSummary) -> Iterator[list[Path]]:
    """Files in `uploads/`, whose earlier versions and sidecars move to `earlier/`. A refused one moves nothing."""
    if gone := next((each for each in held if not each.is_file()), None):
        raise UsageError(Reason("upload_gone", name=gone.name))
    folder = workspace.folder / UPLOADS
    folder.mkdir(exist_ok=True)
    paths = [folder / each.name for each in held]
    kept = [each for each in folder.iterdir() if each.is_file()]
    staying = {each.stem for each in kept if readers.is_data(each) and each not in paths}
    sidecars = [each for each in kept if not readers.is_data(each) and each.stem not in staying]
    earlier = {
        path: [path, *(each for each in sidecars if each.name.startswith(f"{path.stem}."))]
        for path in paths
        if path.is_file() and readers.is_data(path)
    }
    aside = folder / "earlier" / f"{utc_now():%Y%m%dT%H%M%S%f}"
    for each in set(chain(*earlier.values())):
        aside.mkdir(parents=True, exist_ok=True)
        each.rename(aside / each.name)
    for source, path in zip(held, paths, strict=True):
        shutil.copyfile(source, path)
    yield paths
    for each in set(chain(*(files for path, files in earlier.items() if str(path) in summary.refused))):
        (aside / each.name).replace(each)


def _suggested_columns(refusal: Reason) -> dict[str, str]:
    """By role. The one option besides `--column` is `--station`."""
    words = shlex.split(suggested_options(refusal) or "")
    pairs = (word.partition("=") for word in words[1::2])
    return {role if heading else "station_id": heading or BLANK for role, _, heading in pairs}


def _add_contents(file: Understood, path: Path, workspace: Workspace) -> None:
    lists, tables = [], []

    def noting(pieces: Iterator[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            if isinstance(piece, StationList):
                lists.append(piece.table[["station_id", "lon", "lat"]])
            elif isinstance(piece, Readings):
                tables.append(piece.table[["station_id", "day", "time_utc", "pm25"]].dropna(subset="pm25"))
            yield piece

    context = choices.context_of(workspace, file.options)
    file.summary = summarise(noting(read_file(path, context)), context) | {"screened": encode_counts(context.screened)}
    if not lists:
        return
    stations = pd.concat(lists).drop_duplicates("station_id").set_index("station_id")
    stations = stations.fillna(load_stations(workspace.db).set_index("station_id")[["lon", "lat"]]).assign(value=np.nan)
    if tables and len(rows := pd.concat(tables, ignore_index=True)):
        means = rows.groupby("station_id", observed=True)["pm25"].mean()
        stations = stations.reindex(means.index.astype("str")).assign(value=means.to_numpy())
        file.series = _series(rows, workspace.timezone).to_dict("records")
    file.stations = stations.rename_axis("station_id").reset_index().to_dict("records")


def _series(rows: pd.DataFrame, timezone: str) -> pd.DataFrame:
    """By the hour if there are few, so that a wrong clock shows; else by day."""
    times = rows["day"]
    if rows["time_utc"].notna().all() and rows["time_utc"].nunique() <= _MOST_HOURS_DRAWN:
        times = local_times(rows["time_utc"], timezone)
    of_stations = rows.assign(time=times).groupby(["time", "station_id"], observed=True)["pm25"].mean()
    figures = of_stations.groupby(level=0).agg(mean="mean", low="min", high="max").astype(float).round(1)
    return figures.set_axis(figures.index.strftime("%FT%T")).reset_index(names="time")
