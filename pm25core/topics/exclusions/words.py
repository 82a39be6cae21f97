"""Which days are left out, and why."""

import pandas as pd

from pm25core.periods import Period
from pm25core.present.marks import file_marks
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.question import LeftOut, Question

_MOST_NAMED = 6


@cached_per_snapshot
def exclusion_rows(snapshot: Snapshot, text: Text) -> pd.DataFrame:
    """Those in force, in order of time, with their `places` and `reason` in words."""
    rows = snapshot.table("exclusions")
    stations = snapshot.sites["label"]
    places = [
        [snapshot.by_cities.city_labels.get(each, each) for each in row.city_ids]
        + [text("record.of_station", name=stations.get(each, each)) for each in row.station_ids]
        for row in rows.itertuples()
    ]
    return rows.assign(
        places=[text.some(names, _MOST_NAMED) if names else text("exclusions.whole_region") for names in places],
        reason=rows["reason"].astype("str").fillna(text("exclusions.in_settings")),
    )


def named_exclusions(snapshot: Snapshot, period: Period, left_out: LeftOut, text: Text) -> list[str]:
    """Each that touches a period, with its days, places and reason."""
    names = [text.day(day, "medium") for day in left_out.days if period.first <= day <= period.last]
    if left_out.excluded:
        for row in exclusion_rows(snapshot, text).itertuples():
            first, last = row.first_day.date(), row.last_day.date()
            if first <= period.last and last >= period.first:
                names.append(text("exclusions.one", span=text.span(first, last), places=row.places, reason=row.reason))
    return names


def left_out_words(snapshot: Snapshot, period: Period, left_out: LeftOut, text: Text) -> str:
    """What a period's figures leave out, and the year before with which they are compared. Empty with all days."""
    if not left_out:
        return ""
    own = named_exclusions(snapshot, period, left_out, text)
    before = [each for each in named_exclusions(snapshot, period.year_before(), left_out, text) if each not in own]
    others = len(left_out.days) + left_out.excluded * len(snapshot.table("exclusions")) - len(own) - len(before)
    return text.sentences(
        text("exclusions.left_out", days=text.some(own, _MOST_NAMED)) if own else text("exclusions.none_here"),
        text("exclusions.year_before", days=text.some(before, _MOST_NAMED)) if before else "",
        text("exclusions.others") if others > 0 else "",
    )


def question_marks(snapshot: Snapshot, question: Question, text: Text, estimates: bool = True) -> dict[str, str]:
    """What the file of any answer to a question says in every row."""
    left_out = left_out_words(snapshot, question.period, question.left_out, text)
    is_mapped = question.pollutant == "pm25"
    return file_marks(snapshot, text, question.period if is_mapped else None, left_out, estimates and is_mapped)
