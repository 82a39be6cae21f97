"""A report's days and months."""

import numpy as np
import pandas as pd

from pm25core.present.charts.spec import DAY, PAINT, Spec, amount, chart, instants, label, layer, series, when
from pm25core.present.maps.scales import ACCENT, MUTED, NO_VALUE
from pm25core.present.text import Text, number

_MOST_NUMBERED = 35  # bars
_FINER_BELOW = 10  # as of CO in mg/m³
_DASHED = {"type": "rule", "color": MUTED, "strokeDash": [4, 3]}


def day_bars(values: pd.Series, colours: list[str], limits: pd.Series | None, text: Text) -> Spec:
    """Indexed by day. A few are each numbered, and a day without a value shows that."""
    rows = pd.DataFrame({"at": instants(values.index), "value": values.to_numpy(), "colour": colours})
    is_few = len(rows) <= _MOST_NUMBERED
    half = DAY * (0.38 if is_few else 0.5)
    x = when(rows["at"].to_numpy(), text)
    x["scale"] |= {"domain": [float(rows["at"].min() - DAY / 2), float(rows["at"].max() + DAY / 2)]}
    y = amount("value", axis={"tickCount": 4, "tickMinStep": 0 if (values % 1).any() else 1})
    bars = rows.dropna().assign(at=rows["at"] - half, until=rows["at"] + half)
    mark = {"type": "rect", "stroke": "#0003", "strokeWidth": 0.5 if is_few else 0}
    layers = [layer(bars, mark, x=x, x2={"field": "until"}, y=y, y2={"datum": 0}, color=PAINT)]
    if limits is not None and limits.count():
        spans = rows.assign(value=limits.to_numpy()).groupby("value")["at"].agg(at="min", until="max").reset_index()
        spans = spans.assign(at=spans["at"] - DAY / 2, until=spans["until"] + DAY / 2)
        spans["words"] = [text("common.limit_mark", limit=each) for each in spans["value"]]
        layers.append(layer(spans, _DASHED, x=x, x2={"field": "until"}, y=y))
        last = spans.nlargest(1, "until")
        beside = {"type": "text", "color": MUTED, "align": "left", "dx": 4}
        layers.append(layer(last.assign(at=last["until"]), beside, x=x, y=y, text={"field": "words"}))
    if is_few:
        form = ".1f" if values.max() < _FINER_BELOW and (values % 1).any() else ".0f"
        numbered = rows.assign(words=[number(each, form) for each in rows["value"]]).fillna({"value": 0})
        above = {"type": "text", "color": MUTED, "fontSize": 10, "dy": -7}
        layers.append(layer(numbered, above, x=x, y=y, text={"field": "words"}))
    return chart(layers, 190)


def month_bars(months: list[str], years: dict[str, np.ndarray], text: Text) -> Spec:
    """Each month's mean in the year before, if that has any, and in the year itself, which comes last."""
    rows = pd.DataFrame(years, pd.Index(months, name="month")).melt(var_name="series", ignore_index=False)
    inks = dict(zip(years, [NO_VALUE, ACCENT][-len(years) :], strict=True))
    bars = layer(
        rows.dropna().reset_index(),
        {"type": "bar"},
        x=label("month", months, labelAngle=0),
        xOffset={"field": "series", "sort": list(years)},
        y=amount("value", text.unit),
        color=series(inks),
    )
    return chart([bars], 200)
