"""The toll with every column, under the names that programs know."""

import pandas as pd

from pm25core.present.marks import marked_for_programs
from pm25core.present.text import Text
from pm25core.topics.people.figures import Toll
from pm25core.topics.people.words import function_words


def health_export(answer: Toll) -> pd.DataFrame:
    table = answer.table.drop(columns="label")
    counts = table.filter(regex="^population$|^people|deaths").columns
    table = table.round(dict.fromkeys(table.columns, 2) | dict.fromkeys(table.filter(like="share").columns, 4))
    table[counts] = table[counts].round().astype("Int64")
    named = {
        place: "; ".join(function_words(each, Text()) for each in answer.functions_of(place))
        for place in table.index[table["population"].notna()]
    }
    return marked_for_programs(answer.snapshot, table.assign(function=pd.Series(named)).reset_index())
