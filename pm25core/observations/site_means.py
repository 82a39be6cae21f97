"""Each site's daily means, of the hours that the quality step leaves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow

from pm25core.arrays import quotients
from pm25core.dates import Span
from pm25core.observations.quality.rules import FAULTY, SUSPECT
from pm25core.observations.series import Hours, Sites, day_number
from pm25core.standards import has_enough_hours
from pm25core.store.database import Database, registered, value

_SUSTAINED_HOURS = 6


def refresh_site_days(
    db: Database, sites: Sites, hours: Hours | None, flags: Mapping[str, pd.DataFrame], span: Span
) -> None:
    """Replace a span's rows. A given daily mean outranks the hours; flagged invalid, it leaves the day none."""
    db.execute("DELETE FROM site_days WHERE day BETWEEN ? AND ?", span)
    given = "(FROM site_statements WHERE day BETWEEN $first AND $last AND time IS NULL)"
    limits = {"first": span[0], "last": span[1]}
    # Rounded, because the last digits of a sum depend on its order, and would change the fingerprints of maps.
    db.execute(
        f"""INSERT INTO site_days BY NAME
            SELECT station_id, variable, day, round(value, 8) AS value, true AS is_whole FROM {given}
            WHERE value IS NOT NULL ORDER BY day, variable, station_id""",
        limits,
    )
    if hours is None:
        return
    needed = value(db, "SELECT hours_per_day FROM day_rule")
    for variable, values in hours.values.items():
        means = _daily_means(hours, values, flags.get(variable), span, variable == "pm25")
        if means is None:
            continue
        means["station_id"] = pyarrow.array(sites.ids).take(means.pop("site"))
        means["is_whole"] = has_enough_hours(means["hours"], needed)
        table = pyarrow.table({name: pyarrow.array(column, from_pandas=True) for name, column in means.items()})
        with registered(db, "of_hours", table):
            db.execute(
                f"""INSERT INTO site_days BY NAME
                    SELECT * REPLACE (round(value, 8) AS value), $variable AS variable FROM of_hours
                    ANTI JOIN (FROM {given} WHERE variable = $variable) USING (station_id, day)""",
                limits | {"variable": variable},
            )


def sustained_level(ordered: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The level that six of a day's hours reached. None if they repeat themselves, as a saturated instrument's do.

    `ordered` (days, hours) has each day's `counts` readings first, in rising order.
    """
    top = np.take_along_axis(ordered, np.maximum(counts[:, None] - np.arange(_SUSTAINED_HOURS, 0, -1), 0), axis=1)
    is_varied = np.count_nonzero(np.diff(top), axis=1) >= 2
    return np.where((counts >= _SUSTAINED_HOURS) & is_varied, top[:, 0], np.nan)


def _daily_means(
    hours: Hours, values: np.ndarray, flags: pd.DataFrame | None, span: Span, is_mapped: bool
) -> dict[str, np.ndarray] | None:
    """The columns of `site_days`, with each `site` by its number. None if the span has no reading."""
    is_heard = ~np.isnan(values).all(axis=1)
    rows = np.flatnonzero(is_heard & (hours.days >= day_number(span[0])) & (hours.days <= day_number(span[1])))
    if not len(rows):
        return None
    days, starts, day_of = np.unique(hours.days[rows], return_index=True, return_inverse=True)
    hour_of = np.arange(len(rows)) - starts[day_of]
    by_day = np.full((len(days), values.shape[1], hour_of.max() + 1), np.nan)  # (days, sites, hours)
    by_day[day_of, :, hour_of] = values[rows]
    by_day = by_day.reshape(-1, by_day.shape[2])

    def flagged(flag: str) -> tuple[np.ndarray, np.ndarray]:
        chosen = (
            flags[flags["flag"] == flag] if flags is not None else pd.DataFrame({"row": [], "column": []}, dtype=int)
        )
        at = np.searchsorted(rows, chosen["row"])
        return day_of[at] * values.shape[1] + chosen["column"].to_numpy(), hour_of[at]

    def totals(cells: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return np.bincount(cells[0], by_day[cells], len(by_day)), np.bincount(cells[0], minlength=len(by_day))

    faulty_sums, faulty_counts = totals(faulty := flagged(FAULTY))
    suspect_sums, suspect_counts = totals(flagged(SUSPECT))
    by_day[faulty] = np.nan
    counts_in = ~np.isnan(by_day)
    counts = np.count_nonzero(counts_in, axis=1)
    sums = by_day.sum(axis=1, where=counts_in)
    day_at, site_at = np.divmod(np.arange(len(by_day)), values.shape[1])
    last_hour = by_day.shape[1] - 1 - counts_in[:, ::-1].argmax(axis=1)
    last_time = hours.times[rows[np.minimum(starts[day_at] + last_hour, len(rows) - 1)]]
    columns = {
        "site": site_at,
        "day": days.astype("datetime64[D]")[day_at],
        "value": quotients(sums, counts),
        "hours": counts,
        "as_read": quotients(sums + faulty_sums, counts + faulty_counts),
        "faulty_hours": faulty_counts,
        "without_suspects": quotients(sums - suspect_sums, counts - suspect_counts),
        "last_time": np.where(counts > 0, last_time, np.datetime64("NaT")),
    }
    if is_mapped:
        by_day.sort(axis=1)
        columns["flat"] = by_day[:, 0] == by_day[np.arange(len(by_day)), counts - 1]
        columns["sustained"] = sustained_level(by_day, counts)
    return {name: column[counts + faulty_counts > 0] for name, column in columns.items()}
