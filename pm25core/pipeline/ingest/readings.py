"""A table of readings as the record's rows: those of each variable apart, under the stations' stored ids."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow

from pm25core.observations.record.deliver import Part
from pm25core.observations.record.kinds import VALUES
from pm25core.observations.record.versions import NO_BLANKS
from pm25core.readers.shapes import Readings


def with_stored_ids(readings: Readings, ids: dict[str, str]) -> Readings:
    if all(given == stored for given, stored in ids.items()):
        return readings
    return readings.changed_by(
        lambda rows: rows.assign(station_id=rows["station_id"].map(lambda given: ids.get(given, given)))
    )


def measuring_stations(table: pd.DataFrame) -> set[str]:
    """Those that have any PM2.5."""
    ids = pd.Categorical(table["station_id"])
    measures = np.zeros(len(ids.categories), bool)
    measures[ids.codes[~np.isnan(table["pm25"].to_numpy())]] = True
    return set(ids.categories[measures])


def parts_of(readings: Readings, file_id: int) -> Iterator[Part]:
    """A blank says nothing, and has no row."""
    when = _when(readings.table)
    invalid = readings.invalid
    for name in ("pm25", *readings.covariates):
        values = pyarrow.array(readings.table[name].to_numpy(), from_pandas=True)
        rows = pyarrow.table(when | {"value": values, "flagged": pyarrow.repeat(False, len(values))})
        if values.null_count:
            rows = rows.filter(values.is_valid())
        if invalid is not None and len(own := invalid[invalid["variable"] == name]):
            flagged = _when(own) | {"value": pyarrow.array(own["value"]), "flagged": pyarrow.repeat(True, len(own))}
            rows = pyarrow.concat_tables([rows, pyarrow.table(flagged)], promote_options="permissive")
        yield Part(VALUES, file_id, rows, {"feed": np.int8(readings.feed), "variable": name})


def blanks_of(readings: Readings) -> pyarrow.Table:
    """The stations' times that have an empty cell."""
    table = readings.table
    has_blank = table[["pm25", *readings.covariates]].isna().any(axis="columns")
    return pyarrow.table(_when(table[has_blank])).cast(NO_BLANKS.schema)


def _when(table: pd.DataFrame) -> dict[str, pyarrow.Array]:
    return {
        "station_id": pyarrow.array(pd.Categorical(table["station_id"])),
        "day": pyarrow.array(table["day"].to_numpy()).cast(pyarrow.date32()),
        "time": pyarrow.array(table["time_utc"].to_numpy()),
    }
