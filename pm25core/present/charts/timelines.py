"""Charts along the calendar."""

import numpy as np
import pandas as pd

from pm25core.analysis.uncertainty import day_interval
from pm25core.present.charts.spec import (
    Spec,
    amount,
    chart,
    instants,
    layer,
    series,
    tips,
    when,
)
from pm25core.present.maps.scales import ACCENT, INK, MUTED
from pm25core.present.text import Text
from pm25core.standards import Standard

_MEASURED = "#D9772B"


def history(days: pd.DataFrame, standard: Standard | None, text: Text, height: int = 280) -> Spec:
    """Estimates as a line in their interval, and monitors as dots. A day without a value breaks the line.

    With a `standard`, a dashed line follows its daily limit from edition to edition.
    """
    names = ["estimate_mean", "monitor_mean", "passing_sd", "lasting_sd"]
    given = days.set_index("day").asfreq("D")
    days = given.reindex(columns=names)
    lower, upper = (given["lower"], given["upper"]) if "lower" in given else day_interval(days)
    rows = days[names[:2]].assign(lower=lower, upper=upper).round(2)
    rows = rows.assign(at=instants(days.index), day=[text.day(day) for day in days.index.date])
    x = when(rows["at"].to_numpy(), text)
    y = amount("estimate_mean", text.unit)
    estimated = text("common.estimated")
    measured = text("common.measured")
    drawn = {estimated: ("estimate_mean", ACCENT), measured: ("monitor_mean", _MEASURED)}
    limit = text("common.limit")
    inks = {name: ink for name, (column, ink) in drawn.items() if rows[column].count()}
    editions = [standard.edition_on(day) for day in days.index.date] if standard else []
    levels = [own.level if (own := each.limit_on_daily_value(text.pollutant)) else None for each in editions]
    colour = series(inks | ({limit: MUTED} if any(levels) else {}))
    titles = {column: f"{name} ({text.unit})" for name, (column, _) in drawn.items() if name in inks}
    hover = tips(day=text("common.day"), **titles)
    dots = {"type": "circle", "size": 26 if len(rows) < 100 else 12, "opacity": 0.9}
    layers = [
        layer(
            rows[["at", "lower", "upper"]],
            {"type": "area", "color": ACCENT, "opacity": 0.16},
            x=x,
            y=amount("lower", text.unit),
            y2={"field": "upper"},
        ),
        layer(
            rows[["at", "estimate_mean"]].assign(series=estimated),
            {"type": "line", "strokeWidth": 1.6, "point": len(rows) < 3},
            x=x,
            y=y,
            color=colour,
        ),
        layer(
            rows[["at", "monitor_mean"]].dropna().assign(series=measured),
            dots,
            x=x,
            y=amount("monitor_mean", text.unit),
            color=colour,
        ),
        hover_lines(rows.drop(columns=["lower", "upper"]), x, hover),
    ]
    if any(levels):
        limits = rows[["at"]].assign(limit=levels, series=limit).dropna()
        corners = limits[(limits["limit"].diff() != 0) | (limits["at"] == limits["at"].max())]
        dashed = {"type": "line", "interpolate": "step-after", "strokeDash": [4, 4], "strokeWidth": 1}
        layers.insert(0, layer(corners, dashed, x=x, y=amount("limit", text.unit), color=colour))
    return chart(layers, height)


def by_slot(values: pd.Series, title: str, text: Text, height: int = 125) -> Spec:
    """One variable, indexed by slot."""
    # By figures and not decimals: a slope on the boundary layer's height is about 0.01.
    values = values.map(lambda value: float(f"{value:.4g}"))
    rows = pd.DataFrame(
        {
            "at": instants(pd.Index([slot.start_local for slot in values.index])),
            "value": values,
            "day": [text.slot(slot) for slot in values.index],
        }
    )
    y = amount("value", scale={"zero": False}, axis={"tickCount": 3, "minExtent": 38})
    line = layer(
        rows,
        {"type": "line", "color": ACCENT, "point": {"color": ACCENT, "size": 22}},
        y=y,
        x=when(rows["at"].to_numpy(), text),
        tooltip=tips(day=text("common.day"), value=title),
    )
    return chart([line], height) | {
        "title": {"text": title, "anchor": "start", "fontSize": 13, "fontWeight": 600, "color": INK}
    }


def hover_lines(rows: pd.DataFrame, x: Spec, tooltip: list[Spec]) -> Spec:
    """An unseen upright line a day, so that the pointer need not hit a thin line or a dot."""
    width = float(np.clip(900 / max(len(rows), 1), 3, 30))
    return layer(rows, {"type": "rule", "strokeWidth": width, "opacity": 0}, x=x, tooltip=tooltip)
