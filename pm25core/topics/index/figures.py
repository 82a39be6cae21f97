"""Each city's index by the hour and by the day, and what its days add up to."""

from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.analysis import pollutants
from pm25core.arrays import quotients
from pm25core.clock import local_times
from pm25core.errors import Pm25Error
from pm25core.periods import Period, periods_between
from pm25core.present.archive import edition_for, latest_day_in
from pm25core.standards import Standard
from pm25core.standards.completeness import is_complete, shortfalls, within
from pm25core.standards.index import Index, Step, Term
from pm25core.standards.limits import DAY_FIGURES
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.pollutants.figures import days_with, measured_days
from pm25core.topics.question import ALL_DAYS, INDEX, LeftOut, Question
from pm25core.topics.rankings.daily import Columns, Daily, column_means, column_percentiles
from pm25core.topics.rankings.statistics import DECIMALS

_KEYS = ["city_id", "day"]


def index_in(snapshot: Snapshot, period: Period) -> Index:
    index = snapshot.standard.index_on(latest_day_in(snapshot, period))
    if index is None:
        raise Pm25Error(
            f"The standard '{snapshot.standard.name}' has no index. `standard` in region.toml sets another."
        )
    return index


def term_name(term: Term) -> str:
    return f"{term.pollutant}_p{term.percentile:g}" if term.percentile else f"{term.pollutant}_mean"


@cached_per_snapshot
def daily_index(snapshot: Snapshot, span: Period, left_out: LeftOut = ALL_DAYS) -> pd.DataFrame:
    """By `city_id` and `day`: the columns of `graded`, and whether the day `is_lost` to what is left out."""
    index = index_in(snapshot, span)
    parts = []
    for pollutant in index.pollutants:
        rows = measured_days(snapshot, pollutant, span, left_out, index.of_city).set_index(_KEYS)
        own = rows[[f"monitor_{figure}" for figure in DAY_FIGURES]]
        own = own.rename(columns=lambda name, pollutant=pollutant: name.replace("monitor", pollutant))
        suspects = rows["suspect_monitors"] + rows["suspect_peaks"] * ((pollutant, "hour") in index.figures("day"))
        parts.append(
            own.assign(**{f"{pollutant}_suspect_monitors": suspects, f"{pollutant}_lost": rows.get("monitor_lost")})
        )
    rows = pd.concat(parts, axis="columns").sort_index(level=["day", "city_id"]).reset_index()
    is_lost = (rows.filter(like="_lost") == 1).any(axis="columns")
    return graded(snapshot.standard, rows, "day").assign(is_lost=is_lost)


def hourly_index(snapshot: Snapshot, span: Period) -> pd.DataFrame:
    """By `city_id` and `time` on the region's clock, a month at a time: the columns of `graded`."""
    index_in(snapshot, span)
    parts = []
    for month in periods_between(span.first, span.last, "month"):
        days = month.within(span.first, span.last)
        with snapshot.cursor(Period(days.first - timedelta(1), days.last)) as published:
            hours = pollutants.city_hours(published, snapshot.standard, days.first, days.last)
        if len(hours):
            parts.append(graded(snapshot.standard, hours, "hour"))
    if not parts:
        return pd.DataFrame()
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(time=local_times(rows["time"], snapshot.settings.region.timezone))


def graded(standard: Standard, rows: pd.DataFrame, by: Step) -> pd.DataFrame:
    """Cities' figures, with the columns of `Index.of` under the index in force on each `day`.

    A row also `is_good`, `is_heavy`, or `is_suspect`, if a suspect monitor is in the pollutant that sets its index.
    """
    days = rows["day"].drop_duplicates()
    titles = rows["day"].map({day: index.title for day in days if (index := standard.index_on(day.date()))})
    parts = []
    for index in standard.indices:
        own = rows[titles == index.title]
        highest = own.filter(like="_highest").rename(columns=lambda name: name.removesuffix("_highest"))
        found = index.of(highest if by == "hour" and index.of_city == "highest" else own, by)
        suspects = own.reindex(columns=[f"{name}_suspect_monitors" for name in index.pollutants]).to_numpy(float) > 0
        sets_it = found[[f"aqi_{name}" for name in index.pollutants]].eq(found["aqi"], axis="index").to_numpy()
        marks = {
            "is_good": found["aqi"] <= index.good_up_to,
            "is_heavy": found["aqi"] > index.heavy_above,
            "is_suspect": (suspects & sets_it).any(axis=1),
        }
        parts.append(found.assign(**marks, edition=index.title))
    return rows.join(pd.concat(parts))


