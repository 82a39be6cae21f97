"""One city's months."""

from datetime import date

import pandas as pd

from pm25core.periods import Period, period_of
from pm25core.standards.completeness import is_complete
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.question import Basis, LeftOut, Question
from pm25core.topics.rankings.figures import daily_rows, standings
from pm25core.topics.rankings.statistics import COMPLETE


@cached_per_snapshot
def complete_months(
    snapshot: Snapshot, city_id: str, basis: Basis, left_out: LeftOut, pollutant: str = "pm25"
) -> pd.Series:
    """A city's mean, or the REGION's, in each month of the archive that has enough days."""
    if not city_id:
        archive = days_with(snapshot, pollutant)
        question = Question(
            Period(archive[0].replace(day=1), archive[-1], "month"), basis, "region", left_out, pollutant
        )
        table = standings(snapshot, question).table
        means = table[f"{basis}_mean"].set_axis(pd.to_datetime(table["period"]))
        return means[table[COMPLETE[basis]].to_numpy()].sort_index()
    rows = daily_rows(snapshot, Period(date.min, date.max), "city", left_out, city_id, pollutant).set_index("day")
    values = rows[f"{basis}_mean"].dropna()
    counted = pd.Series(True, rows.index) if basis == "monitor" else rows["monitored"] != 0
    days = values.index.to_numpy()
    present = counted[values.index].to_numpy()[:, None]
    means = values.groupby(values.index.to_period("M").start_time).mean()
    rule = snapshot.standard.completeness
    return means[
        [
            is_complete(days, present, period_of(month.date(), "month"), rule, basis == "monitor")[0]
            for month in means.index
        ]
    ]
