"""What a report is about, and the pieces that its sections share."""

from dataclasses import dataclass, replace

import pandas as pd

from pm25core.periods import Period
from pm25core.present.documents.model import Block, Listing, notes
from pm25core.present.text import Text
from pm25core.store.snapshot import REGION, Snapshot
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import Standings, daily_rows, standings
from pm25core.topics.rankings.table import RankTable


@dataclass(frozen=True)
class Subject:
    """The region, or one place. For one zone, `snapshot` is by its set; `zones` adds a set's ranks to the region's."""

    snapshot: Snapshot
    question: Question
    text: Text
    place: str = REGION
    zones: Snapshot | None = None

    @property
    def period(self) -> Period:
        return self.question.period

    @property
    def name(self) -> str:
        return self.snapshot.city_labels[self.place] if self.place else self.snapshot.settings.region.name

    @property
    def own_question(self) -> Question:
        """At the level that has its row."""
        return self.question if self.place else replace(self.question, level="region")

    @property
    def answer(self) -> Standings:
        return standings(self.snapshot, self.own_question)

    @property
    def has_maps(self) -> bool:
        return self.question.pollutant == "pm25" and self.snapshot.has_maps(self.period)

    @property
    def all_days_kept(self) -> str:
        return self.text("exclusions.all_days_kept") if self.question.left_out else ""

    def days(self) -> pd.Series:
        """Its leading means, on every day of the period that has come."""
        question = self.own_question
        span = Period(self.period.first, self.period.last)
        rows = daily_rows(
            self.snapshot, span, question.level, question.left_out, self.place or None, question.pollutant
        )
        return rows.set_index("day")[f"{question.basis}_mean"].reindex(pd.date_range(span.first, span.last))

    def own(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Of rows with a `city_id`: a place's own, or for the region all."""
        return rows[rows["city_id"] == self.place] if self.place else rows


def ranking(caption: str, ranks: RankTable, explanation: str | None = None) -> list[Block]:
    listing = Listing(caption, ranks.columns, ranks.in_numbers(), is_ranking=True)
    return [listing, *notes(*ranks.footnotes, ranks.explanation if explanation is None else explanation)]
