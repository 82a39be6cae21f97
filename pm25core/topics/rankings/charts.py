"""Places side by side."""

import numpy as np
import pandas as pd

from pm25core.present.charts.spec import PAINT, Spec, amount, chart, label, layer, tips
from pm25core.present.maps.scales import AMBER, BAR, INK, Classes
from pm25core.present.text import Text


def ranked_means(rows: pd.DataFrame, top: float, chosen: str | None, text: Text) -> Spec:
    """A bar for each `label`'s `mean`, with its interval and `words`. One that is not `complete` is pale."""
    colours = np.where(rows["label"] == chosen, AMBER, np.where(rows["complete"], BAR, "#D5DBE1"))
    rows = rows.assign(colour=colours, end=rows["upper"].fillna(rows["mean"]))
    y = label("label", rows["label"].tolist(), minExtent=90)
    x = amount("mean", text.unit, scale={"domain": [0, top * 1.12], "nice": False})
    hover = tips(label=text("column.city"), mean=text.unit, lower=text("column.lower"), upper=text("column.upper"))
    layers = [
        layer(
            rows,
            {"type": "bar", "height": {"band": 0.68}, "cornerRadiusEnd": 2},
            x=x,
            y=y,
            color=PAINT,
            tooltip=hover if rows["lower"].count() else hover[:2],
        ),
        layer(
            rows.dropna(subset="lower"),
            {"type": "rule", "color": INK, "strokeWidth": 1.5},
            x=amount("lower", text.unit),
            x2={"field": "upper"},
            y=y,
        ),
        layer(
            rows,
            {"type": "text", "align": "left", "dx": 5, "color": INK, "fontSize": 12},
            x=amount("end", text.unit),
            y=y,
            text={"field": "words"},
        ),
    ]
    return chart(layers, 48 + 24 * len(rows))


def level_shares(shares: pd.DataFrame, levels: Classes, text: Text) -> Spec:
    """A row a place and a column a category."""
    parts = [
        pd.DataFrame(
            {
                "place": shares.index,
                "share": shares.iloc[:, order].to_numpy(),
                "level": name,
                "colour": colour,
                "order": order,
            }
        )
        for order, (colour, name, _) in enumerate(levels.entries)
    ]
    rows = pd.concat(parts)
    bars = layer(
        rows[rows["share"] > 0],
        {"type": "bar", "height": {"band": 0.75}, "opacity": 0.85},
        y=label("place", shares.index.tolist()),
        x=amount("share", stack="zero", axis={"format": "%"}, scale={"domain": [0, 1]}),
        color=PAINT,
        order={"field": "order"},
        tooltip=[
            *tips(place=text("column.city"), level=text("column.level")),
            amount("share", text("column.share"), format=".1%"),
        ],
    )
    return chart([bars], 36 + 22 * len(shares))
