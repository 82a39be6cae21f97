"""Taking in files from the browser, and saying what was understood of each."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from pm25core import readers
from pm25core.config.files import BLANK, ReadOptions
from pm25core.config.providers import Provider, load_providers
from pm25core.errors import RefusedFile, UsageError
from pm25core.fingerprint import digest
from pm25core.observations.stations import load_stations
from pm25core.pipeline.ingest.delivery import reading_context
from pm25core.pipeline.ingest.files import ledger_folder
from pm25core.pipeline.ingest.history import History, parse_options
from pm25core.pipeline.ingest.summary import IngestSummary
from pm25core.pipeline.take_in import take_in
from pm25core.readers.ground import table
from pm25core.readers.ground.advice import column_names, suggested_options
from pm25core.readers.ground.providers import provider_for
from pm25core.readers.isolation import read_file
from pm25core.readers.shapes import Piece, ReadContext, Readings, StationList
from pm25core.readers.summary import summarise
from pm25core.readers.tables.cells import Sheet
from pm25core.reasons import Reason, encode_counts
from pm25core.store.edits import TakeIn, Understood, held_path
from pm25core.store.layout import PROVIDERS, UPLOADS, write_bytes
from pm25core.workspace.open import Workspace

_MOST_DESCRIBED = 10  # of the files that were accepted
_ROWS_SHOWN = 5
_MOST_HEADINGS = 200
_MOST_HOURS_DRAWN = 31 * 24


def take_files(workspace: Workspace, edit: TakeIn, home: Path) -> tuple[IngestSummary, list[Path]]:
    """What the ingest did, and the files. `home` is the folder of the real workspace, since this may be a copy."""
    paths = [path for name in edit.names if readers.is_data(path := _placed(workspace, edit, name, home))]
    if not paths:
        raise UsageError(Reason("upload_without_data"))
    summary = IngestSummary()
    # What is remembered of one file may be just what the others need.
    for path in (each for each in paths if each.name in edit.fixes):
        take_in(workspace, [path], edit.fixes[path.name], so_far=summary)
        if edit.remember and str(path) not in summary.refused:
            summary.notes += _remember(workspace, path, edit.fixes[path.name])
    take_in(workspace, [each for each in paths if each.name not in edit.fixes], so_far=summary)
    if load_stations(workspace.db)["lon"].notna().all():  # a later file has placed them
        summary.set_aside = [each for each in summary.set_aside if Reason.of(each).code != "stations_unplaced"]
    return summary, paths


def understood(workspace: Workspace, paths: list[Path]) -> list[Understood]:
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
        with suppress(Exception):  # whatever kept it from being read has been said in its refusal
            _add_first_rows(file, path, _context(workspace, file.options))
        if not file.refusal:
            with suppress(RefusedFile):  # a copy under another name may say nothing
                _add_contents(file, path, workspace)
    return [file for file, _ in refused + accepted]


def _placed(workspace: Workspace, edit: TakeIn, name: str, home: Path) -> Path:
    """The file, where this workspace takes it in from."""
    if edit.upload:
        source = held_path(home, edit.upload, name)
        path = workspace.folder / UPLOADS / source.name
    else:
        where = next((each.path for each in reversed(History(workspace.db).refusals.values()) if each.name == name), "")
        source, path = home / where, workspace.folder / where
    if not source.is_file():
        raise UsageError(Reason("upload_gone", name=name))
    if source != path:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    return path


def _context(workspace: Workspace, options: ReadOptions, *first: Provider) -> ReadContext:
    return reading_context(workspace, options, (*first, *load_providers(workspace.folder / PROVIDERS)))


def _sheet(path: Path, context: ReadContext) -> Sheet | None:
    return table.first_sheet(path, context) if readers.recognise(path) is table else None


def _remember(workspace: Workspace, path: Path, options: ReadOptions) -> list[Reason]:
    """Describe a table as a provider, so that the next with its headings needs no options. Returns what to say."""

    def figures(given: ReadOptions, *first: Provider) -> list[object]:
        context = _context(workspace, given, *first)
        summary = summarise(read_file(path, context), context)
        return [summary[key] for key in ("variables", "start", "end", "stations")]

    context = _context(workspace, options)
    if not (sheet := _sheet(path, context)):
        return []
    provider = provider_for(sheet, path, context)
    with suppress(RefusedFile):
        if figures(ReadOptions(station=options.station, at=options.at), provider) == figures(options):
            text = tomlkit.dumps(provider.model_dump(mode="json", exclude_defaults=True))
            name = f"chosen_{digest(provider.recognise[0].headings)[:8]}.toml"
            write_bytes(workspace.folder / PROVIDERS / name, text.encode())
            return [Reason("remembered_but_station" if options.station or options.at else "remembered")]
    return [Reason("not_remembered")]


def _suggested_columns(refusal: Reason) -> dict[str, str]:
    """By role. The one option besides `--column` is `--station`."""
    words = shlex.split(suggested_options(refusal) or "")
    pairs = (word.partition("=") for word in words[1::2])
    return {role if heading else "station_id": heading or BLANK for role, _, heading in pairs}


def _add_first_rows(file: Understood, path: Path, context: ReadContext) -> None:
    if sheet := _sheet(path, context):
        file.headings = column_names(sheet, _MOST_HEADINGS)
        file.first_rows = sheet.cells.iloc[:_ROWS_SHOWN, :_MOST_HEADINGS].astype("str").fillna("").to_numpy().tolist()


def _add_contents(file: Understood, path: Path, workspace: Workspace) -> None:
    lists, tables = [], []

    def noting(pieces: Iterator[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            if isinstance(piece, StationList):
                lists.append(piece.table[["station_id", "lon", "lat"]])
            elif isinstance(piece, Readings):
                tables.append(piece.table[["station_id", "day", "time_utc", "pm25"]].dropna(subset="pm25"))
            yield piece

    context = _context(workspace, file.options)
    file.summary = summarise(noting(read_file(path, context)), context) | {"screened": encode_counts(context.screened)}
    if not lists:
        return
    stations = pd.concat(lists).drop_duplicates("station_id").set_index("station_id")
    stations = stations.fillna(load_stations(workspace.db).set_index("station_id")[["lon", "lat"]]).assign(value=np.nan)
    if tables and len(rows := pd.concat(tables)):
        means = rows.groupby("station_id", observed=True)["pm25"].mean()
        stations = stations.reindex(means.index.astype("str")).assign(value=means.to_numpy())
        file.series = _series(rows, workspace.timezone).to_dict("records")
    file.stations = stations.rename_axis("station_id").reset_index().to_dict("records")


def _series(rows: pd.DataFrame, timezone: str) -> pd.DataFrame:
    """By the hour if there are few, so that a wrong clock shows; else by day."""
    times = rows["day"]
    if rows["time_utc"].notna().all() and rows["time_utc"].nunique() <= _MOST_HOURS_DRAWN:
        times = rows["time_utc"].dt.tz_localize("UTC").dt.tz_convert(timezone).dt.tz_localize(None)
    of_stations = rows.groupby([times.rename("time").array, rows["station_id"].array], observed=True)["pm25"].mean()
    figures = of_stations.groupby(level=0).agg(mean="mean", low="min", high="max").astype(float).round(1)
    return figures.set_axis(figures.index.strftime("%FT%T")).reset_index(names="time")
