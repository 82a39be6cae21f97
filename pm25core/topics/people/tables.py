"""The toll as people read it, on a page or in a report."""

import pandas as pd

from pm25core.present.marks import file_marks
from pm25core.present.tables import Table
from pm25core.present.text import Text
from pm25core.topics.people import words
from pm25core.topics.people.figures import Toll
from pm25core.topics.targets.words import level_name


def toll_table(answer: Toll, text: Text) -> Table:
    rows = answer.table
    counts = ["deaths", "deaths_lower", "deaths_upper", "avoidable_deaths"]
    rows = rows.assign(
        **rows[counts].map(words.rounded), note=[words.row_note(row, text) for _, row in rows.iterrows()]
    )
    rows["population"] = rows["population"].map(lambda people: float(f"{people:.3g}"))
    kinds = {"population": "people", "population_mean": "tenths", "attributable_share": "whole_share"}
    kinds |= dict.fromkeys(counts, "count") | {"least_exposed_tenth": "whole", "most_exposed_tenth": "whole"}
    columns = {"label": ("label", text("column.label"))}
    columns |= {name: (kind, text(f"people.column_{name}")) for name, kind in kinds.items()}
    columns["note"] = "note", text("column.note")
    return Table.of_filled(rows.reset_index(), columns, text, file_marks(answer.snapshot, text, answer.year))


def avoidable_table(answer: Toll, place: str, text: Text) -> Table:
    rows = words.avoidable_rows(answer, place)
    rows["name"] = pd.Series([level_name(level, answer.limit, text) for level in rows["level"]], rows.index, "str")
    columns = {"name": ("label", text("people.annual_mean")), "share": ("whole_share", text("people.column_share"))}
    return Table.of_filled(rows, columns | {"deaths": ("count", text("people.column_a_year"))}, text)
