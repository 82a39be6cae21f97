"""The values in force as tables of times by sites, on which the quality step and the daily means work."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.dates import Span
from pm25core.observations.quality.witnesses import Witnesses
from pm25core.store.database import Database, registered

_EPOCH = date(1970, 1, 1)
_HOUR_SECONDS = 3600


class Sites:
    """A column for each site. Those on the grid come first, and only they are judged."""

    def __init__(self, db: Database) -> None:
        table = db.execute(
            """SELECT station_id, x_km, y_km, role FROM stations
               ANTI JOIN (FROM twins WHERE station_id <> site_id) USING (station_id)
               ORDER BY cell IS NULL, station_id"""
        ).df()
        self.ids = pd.Index(table["station_id"])
        self.columns = table[["station_id"]].assign(site=np.arange(len(table), dtype=np.int32))
        self._placed = table.dropna(subset="x_km")
        self.placed = slice(len(self._placed))

    @cached_property
    def witnesses(self) -> Witnesses:
        return Witnesses(self._placed[["x_km", "y_km"]].to_numpy(float), (self._placed["role"] != "sensor").to_numpy())


@dataclass(frozen=True)
class Hours:
    """Every hour from the first reading to the last. An hour without any has the day and time of the one before."""

    times: np.ndarray  # (hours,), UTC
    days: np.ndarray  # (hours,), in days since 1970
    values: dict[str, np.ndarray]  # (hours, sites) by variable, NaN where there is no reading


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def spans_of(days: list[date], reach: int, longest: int) -> Iterator[Span]:
    """All the days within `reach` of some, in order, as spans of at most so many days."""
    first = last = None
    for day in days:
        if first and last and (day - last).days > 2 * reach + 1:
            yield from _in_parts(first - timedelta(reach), last + timedelta(reach), longest)
            first = None
        first, last = first or day, day
    if first and last:
        yield from _in_parts(first - timedelta(reach), last + timedelta(reach), longest)


def _in_parts(first: date, last: date, longest: int) -> Iterator[Span]:
    days = (last - first).days + 1
    for offset in range(0, days, longest):
        yield first + timedelta(offset), first + timedelta(min(offset + longest, days) - 1)


def load_hours(
    db: Database, sites: Sites, span: Span, view: str = "site_statements", variables: Sequence[str] | None = None
) -> Hours | None:
    """Of every variable, or of some. None if those days have no hourly reading of them."""
    within = "day BETWEEN ? AND ? AND time IS NOT NULL"
    within += "" if variables is None else f" AND variable IN {(*variables, '')}"
    query = f"SELECT time, variable, max(day) AS day FROM delivered_values WHERE {within} GROUP BY ALL"
    found = db.execute(query, span).df()
    if found.empty:
        return None
    hours = {name: column.to_numpy() for name, column in found.groupby("time", as_index=False)["day"].max().items()}
    seconds = hours["time"].astype("datetime64[s]").astype(np.int64)
    rows = (seconds - seconds[0]) // _HOUR_SECONDS
    latest = np.searchsorted(rows, np.arange(rows[-1] + 1), side="right") - 1
    values = {}
    row = f"(epoch_us(time) // 1000000 - {seconds[0]}) // {_HOUR_SECONDS}"
    with registered(db, "site_columns", sites.columns):
        for variable in sorted(set(found["variable"])):
            cells = db.execute(
                f"""SELECT {row} * {len(sites.ids)} + site AS cell, value
                    FROM {view} JOIN site_columns USING (station_id)
                    WHERE {within} AND variable = ? AND value IS NOT NULL""",
                [*span, variable],
            ).fetchnumpy()
            values[variable] = np.full((len(latest), len(sites.ids)), np.nan)
            values[variable].ravel()[cells["cell"]] = cells["value"]
    return Hours(hours["time"][latest], hours["day"].astype("datetime64[D]").astype(np.int64)[latest], values)


def load_days(db: Database, sites: Sites, span: Span, variable: str) -> tuple[np.ndarray, np.ndarray]:
    """(days, sites on the grid): the daily means that no person has withdrawn, and which of them are whole."""
    with registered(db, "site_columns", sites.columns[sites.placed]):
        found = db.execute(
            """SELECT day - $first AS row, site, value, is_whole FROM site_days JOIN site_columns USING (station_id)
               ANTI JOIN withdrawn_station_days USING (station_id, day)
               WHERE day BETWEEN $first AND $last AND variable = $variable AND value IS NOT NULL""",
            {"first": span[0], "last": span[1], "variable": variable},
        ).fetchnumpy()
    values = np.full(((span[1] - span[0]).days + 1, sites.placed.stop), np.nan)
    is_whole = np.zeros(values.shape, bool)
    values[found["row"], found["site"]] = found["value"]
    is_whole[found["row"], found["site"]] = found["is_whole"]
    return values, is_whole


def days_with_hours(db: Database, pollutants: Collection[str], span: Span = (date.min, date.max)) -> list[date]:
    """In order. A daily mean that was given as such outranks the hours in `site_days`, so that cannot tell."""
    rows = db.execute(
        f"""SELECT DISTINCT day FROM delivered_values WHERE day BETWEEN ? AND ? AND time IS NOT NULL
            AND held_out IS NULL AND variable IN {(*pollutants, "")} ORDER BY day""",
        span,
    )
    return [day for (day,) in rows.fetchall()]
