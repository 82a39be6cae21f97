"""The readings of a file that is about to be stored."""

import pandas as pd

from pm25core.present.charts.spec import DAY, Spec, amount, chart, instants, layer, tips, when
from pm25core.present.maps.scales import ACCENT
from pm25core.present.text import UNIT, Text


def file_series(series: pd.DataFrame, text: Text) -> Spec:
    """The stations' mean, in a band from the lowest to the highest."""
    rows = series.assign(at=instants(series["time"]), time=series["time"].str[:16].str.replace("T", " "))
    x = when(rows["at"].to_numpy(), text)
    if (rows["at"] % DAY).any() and rows["at"].max() - rows["at"].min() < 2 * DAY:
        x["axis"] = {"format": "%H:%M"}
    tooltip = tips(time=text("column.when"), mean=UNIT)
    band = {"type": "area", "color": ACCENT, "opacity": 0.16}
    line = {"type": "line", "color": ACCENT, "strokeWidth": 1.5, "point": len(rows) < 40 and {"color": ACCENT}}
    layers = [
        layer(rows, band, x=x, y=amount("low", UNIT), y2={"field": "high"}),
        layer(rows, line, x=x, y=amount("mean", UNIT), tooltip=tooltip),
    ]
    return chart(layers, 300)
