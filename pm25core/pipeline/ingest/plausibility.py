"""Reading a file beside the record, for what it cannot show by itself: its unit, its end, and its clock."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from pm25core.clock import local_time, utc_now
from pm25core.companions import POLLUTANTS
from pm25core.observations import stations
from pm25core.observations.quality.rules import USUAL_DAYS, seems_in_milligrams
from pm25core.observations.record import deliver
from pm25core.pipeline.ingest.batch import Batch
from pm25core.readers.shapes import ReadContext, Readings
from pm25core.reasons import Reason

_HOUR = np.timedelta64(1, "h")
# A number that has lost a digit is a tenth of itself, or less. This leaves room for the air to have changed.
_STUMP_RATIO = 7
_LEAST_WHOLE = 10
_SAMPLER_GAP = timedelta(3)


def without_future(rows: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """Readings of a day or an hour that has not begun are left out, and named."""
    now = utc_now()
    today = np.datetime64(local_time(now, context.timezone).date())
    if not len(rows) or rows["day"].to_numpy().max() < today:
        return rows
    future = (rows["day"] > today) | (rows["time_utc"] > now)
    # A sheet that is laid out to the month's end has rows, but no values, for the days to come.
    said = rows[future].dropna(
        subset=[name for name in rows if name not in ("station_id", "day", "time_utc")], how="all"
    )
    if len(said):
        last = said.loc[said["day"].idxmax()]
        context.count(Reason("future_reading", station=last["station_id"], day=last["day"].date()), len(said))
    return rows[~future]


def without_stump(readings: Readings, batch: Batch, name: str, context: ReadContext) -> Readings:
    """A last reading with no line break after it waits, if it is a tenth of its station's last and of the others'."""
    table = readings.table
    number = readings.open_end
    if number is None:
        return readings
    for variable in (each for each in table.columns if each in POLLUTANTS):
        filled = table[["station_id", "day", "time_utc", variable]].dropna(subset=variable)
        if len(filled) and filled[variable].iloc[-1] == number and _is_stump(filled, variable, batch):
            station_id = filled["station_id"].iloc[-1]
            context.count(Reason("cut_number", file=name, station=station_id, value=number))
            table = table.assign(**{variable: table[variable].mask(table.index == filled.index[-1])})
    return replace(readings, table=table)


def _is_stump(filled: pd.DataFrame, variable: str, batch: Batch) -> bool:
    last = filled.iloc[-1]
    before = filled.iloc[:-1]
    whole_from = max(_STUMP_RATIO * last[variable], _LEAST_WHOLE)
    moments = filled["time_utc"].fillna(filled["day"])
    others = before.loc[moments.iloc[:-1] == moments.iloc[-1], variable].median()
    if others < whole_from:
        return False
    own = before.loc[before["station_id"] == last["station_id"], variable]
    if own.empty:
        day = last["day"].date()
        stored = stations.delivered_values(batch.database(), [last["station_id"]], day - _SAMPLER_GAP, day, variable)
        own = stored.loc[stored["time_utc"].fillna(stored["day"]) < moments.iloc[-1], "value"]
    return bool((own.iloc[-1] if len(own) else others) >= whole_from)


def in_own_hours(readings: Readings, batch: Batch, path: str) -> Readings:
    """A file that has the repeated hour of autumn only once may hold the second, where the reader took the first."""
    for first in readings.twice_shown:
        if _holds_the_second(readings, first, batch, path):
            readings = readings.changed_by(partial(_an_hour_later, hour=first))
    return readings


def _an_hour_later(rows: pd.DataFrame, hour: np.datetime64) -> pd.DataFrame:
    return rows.assign(time_utc=rows["time_utc"].mask(rows["time_utc"] == hour, hour + _HOUR))


def _holds_the_second(readings: Readings, first: np.datetime64, batch: Batch, path: str) -> bool:
    """By the hours that it has on either side. Without those, by whether another file has given the first already."""
    table = readings.table
    times = table["time_utc"]
    if times.isin([first - _HOUR, first + _HOUR]).any():
        return False
    if (times == first + 2 * _HOUR).any():
        return True
    own = table.loc[times == first, ["station_id", "day", "pm25"]].dropna().astype({"station_id": "str"})
    if own.empty:
        return False
    stored = stations.delivered_values(batch.database(), own["station_id"].tolist(), own["day"].min(), own["day"].max())
    stored = stored[stored["void"].isna() & (stored["feed"] == readings.feed)]
    firsts = stored[stored["time_utc"] == first].merge(own[["station_id", "pm25"]])
    # At a path that has held this hour and no other, it is a correction.
    is_correction = set(stored.loc[stored["path"] == path, "time_utc"]) == {first}
    return bool((firsts["value"] != firsts["pm25"]).any()) and not is_correction


def wrong_unit(batch: Batch, file_id: int) -> Reason | None:
    """Why to refuse a delivery whose news are all whole days of most stations, and in mg/m³.

    The quality step would take those out as it does fewer, but the remedy for such a file is to read it again.
    """
    db = batch.database()
    days = deliver.daily_levels(db, file_id)
    is_network_wide = days["is_whole"] & (2 * days["stations"] > len(batch.register.feeds))
    if days.empty or not (is_network_wide & seems_in_milligrams(days["level"], np.inf)).all():
        return None
    first, last = days["day"].min().date(), days["day"].max().date()
    usual = deliver.usual_level(db, (first - timedelta(USUAL_DAYS), last + timedelta(USUAL_DAYS)))
    if not seems_in_milligrams(days["level"], usual).all():
        return None
    return Reason("file_of_thousandths", day=first, mean=days["level"].iloc[0], usual=usual)
