"""Fires day by day."""

import pandas as pd

from pm25core.present.charts.spec import Spec, amount, chart, instants, layer, series, tips, when
from pm25core.present.charts.timelines import hover_lines
from pm25core.present.maps.scales import ACCENT, FIRE, NO_VALUE
from pm25core.present.text import UNIT, Text


def fires_beside_pm25(days: pd.DataFrame, text: Text) -> Spec:
    """`fires` and measured `pm25` by day. A day that was not watched has no count, and is shaded."""
    rows = days.round(1).assign(at=instants(days.index), day=[text.day(day) for day in days.index])
    fires, pm25, unknown = text("fires.fires"), text("satellite.measured_pm25"), text("fires.no_file")
    inks = {fires: FIRE} | ({pm25: ACCENT} if rows["pm25"].count() else {})
    colour = series(inks | ({unknown: NO_VALUE} if rows["fires"].hasnans else {}))
    x = when(rows["at"].to_numpy(), text)
    bar = {"type": "rule", "strokeWidth": min(max(500 / len(rows), 1), 12)}
    layers = [
        layer(rows[rows["fires"].isna()].assign(series=unknown), bar, x=x, color=colour),
        layer(rows.dropna(subset="fires").assign(series=fires), bar, x=x, y=amount("fires", fires), color=colour),
    ]
    if pm25 in inks:
        y = amount("pm25", UNIT, axis={"orient": "right", "grid": False})
        layers.append(layer(rows.assign(series=pm25), {"type": "line", "strokeWidth": 1.8}, x=x, y=y, color=colour))
    layers.append(hover_lines(rows, x, tips(day=text("common.day"), fires=fires, pm25=pm25)))
    return chart(layers, 240) | {"resolve": {"scale": {"y": "independent"}}}
