"""A year at every monitor, limit by limit and edition by edition."""

from functools import cached_property

import pandas as pd

from pm25core.periods import Period
from pm25core.present.archive import edition_for
from pm25core.standards import Edition
from pm25core.standards.limits import Limit
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.monitors.figures import site_years
from pm25core.topics.pollutants.figures import days_with
from pm25core.topics.question import Question


class MonitorStandings:
    """Of a question about a calendar year. Every table has the rows of `monitors`."""

    def __init__(self, snapshot: Snapshot, question: Question) -> None:
        self.snapshot = snapshot
        self.question = question
        self.year = year = question.period
        self.last_day = min(year.last, max(days_with(snapshot, question.pollutant), default=year.last))
        edition = edition_for(snapshot, year)
        # The one in force, and each later one that changes this pollutant's limits.
        self.editions = [edition, *snapshot.standard.later_editions(edition, question.pollutant)]
        self._record = site_years(snapshot, Period(year.first, year.last), question.left_out, question.pollutant)

    @cached_property
    def days(self) -> pd.DataFrame:
        """The year's rows of `site_days`."""
        rows = self._record.rows
        return rows[rows["day"] >= pd.Timestamp(self.year.first)]

    @cached_property
    def monitors(self) -> pd.DataFrame:
        """By id, those in the region that said anything in the year: `SiteYears.counts`, and who they are."""
        counts = self._record.counts(self.year).set_index("station_id")
        about = self.snapshot.sites_on(self.year.last)[["label", "city_id", "site_type", "role"]]
        rows = counts[counts.index.isin(self.days["station_id"].unique())].join(about).dropna(subset="city_id")
        return rows.assign(city=rows["city_id"].map(self.snapshot.city_labels))

    def verdicts(self, edition: Edition) -> pd.Series:
        return self._verdicts[self.editions.index(edition)]

    def by_limit(self, edition: Edition) -> dict[Limit, pd.DataFrame]:
        """As `judge_limit` gives them. `judged` is the design value where there is one, and else the year's figure."""
        return {
            limit: self._own(rows.assign(judged=rows["design_value"].fillna(rows["figure"])))
            for limit, rows in self._record.by_limit(self.year, edition).items()
        }

    @cached_property
    def _verdicts(self) -> list[pd.Series]:
        return [self._own(self._record.verdicts(self.year, edition))["complies"] for edition in self.editions]

    def _own(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.set_axis(self._record.station_ids).loc[self.monitors.index]


@cached_per_snapshot
def monitor_standings(snapshot: Snapshot, question: Question) -> MonitorStandings:
    return MonitorStandings(snapshot, question)


def chosen_monitors(answer: MonitorStandings, city: str) -> pd.DataFrame:
    """Of a city and the towns inside it, or of a zone and any that overlap it; or all."""
    cities = answer.snapshot.cities
    own = [city, *cities.loc[cities["inside"] == city, "city_id"]]
    members = answer.snapshot.members_on(answer.year.last, answer.question.pollutant)
    is_member = answer.monitors.index.isin(members.loc[members["city_id"] == city, "station_id"])
    return answer.monitors[answer.monitors["city_id"].isin(own) | is_member] if city else answer.monitors
