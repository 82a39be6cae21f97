"""The station of a table that has only one: from the options, the title or the file's name."""

import re
from pathlib import Path

import pandas as pd

from pm25core.config.providers import Provider
from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.columns import constant, meanings, position_of
from pm25core.readers.tables.headings import parse_heading
from pm25core.readers.tables.spellings import labels_in
from pm25core.readers.tables.titles import Labels
from pm25core.reasons import Reason


def with_station(
    cells: pd.DataFrame, provider: Provider, labels: Labels, path: Path, context: ReadContext
) -> pd.DataFrame:
    """With the station and the position that the options, or else the title or the file's name, give."""
    options = context.options
    given = {"station_id": options.station.strip()} if options.station else {}
    given |= dict(zip(("lon", "lat"), map(str, options.at), strict=True)) if options.at else {}
    at = position_of(cells, "station_id", "name")
    if at is None:
        said = _said_by_title(cells, labels) | _said_by_name(provider, path)
    elif (given or "lon" in labels) and len(ids := labels_in(cells.iloc[:, at]).categories) > 1:
        if given:
            raise RefusedFile(Reason("several_stations", count=len(ids), first=ids[0], second=ids[1]))
        said = {}
    else:
        said = {role: text for role, text in _said_by_title(cells, labels).items() if role in ("lon", "lat")}
        said = said if len(said) == 2 else {}
    context.columns.update({role: f"'{value}', for the whole table" for role, value in said.items()})
    context.columns.update({role: f"'{value}', as given" for role, value in given.items()})
    if said or given:
        cells = cells.loc[:, [parse_heading(text).name not in given for text in cells.columns]]
        cells = cells.assign(**{role: constant(value, len(cells)) for role, value in (said | given).items()})
    return cells if options.station else _with_providers_ids(cells, provider)


def _said_by_title(cells: pd.DataFrame, labels: Labels) -> dict[str, str]:
    found = meanings(cells) | {"unit"}
    return {role: next(iter(values.values())) for role, values in labels.items() if role not in found}


def _said_by_name(provider: Provider, path: Path) -> dict[str, str]:
    named = provider.station_in_name and re.search(provider.station_in_name, path.name, re.I)
    return {"station_id": named[1]} if named else {}


def _with_providers_ids(cells: pd.DataFrame, provider: Provider) -> pd.DataFrame:
    if not (provider.id_prefix or provider.station_in_id) or (at := position_of(cells, "station_id")) is None:
        return cells
    written = labels_in(cells.iloc[:, at])
    parts = (re.search(provider.station_in_id or r"^(.+?)(?:\.0)?$", text) or ("", text) for text in written.categories)
    ids = pd.Categorical([*(provider.id_prefix + part[1] for part in parts), None])
    others = cells.loc[:, [parse_heading(text).name != "station_id" for text in cells.columns]]
    return others.assign(station_id=pd.Categorical.from_codes(ids.codes[written.codes], ids.categories))
