"""A place's AOD beside its PM2.5."""

import pandas as pd

from pm25core.present.charts.spec import Spec, amount, chart, instants, layer, series, tips, when
from pm25core.present.charts.timelines import hover_lines
from pm25core.present.maps.scales import ACCENT, AMBER, PALE
from pm25core.present.text import UNIT, Text, percent
from pm25core.topics.satellite.figures import LEAST_SEEN


def aod_beside_pm25(days: pd.DataFrame, text: Text) -> Spec:
    """Of `figures.city_days`. Each has its own axis, from zero; days on which they part are shaded."""
    is_measured = days["monitor_mean"].notna().any()
    days = days.asfreq("D")
    rows = pd.DataFrame(
        {
            "at": instants(days.index),
            "day": [text.day(day) for day in days.index],
            "pm25": days["monitor_mean" if is_measured else "estimate_mean"].round(1),
            "aod": days["aod"].astype(float).round(2),
            "seen": days["seen"].map(percent),
        }
    )
    pm25 = text("satellite.measured_pm25" if is_measured else "satellite.estimated_pm25")
    aod, parted = text("variable.aod"), text("satellite.parted")
    has_parted = days["parting"].notna()
    colour = series({pm25: ACCENT, aod: AMBER} | ({parted: PALE} if has_parted.any() else {}))
    x = when(rows["at"].to_numpy(), text)
    dots = {"type": "circle", "size": 45 if len(rows) < 100 else 20, "opacity": 1}
    layers = [
        layer(rows[has_parted][["at"]].assign(series=parted), {"type": "rule", "strokeWidth": 7}, x=x, color=colour),
        layer(
            rows.assign(series=pm25), {"type": "line", "strokeWidth": 1.6}, x=x, y=amount("pm25", UNIT), color=colour
        ),
        layer(
            rows[days["seen"] >= LEAST_SEEN].assign(series=aod),
            dots,
            x=x,
            y=amount("aod", "AOD", axis={"orient": "right", "grid": False}),
            color=colour,
        ),
        hover_lines(rows, x, tips(day=text("common.day"), pm25=pm25, aod=aod, seen=text("satellite.seen"))),
    ]
    return chart(layers, 260) | {"resolve": {"scale": {"y": "independent"}}}
