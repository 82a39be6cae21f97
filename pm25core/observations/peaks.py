"""Each site's highest hour of a day, and its highest running mean of eight hours, by the standard's own windows."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from pm25core.analysis.hours import HOUR, running_mean
from pm25core.companions import peak_variable
from pm25core.dates import Span, days_between
from pm25core.observations.days import DayClock
from pm25core.observations.series import Sites, load_hours
from pm25core.standards import Standard
from pm25core.standards.limits import Windows
from pm25core.store.database import Database, registered

_DAY = timedelta(1)


def refresh_peaks(db: Database, sites: Sites, span: Span, standard: Standard, clock: DayClock) -> None:
    """Replace a span's rows of `site_peaks`, for the figures that the standard reads. Flags must be up to date."""
    db.execute("DELETE FROM site_peaks WHERE day BETWEEN ? AND ?", span)
    db.execute(
        """INSERT INTO site_peaks
           SELECT station_id, variable, day, 'hour', max(value), arg_max_null(flag, (value, time)) FROM counted_readings
           WHERE day BETWEEN ? AND ? AND time IS NOT NULL AND variable IN (SELECT unnest(?::VARCHAR[]))
           GROUP BY ALL HAVING count(*) >= ?""",
        [*span, standard.pollutants_with("hour"), standard.completeness.hours_per_day],
    )
    pollutants = standard.pollutants_with("8_hours")
    for pollutant in pollutants:
        db.execute(
            """INSERT INTO site_peaks SELECT station_id, ?, day, '8_hours', value, NULL FROM counted_days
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
        highest, counts = _highest_eight_hours(values, first_rows, windows)
        is_valid = counts >= windows.needed
        if windows.fewer_count_if_over:
            is_valid |= _is_over(highest, pollutant, days, standard)
        day_at, site_at = np.nonzero(is_valid)
        rows = {"station_id": sites.ids[site_at], "day": pd.DatetimeIndex(days)[day_at], "value": highest[is_valid]}
        with registered(
            db, "of_hours", pd.DataFrame(rows).round({"value": 8}).assign(variable=pollutant, figure="8_hours")
        ):
            db.execute(  # one that was given as such outranks the hours
                """INSERT INTO site_peaks BY NAME FROM of_hours
                   ANTI JOIN (FROM site_peaks WHERE day BETWEEN ? AND ?) USING (station_id, variable, day, figure)""",
                span,
            )


def _highest_eight_hours(values: np.ndarray, first_rows: np.ndarray, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """(days, sites): the highest of each day's windows, and how many of them have a mean.

    `values` is (hours, sites). `first_rows` has the row at which each day starts, and the day after the last.
    """
    before = max(-first_rows[0], 0)
    after = max(first_rows[-1] + windows.last_end - len(values), 0)
    padded = pd.DataFrame(np.pad(values, ((before, after), (0, 0)), constant_values=np.nan))
    means = running_mean(padded, 8, windows.hours_needed).to_numpy()  # in the row of a window's last hour
    # The last is counted back from the next midnight, since a day on which the clocks change has 23 or 25 hours.
    starts = first_rows[:-1] + before + windows.first_end - 1
    stops = first_rows[1:] + before + windows.last_end - 24
    of_days = [means[start:stop] for start, stop in zip(starts, stops, strict=True)]
    highest = np.array([np.fmax.reduce(each, initial=np.nan) for each in of_days])
    return highest, np.array([np.isfinite(each).sum(axis=0) for each in of_days])


def _is_over(highest: np.ndarray, pollutant: str, days: list[date], standard: Standard) -> np.ndarray:
    in_own_unit = highest / standard.stored_per_unit(pollutant)
    figures = {"8_hours": in_own_unit, "day": np.full_like(highest, np.nan)}
    return standard.days_over(pollutant, figures, np.array(days, "datetime64[D]")) == 1  # type: ignore[arg-type]
