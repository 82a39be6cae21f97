"""One monitor's hours, and its usual day and week."""

import pandas as pd

from pm25core.analysis.pollutants import site_hours
from pm25core.clock import local_times
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.figures import is_station_day_left_out
from pm25core.topics.question import Question


@cached_per_snapshot
def monitor_hours(snapshot: Snapshot, question: Question, station_id: str) -> pd.DataFrame:
    """`site_hours` in the standard's unit, with each one's `local` time, and without the days that are left out."""
    year = question.period
    with snapshot.cursor(year) as published:
        rows = site_hours(published, station_id, question.pollutant, year.first, year.last)
    rows = rows[~is_station_day_left_out(snapshot, rows.assign(station_id=station_id), question.left_out)]
    return rows.assign(
        value=rows["value"] / snapshot.standard.stored_per_unit(question.pollutant),
        local=local_times(rows["time"], snapshot.settings.region.timezone),
    )


def cycle(values: pd.Series, steps: pd.Series) -> pd.DataFrame:
    """By hour of the day, or day of the week: the `mean`, and the quartiles `q1` and `q3`."""
    alike = values.dropna().groupby(steps)
    return pd.DataFrame({"mean": alike.mean(), "q1": alike.quantile(0.25), "q3": alike.quantile(0.75)})
