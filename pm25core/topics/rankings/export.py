"""The standings with every column, under the names that programs know."""

import pandas as pd

from pm25core.present.marks import marked_for_programs
from pm25core.store.snapshot import Snapshot
from pm25core.topics.pollutants.figures import in_stored_unit
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import FOR_PAGES, standings
from pm25core.topics.weather.figures import weather_parts

_OF_MAPS = (
    "rank",
    "complete",
    "satellite_share",
    "beyond_reach_share",
    "unmonitored_days",
    "provisional_days",
    "heavy_share",
    "mapped_share",
    "smaller_than_cell",
)


def city_export(snapshot: Snapshot, question: Question) -> pd.DataFrame:
    answer = standings(snapshot, question)
    table = answer.table.drop(columns=FOR_PAGES, errors="ignore")
    table = table.round({name: 4 for name in table.columns if "share" in name})
    is_mapped = question.pollutant == "pm25"
    table = table.join(weather_parts(snapshot, question)) if is_mapped else table.drop(columns=_of_maps(table))
    if question.left_out or len(snapshot.table("exclusions")):
        table = table.assign(**answer.without_excluded, without_excluded=bool(question.left_out))
        second = ["mean_excluding", "days_excluded", "rank_excluding"]
        last = table.columns.intersection(["previous_days_excluded", "without_excluded"]).tolist()
        others = table.columns.drop(second + last).tolist()
        place = others.index("change_rank")
        table = table[others[:place] + second + others[place:] + last]
    if is_mapped:
        return marked_for_programs(snapshot, table)
    return snapshot.marked_if_simulated(in_stored_unit(snapshot.standard, question.pollutant, table))


def _of_maps(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if name in _OF_MAPS or name.startswith(("estimate_", "population_"))]
