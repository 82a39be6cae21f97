"""AirNow's files without a header, split by vertical bars: HourlyData, and the list of monitoring sites."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pm25core.readers.ground.airnow_hourly import read_hours
from pm25core.readers.ground.aqs import us_site_ids
from pm25core.readers.ground.parameter_rows import is_pm25
from pm25core.readers.ground.station_table import read_rows
from pm25core.readers.shapes import Feed, Piece, ReadContext
from pm25core.readers.tables.cells import load_bytes

NAME = "AirNow hourly data or site list"
_HOURLY = re.compile(rb"^(\xef\xbb\xbf)?\d\d/\d\d/\d\d\|\d\d:\d\d(\|[^|\n]*){2}\|[-+\d.]+(\|[^|\n]*){4}", re.M)
_SITES = re.compile(rb"^([^|\n]*\|){4}(Active|Inactive)(\|[^|\n]*){3}(\|[-\d.]+){2}\|", re.M)
_HOURLY_FIELDS = {0: "date", 1: "hour", 2: "station_id", 3: "name", 5: "parameter", 6: "unit", 7: "pm25"}
_SITE_FIELDS = {0: "station_id", 1: "parameter", 3: "name", 8: "lat", 9: "lon"}


def recognises(path: Path, head: bytes) -> bool:
    return bool(_HOURLY.search(head) or _SITES.search(head))


def read(path: Path, context: ReadContext) -> Iterator[Piece]:
    content = load_bytes(path)
    hourly = bool(_HOURLY.search(content[:8192]))
    fields = _HOURLY_FIELDS if hourly else _SITE_FIELDS
    # The site list mixes encodings, in names only.
    rows = pd.read_csv(
        io.BytesIO(content), sep="|", header=None, names=range(max(fields) + 1), usecols=list(fields), dtype="str",
        encoding="utf-8-sig", encoding_errors="replace", quoting=3, index_col=False,
    ).rename(columns=fields)  # fmt: skip
    rows.index += 1
    rows = rows[is_pm25(rows.pop("parameter"))]
    if hourly:
        yield from read_hours(rows, context)
    else:
        yield from read_rows(rows.assign(station_id=us_site_ids(rows["station_id"])), context, Feed.REAL_TIME)
    context.formats.append("AirNow hourly data" if hourly else "AirNow site list")
