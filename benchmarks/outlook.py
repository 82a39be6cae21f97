"""Mornings replayed from the past alone, with their warnings counted: `python -m benchmarks.outlook`."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.report import write_table
from benchmarks.tables import beijing_hours, china_province, po_valley, station_table, thailand
from pm25core.advice import DAYS_AHEAD, WarningRule, usual_warnings
from pm25core.analysis.accuracy import rmse
from pm25core.analysis.warning_record import ReplayedMornings, record_of, with_best_probability
from pm25core.models.forecast.features import means_by_day
from pm25core.models.forecast.panel import Rows
from pm25core.standards import load_standard
from pm25core.validation.replay import replay

DECEMBER = pd.Timestamp("2015-12-01"), pd.Timestamp("2015-12-31")
WEATHER = ["temp", "pressure", "precip", "rh", "wind", "wind_u", "wind_v"]
# Beijing's weather, and the hours of the morning.
KNOWN = {"weather and the morning's hours": (WEATHER, 8), "weather alone": (WEATHER, None), "the hours alone": ([], 8)}
_FIRST_DAY = 40


class Replayed:
    def __init__(
        self,
        table: pd.DataFrame,
        standard: str,
        weather: Sequence[str] = (),
        hours: int | None = None,
        since: pd.Timestamp | None = None,
    ) -> None:
        self.rules = usual_warnings(load_standard(standard), date(2020, 1, 1))
        rows = Rows(table, weather)
        panel = rows.panel(rows.today - 1, hours)
        cities = table.astype({"station_id": "str"}).drop_duplicates("station_id").set_index("station_id")["city"]
        groups = pd.get_dummies(cities.reindex(panel.sites))
        first = panel.dates.get_loc(since) - 1 if since else _FIRST_DAY
        with threadpool_limits(1):
            self.forecasts = replay(panel, range(1, DAYS_AHEAD + 2), True, groups, first)
        self.forecasts["morning"] = self.forecasts["day"] - pd.to_timedelta(self.forecasts["lead"] - 1, "D")
        self._measured = means_by_day(panel, groups)

    def mornings(self, first: pd.Timestamp, last: pd.Timestamp) -> ReplayedMornings:
        return ReplayedMornings.of(
            self.forecasts[self.forecasts["morning"].between(first, last)], self._measured, self.rules
        )

    def chosen_before(self, morning: pd.Timestamp) -> list[WarningRule]:
        """From the mornings whose days had all been measured by then."""
        known = self.mornings(pd.Timestamp.min, morning - pd.Timedelta(days=DAYS_AHEAD + 1))
        return with_best_probability(self.rules, known)


def beijing(label: str) -> list[list[object]]:
    hours = beijing_hours().query("time < '2016-01-05'")
    hours = hours.assign(precip=24 * hours["rain_mm"], city="Beijing")
    earlier, replayed = (Replayed(hours, "cn", *KNOWN[label], since) for since in (None, DECEMBER[0]))
    december = replayed.mornings(*DECEMBER)
    due = december.due(replayed.rules)
    same_day = replayed.forecasts[(replayed.forecasts["lead"] == 1) & replayed.forecasts["day"].between(*DECEMBER)]
    rows = []
    for rules in (replayed.rules, earlier.chosen_before(DECEMBER[0])):
        advised = december.advised(rules)
        record = record_of(rules, december)
        too_low = f"{(advised < due).sum()}, {record.misses}"
        too_high = f"{(advised > due).sum()}, {record.false_alarms}"
        red = f"{((advised == 3) & (due == 3)).sum()} of {(due == 3).sum()}"
        error = f"{rmse(same_day['measured'], same_day['pm25']):.1f}"
        rows.append([label, f"{rules[0].probability:.0%}", (advised == due).sum(), too_low, too_high, red, error])
    return rows


def region(label: str, table: pd.DataFrame, standard: str) -> list[object]:
    """The chance is chosen anew each month."""
    replayed = Replayed(table, standard)
    counts = np.zeros((2, 3), int)
    for month in replayed.forecasts["morning"].dt.to_period("M").unique():
        mornings = replayed.mornings(month.start_time, month.end_time)
        for row, rules in zip(counts, (replayed.rules, replayed.chosen_before(month.start_time)), strict=True):
            record = record_of(rules, mornings)
            row += record.hits, record.misses, record.false_alarms
    return [label, *(f"{', '.join(map(str, row))}: {row[0] / row.sum():.2f}" for row in counts)]


def main() -> None:
    regions = {
        "Beijing": (beijing_hours().assign(city="Beijing"), "cn"),
        "BTH": (station_table("bth")[0], "cn"),
        "Henan": (china_province("河南省"), "cn"),
        "Po valley": (pd.concat([po_valley(2019), po_valley(2020)]).dropna(subset="pm25"), "eu"),
        "Thailand, by the US grades": (thailand(), "us"),
    }
    with ProcessPoolExecutor(2) as pool:
        of_beijing = pool.map(beijing, KNOWN)
        of_regions = [pool.submit(region, label, *case) for label, case in regions.items()]
        headings = ["what was known", "chance", "same grade", "too low, of them no warning"]
        headings += ["too high, of them none due", "red when due", "RMSE of the city's mean that day"]
        write_table("accuracy.md", "december", headings, [row for rows in of_beijing for row in rows])
        headings = ["", "at a chance of a half", "at the chance chosen by replay"]
        write_table("accuracy.md", "warnings", headings, [job.result() for job in of_regions])


if __name__ == "__main__":
    main()
