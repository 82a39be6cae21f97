"""Episodes along the calendar."""

import numpy as np
import pandas as pd

from pm25core.present.charts.spec import (
    DAY,
    PAINT,
    Spec,
    amount,
    chart,
    instants,
    label,
    layer,
    painted,
    tips,
    when,
)
from pm25core.present.charts.timelines import hover_lines
from pm25core.present.maps.scales import INK, NO_VALUE, WARNING, Scale
from pm25core.present.text import Text


def episodes_in_time(means: pd.Series, episodes: pd.DataFrame, chosen: pd.Timestamp | None, text: Text) -> Spec:
    """The region's mean by day, over bands that mark the episodes."""
    means = means.asfreq("D")
    rows = pd.DataFrame(
        {"at": instants(means.index), "mean": means.round(1), "day": [text.day(day) for day in means.index.date]}
    )
    spans = pd.DataFrame({"at": instants(episodes["start"]) - DAY // 2, "until": instants(episodes["end"]) + DAY // 2})
    spans = spans.clip(rows["at"].min() - DAY // 2, rows["at"].max() + DAY // 2)
    spans["strength"] = np.where(episodes["start"] == chosen, 0.42, 0.14)
    x = when(rows["at"].to_numpy(), text)
    layers = [
        layer(
            spans,
            {"type": "rect", "color": WARNING},
            x=x,
            x2={"field": "until"},
            opacity=amount("strength", scale=None, legend=None),
        ),
        layer(
            rows[["at", "mean"]], {"type": "line", "color": INK, "strokeWidth": 1.3}, x=x, y=amount("mean", text.unit)
        ),
        hover_lines(rows, x, tips(day=text("common.day"), mean=text.unit)),
    ]
    return chart(layers, 190)


def onset_grid(city_days: pd.DataFrame, order: list[str], scale: Scale, text: Text) -> Spec:
    """Cities down, days across. `city_days` has a `label`, and `order` lists them."""
    days = {day: text.day(day, "short") for day in pd.date_range(city_days["day"].min(), city_days["day"].max())}
    rows = pd.DataFrame({"city": city_days["label"], "day": city_days["day"].map(days), "mean": city_days["mean"]})
    if len(set(days.values())) < len(days):
        days = {day: text.day(day) for day in days}
        rows["day"] = city_days["day"].map(days)
    cells = layer(
        painted(rows, "mean", scale).round(1),
        {"type": "rect", "stroke": "white", "strokeWidth": 1},
        x=label(
            "day",
            list(days.values()),
            labelAngle=0,
            labelOverlap=True,
            labelSeparation=8,
            orient="top",
            domain=False,
            ticks=False,
        ),
        y=label("city", order),
        color=PAINT,
        tooltip=tips(city=text("column.city"), day=text("common.day"), mean=text.unit),
    )
    return chart([cells], 40 + len(order) * (24 if len(order) <= 25 else 16))


def calendar(means: pd.Series, colours: pd.Series, text: Text) -> Spec:
    """Months down, days across. Both series are by day."""
    first = means.index.min().replace(day=1)
    last = means.index.max() + pd.offsets.MonthEnd(0)
    means = means.reindex(pd.date_range(first, last))
    months = [text.day(day, "short_month") for day in means.index.date]
    rows = pd.DataFrame(
        {"month": months, "date": means.index.day, "mean": means, "day": [text.day(day) for day in means.index.date]}
    )
    order = list(dict.fromkeys(months))
    cells = layer(
        rows.assign(colour=colours.reindex(means.index, fill_value=NO_VALUE)).round(1),
        {"type": "rect", "stroke": "white", "strokeWidth": 2, "cornerRadius": 3},
        x={
            "field": "date",
            "type": "ordinal",
            "title": None,
            "axis": {"labelAngle": 0, "labelOverlap": True, "orient": "top", "domain": False, "ticks": False},
        },
        y=label("month", order),
        color=PAINT,
        tooltip=tips(day=text("common.day"), mean=text.unit or text("column.aqi")),
    )
    return chart([cells], 34 + 26 * len(order))