class IndexStandings:
    """The answer to a question about the index. Rank 1 has the lowest composite index, or else the most good days."""

    def __init__(self, snapshot: Snapshot, question: Question) -> None:
        self.snapshot = snapshot
        self.question = question
        span = question.period
        self.index = index_in(snapshot, span)
        self.edition = edition_for(snapshot, span)
        self.is_by_day = span.by == "day"
        self.terms = snapshot.standard.composite
        self._last_day = max(days_with(snapshot, INDEX), default=span.last)
        self._cities = snapshot.cities[["city_id", "city", "parent", "label"]]

    @cached_property
    def days(self) -> pd.DataFrame:
        span = self.question.period
        return daily_index(self.snapshot, Period(span.first, span.last), self.question.left_out)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a period and city that measured anything, in the order of `rank`."""
        table = self._of_days() if self.is_by_day else self._of_periods()
        return self._cities.merge(table).sort_values(["start", "rank", "score"], kind="stable", ignore_index=True)

    def _of_days(self) -> pd.DataFrame:
        rows = self.days.assign(period=self.days["day"].dt.strftime("%F"), start=self.days["day"])
        return rows.assign(score=rows["aqi"], rank=rows.groupby("day")["aqi"].rank(method="min"))

    def _of_periods(self) -> pd.DataFrame:
        span = self.question.period
        rows = self.days.assign(is_lacking=self.days["aqi"].notna() & (self.days["lacking"] != ""))
        rows["is_withheld"] = rows["aqi"].isna() & rows.filter(like="aqi_").notna().any(axis="columns")
        daily = Daily(rows, self._cities["city_id"])
        periods = periods_between(span.first, span.last, span.by, self.snapshot.southern)
        table = pd.concat(
            (pd.DataFrame(self._counts(daily, period) | self._composite(period)) for period in periods),
            ignore_index=True,
        )
        table = table[table.pop("has_any")]
        if self.terms:
            table["score"] = table["composite_index"]
            is_ranked = table["composite_complete"]
        else:
            table["score"] = -table["good_share"]
            is_ranked = table["complete"]
        return table.assign(rank=table["score"].where(is_ranked).groupby(table["period"]).rank(method="min"))

    def _counts(self, daily: Daily, period: Period) -> dict[str, object]:
        def count(name: str) -> np.ndarray:
            return (daily.values(name, period) == 1).sum(axis=0)

        present = np.isfinite(daily.values("aqi", period))
        days = present.sum(axis=0)
        withheld = count("is_withheld")
        # Where the index is given only if it is high, the days that have one say nothing of the share of good days.
        is_telling = days >= self.snapshot.standard.completeness.share_of_days * (days + withheld)
        is_telling |= self.index.given_anyway_above is None
        short = shortfalls(daily.days_of(period), present, period, self.snapshot.standard.completeness)
        own = daily.rows[within(daily.rows["day"].to_numpy("datetime64[D]"), period)]
        return {
            "city_id": daily.places,
            "period": period.label,
            "start": period.first,
            "has_any": np.isfinite(daily.values("category", period)).any(axis=0),
            "days": days,
            "complete": [not each for each in short],
            "shortfalls": short,
            "good_days": count("is_good"),
            "heavy_days": count("is_heavy"),
            "good_share": np.where(is_telling, quotients(count("is_good"), days), np.nan),
            "days_withheld": withheld,
            "primary": _commonest(own[own["aqi"].notna()], "primary").reindex(daily.places).to_numpy(),
            "days_lacking": count("is_lacking"),
            "lacking": _commonest(own[own["is_lacking"] | own["is_withheld"]], "lacking")
            .reindex(daily.places)
            .to_numpy(),
            "suspect_days": count("is_suspect"),
            "days_excluded": count("is_lost"),
        }

    def _composite(self, period: Period) -> Columns:
        if not self.terms:
            return {}
        span = self.question.period
        covered = period.within(span.first, min(span.last, self._last_day))
        now = self._terms(self._measured[0], covered, period)
        before = self._terms(self._measured[1], covered.year_before(), covered.year_before())
        is_comparable = (
            before["composite_complete"] & self._terms(self._measured[0], period, covered)["composite_complete"]
        )
        change = 100 * (quotients(now["composite_index"], before["composite_index"]) - 1)
        return now | {"composite_change_percent": np.where(is_comparable, change, np.nan).round(DECIMALS)}

    def _terms(self, measured: dict[str, Daily], days: Period, whole: Period) -> Columns:
        """Of some `days`, with their sum, and whether each pollutant has enough of the `whole` period."""
        figures = {}
        complete = []
        for term in self.terms:
            daily = measured[term.pollutant]
            values = daily.values(f"monitor_{term.figure}", days)
            figures[term_name(term)] = (
                column_percentiles(values, term.percentile) if term.percentile else column_means(values)
            )
            complete.append(
                is_complete(daily.days_of(days), np.isfinite(values), whole, self.snapshot.standard.completeness)
            )
        total = np.sum([figures[term_name(term)] / term.divisor for term in self.terms], axis=0)
        return figures | {"composite_index": total.round(DECIMALS), "composite_complete": np.all(complete, axis=0)}

    @cached_property
    def _measured(self) -> list[dict[str, Daily]]:
        """Each term's pollutant in the question's span, and a year before."""
        span = Period(self.question.period.first, self.question.period.last)
        return [
            {
                term.pollutant: Daily(
                    measured_days(self.snapshot, term.pollutant, each, self.question.left_out), self._cities["city_id"]
                )
                for term in self.terms
            }
            for each in (span, span.year_before())
        ]


@cached_per_snapshot
def index_standings(snapshot: Snapshot, question: Question) -> IndexStandings:
    return IndexStandings(snapshot, question)


def _commonest(days: pd.DataFrame, column: str) -> pd.Series:
    """By city: the pollutant that a column names on the most days, or those that tie."""
    named = days.set_index("city_id")[column].str.split(", ").explode()
    counts = named[named != ""].groupby(level=0).value_counts()
    most = counts[counts == counts.groupby(level=0).transform("max")]
    return most.reset_index(level=1)[column].groupby(level=0).agg(lambda names: ", ".join(sorted(names)))
