"""Each site's highest hour of a day, and its highest running mean of eight hours, by the standard's own windows."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from pm25core.analysis.hours import HOUR, running_mean
from pm25core.companions import peak_variable
from pm25core.dates import Span, days_between
from pm25core.observations.days import DayClock
from pm25core.observations.series import Hours, Sites, load_hours
from pm25core.standards import Standard
from pm25core.standards.limits import Windows
from pm25core.store.database import Database, registered

_DAY = timedelta(1)
_WINDOW = 8  # hours


def refresh_peaks(db: Database, sites: Sites, span: Span, standard: Standard, clock: DayClock) -> None:
    """Replace a span's rows of `site_peaks`, for the figures that the standard reads. Flags must be up to date."""
    db.execute("DELETE FROM site_peaks WHERE day BETWEEN ? AND ?", span)
    db.execute(
        """INSERT INTO site_peaks
           SELECT station_id, variable, day, 'hour', max(value),
                  arg_max(flag IS NOT DISTINCT FROM 'suspect', (value, time)) FROM counted_readings
           WHERE day BETWEEN ? AND ? AND time IS NOT NULL AND variable IN (SELECT unnest(?::VARCHAR[]))
           GROUP BY ALL HAVING count(*) >= ?""",
        [*span, standard.pollutants_with("hour"), standard.completeness.hours_per_day],
    )
    pollutants = standard.pollutants_with("8_hours")
    for pollutant in pollutants:
        db.execute(
            """INSERT INTO site_peaks SELECT station_id, ?, day, '8_hours', value, false FROM counted_days
               WHERE variable = ? AND day BETWEEN ? AND ?""",
            [pollutant, peak_variable(pollutant), *span],
        )
    hours = load_hours(db, sites, (span[0] - _DAY, span[1] + _DAY), "counted_readings", pollutants)
    if hours is None:
        return
    days = days_between(*span)
    midnights = pd.DatetimeIndex([clock.instant_of(day, 0) for day in [*days, span[1] + _DAY]])
    first_rows = np.ceil((midnights - hours.times[0]) / HOUR).to_numpy(int)
    for pollutant, values in hours.values.items():
        windows = standard.eight_hours.get(pollutant, Windows())
        is_suspect = _suspect_hours(db, sites, hours, pollutant)
        highest, counts, holds_suspect = _highest_eight_hours(values, is_suspect, first_rows, windows)
        is_valid = counts >= windows.needed
        if windows.fewer_count_if_over:
            is_valid |= _is_over(highest, pollutant, days, standard)
        day_at, site_at = np.nonzero(is_valid)
        rows = {"station_id": sites.ids[site_at], "day": pd.DatetimeIndex(days)[day_at]}
        rows |= {"value": highest[is_valid].round(8), "is_suspect": holds_suspect[is_valid]}
        with registered(db, "of_hours", pd.DataFrame(rows).assign(variable=pollutant, figure="8_hours")):
            # Windows that reach into the next day give none to a day that is out. A given one outranks the hours.
            db.execute(
                """INSERT INTO site_peaks BY NAME FROM of_hours
                   SEMI JOIN (FROM counted_days WHERE day BETWEEN $1 AND $2) USING (station_id, variable, day)
                   ANTI JOIN (FROM site_peaks WHERE day BETWEEN $1 AND $2) USING (station_id, variable, day, figure)""",
                span,
            )


def _suspect_hours(db: Database, sites: Sites, hours: Hours, pollutant: str) -> np.ndarray:
    """(hours, sites)."""
    query = "SELECT station_id, time FROM flags WHERE variable = ? AND flag = 'suspect' AND time BETWEEN ? AND ?"
    found = db.execute(query, [pollutant, *pd.DatetimeIndex(hours.times[[0, -1]])]).df()
    found = found[found["station_id"].isin(sites.ids)]
    is_suspect = np.zeros(hours.values[pollutant].shape, bool)
    rows = ((found["time"] - hours.times[0]) // HOUR).to_numpy(int)
    is_suspect[rows, sites.ids.get_indexer(found["station_id"])] = True
    return is_suspect


def _highest_eight_hours(
    values: np.ndarray, is_suspect: np.ndarray, first_rows: np.ndarray, windows: Windows
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(days, sites): the highest of each day's windows, how many have a mean, and whether it holds a suspect hour.

    `values` is (hours, sites). `first_rows` has the row at which each day starts, and the day after the last.
    """
    before = max(-first_rows[0], 0)
    padding = (before, max(first_rows[-1] + windows.last_end - len(values), 0)), (0, 0)
    padded = pd.DataFrame(np.pad(values, padding, constant_values=np.nan))
    means = running_mean(padded, _WINDOW, windows.hours_needed).to_numpy()  # in the row of a window's last hour
    # The last is counted back from the next midnight, since a day on which the clocks change has 23 or 25 hours.
    starts = first_rows[:-1] + before + windows.first_end - 1
    stops = first_rows[1:] + before + windows.last_end - 24
    of_days = [means[start:stop] for start, stop in zip(starts, stops, strict=True)]
    last_rows = starts[:, None] + np.array([np.nan_to_num(each, nan=-np.inf).argmax(axis=0) for each in of_days])
    columns = np.arange(values.shape[1])
    suspects = np.pad(is_suspect, padding)
    holds_suspect = np.any([suspects[np.maximum(last_rows - back, 0), columns] for back in range(_WINDOW)], axis=0)
    return means[last_rows, columns], np.array([np.isfinite(each).sum(axis=0) for each in of_days]), holds_suspect


def _is_over(highest: np.ndarray, pollutant: str, days: list[date], standard: Standard) -> np.ndarray:
    in_own_unit = highest / standard.stored_per_unit(pollutant)
    figures = {"8_hours": in_own_unit, "day": np.full_like(highest, np.nan)}
    return standard.days_over(pollutant, figures, np.array(days, "datetime64[D]")) == 1  # type: ignore[arg-type]
