"""People by the air that they live with."""

import numpy as np
import pandas as pd

from pm25core.present.charts.spec import PAINT, Spec, amount, chart, layer, painted, tips
from pm25core.present.maps.scales import INK, Scale
from pm25core.present.text import Text

_STEPS = (0.2, 0.5, 1, 2, 5, 10, 20, 50)  # µg/m³
_MOST_BARS = 30


def people_in_steps(pm25: np.ndarray, people: np.ndarray, limit: float) -> pd.DataFrame:
    """Round steps of the annual mean, from `low` to `high`, that would also reach the limit; and their `people`."""
    extent = max(pm25.max(), limit) - min(pm25.min(), limit)
    step = next((each for each in _STEPS if extent / each < _MOST_BARS), _STEPS[-1])
    counts = pd.Series(people).groupby(np.ceil(pm25 / step)).sum()
    rows = pd.DataFrame({"low": (counts.index - 1) * step, "high": counts.index * step, "people": counts})
    return rows.assign(span=[f"{row.low:g}–{row.high:g}" for row in rows.itertuples()])


def people_by_mean(pm25: np.ndarray, people: np.ndarray, limit: float, scale: Scale, text: Text) -> Spec:
    """The limit is always in view."""
    rows = people_in_steps(pm25, people, limit)
    rows = rows.assign(share=rows["people"] / people.sum(), people=rows["people"].map(text.people))
    across = amount("low", text("people.annual_mean"), scale={"zero": False}, axis={"grid": False})
    bars = layer(
        painted(rows.assign(middle=(rows["low"] + rows["high"]) / 2), "middle", scale),
        {"type": "rect", "stroke": "white", "strokeWidth": 1},
        x=across,
        x2={"field": "high"},
        y=amount("share", text("people.of_people"), axis={"format": "%"}),
        y2={"datum": 0},
        color=PAINT,
        tooltip=tips(span=text("people.annual_mean"), people=text("column.people")),
    )
    at_limit = pd.DataFrame({"low": [limit], "name": text("target.annual_limit")})
    rule = layer(at_limit, {"type": "rule", "color": INK, "strokeDash": [4, 3]}, x=across)
    name = {"type": "text", "color": INK, "align": "left", "dx": 4, "baseline": "top"}
    return chart([bars, rule, layer(at_limit, name, x=across, y={"value": 0}, text={"field": "name"})], 250)
