"""Cities by the hour, and one place's days past and to come."""

from functools import lru_cache

import pandas as pd

from pm25core.locales import LANGUAGES
from pm25core.present.charts.spec import DAY, PAINT, Spec, chart, instants, label, layer, painted, tips
from pm25core.present.maps import scales
from pm25core.present.text import Text
from pm25core.topics.now.latest import Latest

_MOST_CITIES = 40
_MOST_BEYOND = 12
_ROW = 17


@lru_cache(len(LANGUAGES))
def hours_by_place(latest: Latest, text: Text) -> Spec:
    """The highest cities, and under them the highest places beyond the border. A missing hour is blank."""
    inside, beyond = latest.by_place
    beyond = beyond.iloc[:, :_MOST_BEYOND].rename(columns=lambda name: text("now.beyond", name=name))
    table = pd.concat([inside.iloc[:, :_MOST_CITIES], beyond], axis="columns", sort=True)
    table.index = pd.DatetimeIndex([latest.local(each) for each in table.index])
    return hour_cells(table, scales.pm25_scale(latest.snapshot), text)


def hour_cells(table: pd.DataFrame, colours: scales.Scale, text: Text) -> Spec:
    """Of hours on the region's clock, by place."""
    rows = table.rename_axis(index="hour", columns="place").stack().dropna().round(1).rename("value").reset_index()
    words = pd.Series(table.index.strftime("%F %H:%M"), table.index)
    rows = rows.assign(at=instants(rows["hour"]), hour=rows["hour"].map(words))
    rows = painted(rows.assign(until=rows["at"] + DAY // 24), "value", colours)
    first, last = instants(table.index[[0, -1]]).tolist()
    day = text("format.axis_day")
    axis = {
        "labelExpr": f"utcFormat(datum.value, utchours(datum.value) ? '%H:%M' : '{day}')",
        "tickCount": 12,
        "labelOverlap": True,
        "orient": "top",
    }
    scale = {"type": "utc", "domain": [first, last + DAY // 24]}
    cells = layer(
        rows,
        {"type": "rect"},
        x={"field": "at", "type": "temporal", "title": None, "scale": scale, "axis": axis},
        x2={"field": "until"},
        y=label("place", list(table.columns)),
        color=PAINT,
        tooltip=tips(place=text("column.city"), hour=text("now.hour_from"), value=text.unit or text("column.aqi")),
    )
    return chart([cells], 36 + _ROW * table.shape[1])
