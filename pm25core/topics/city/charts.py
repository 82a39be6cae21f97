"""A city's trend."""

from pm25core.present.charts.spec import (
    Spec,
    amount,
    chart,
    instants,
    layer,
    tips,
    when,
)
from pm25core.present.maps.scales import ACCENT, INK
from pm25core.present.text import Text
from pm25core.topics.city.trend import Trend


def trend_line(trend: Trend, text: Text) -> Spec:
    rows = trend.months.round(2).assign(
        at=instants(trend.months.index), month=[text.day(day, "month") for day in trend.months.index]
    )
    x = when(rows["at"].to_numpy(), text)
    scale = {"zero": False}
    layers = [
        layer(
            rows,
            {"type": "area", "color": ACCENT, "opacity": 0.16},
            x=x,
            y=amount("lower", text.unit, scale=scale),
            y2={"field": "upper"},
        ),
        layer(rows, {"type": "line", "color": ACCENT}, x=x, y=amount("line", text.unit)),
        layer(
            rows,
            {"type": "circle", "color": INK},
            x=x,
            y=amount("adjusted", text.unit),
            tooltip=tips(month=text("period.month"), adjusted=text.unit),
        ),
    ]
    return chart(layers, 260)
