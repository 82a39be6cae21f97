"""Several rows for one station and time: repeats, parts of an hour, or the sign of a column that was missed."""

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext
from pm25core.reasons import Reason

_WHEN = ["station_id", "day", "time_utc"]
# A few second values are corrections or slips. So many, of the table or of one station, are another series.
_MANY = 0.2
_LEAST_OF_A_TABLE = 3
_LEAST_OF_A_STATION = 24
_EXAMPLES = 20


class ConflictingRows(RefusedFile):
    def __init__(self, reason: Reason, lines: list[tuple[int, int]] | None = None) -> None:
        super().__init__(reason)
        self.lines = lines or []  # pairs of them that disagree


def one_row_a_time(
    table: pd.DataFrame, marks: list[pd.Series], context: ReadContext, judged: str | None = None
) -> pd.DataFrame:
    """Exact repeats are dropped; other values for one station and hour, or day, are averaged.

    `marks` are the columns by which rows of one hour may rightly differ, such as the minute or the instrument.
    If many differ without that in the column `judged`, the table is refused.
    """
    if not _has_repeats(table):
        return table
    marked = {f" {at}": mark.array for at, mark in enumerate(marks)}
    told_apart = table.assign(**marked)
    if judged:
        _refuse_conflicts(told_apart[[*_WHEN, *marked, judged]].set_axis(marks[0].index), judged)
    distinct = table[~told_apart.duplicated()]
    context.count(Reason("repeated_row"), len(table) - len(distinct))
    merged = distinct.groupby(_WHEN, dropna=False, observed=True, as_index=False).mean()
    context.count(Reason("second_value_averaged"), len(distinct) - len(merged))
    return merged


def _refuse_conflicts(rows: pd.DataFrame, judged: str) -> None:
    """`rows` are indexed by their lines."""
    rows = rows.dropna(subset=judged).drop_duplicates()
    keys = rows.columns.drop(judged).tolist()
    is_second = rows.duplicated(keys)
    if is_second.sum() < _LEAST_OF_A_TABLE:
        return
    by_station = is_second.groupby(rows["station_id"].array, observed=True).agg(["sum", "mean"])
    is_one_doubled = ((by_station["sum"] >= _LEAST_OF_A_STATION) & (by_station["mean"] >= _MANY)).any()
    if is_second.mean() < _MANY and not is_one_doubled:
        return
    lined = rows.assign(line=rows.index)
    seconds = lined[is_second.to_numpy()]
    pairs = seconds.iloc[:: len(seconds) // _EXAMPLES + 1].merge(lined[~is_second.to_numpy()], on=keys)
    lines = list(zip(pairs["line_y"].tolist(), pairs["line_x"].tolist(), strict=True))
    example = {"station": pairs["station_id"].iloc[0], "first": lines[0][0], "second": lines[0][1]}
    raise ConflictingRows(Reason("conflicting_rows", count=is_second.sum(), **example), lines)


def _has_repeats(table: pd.DataFrame) -> bool:
    stations = table["station_id"].array.codes
    moments = table["time_utc"].to_numpy()
    if (daily := np.isnat(moments)).any():
        moments = np.where(daily, table["day"].to_numpy(), moments)
    if _is_in_order(stations, moments):
        return False
    # Seconds since 1970 leave the lowest 24 bits for the station.
    keys = moments.astype("datetime64[s]").view(np.int64)
    keys <<= 24
    keys += stations
    keys.sort()
    return bool((keys[1:] == keys[:-1]).any())


def _is_in_order(stations: np.ndarray, moments: np.ndarray) -> bool:
    """Whether each station's rows stand together, in rising time. Most long tables do, and then need no sorting."""
    starts = np.flatnonzero(stations[1:] != stations[:-1]) + 1
    rising = moments[1:] > moments[:-1]
    rising[starts - 1] = True
    return bool(rising.all()) and pd.Index(np.r_[stations[:1], stations[starts]]).is_unique
