"""Monitors against a limit, and one monitor's hours and cycles."""

import pandas as pd

from pm25core.present.charts.spec import Spec, amount, chart, instants, label, layer, series, tips, when
from pm25core.present.maps.scales import ACCENT, AMBER, BAR, INK, MUTED, NO_VALUE, WARNING
from pm25core.present.text import Text

_NAMED_UP_TO = 30  # monitors
_FEW = 8


def against_limit(rows: pd.DataFrame, most: float | None, title: str, text: Text) -> Spec:
    """A bar for each monitor's `value`, the highest first, in the colour of whether it `complies`."""
    inks = {text("rankings.fails"): WARNING, text("rankings.meets"): BAR, text("monitors.unjudged"): NO_VALUE}
    fails, meets, unjudged = inks
    rows = rows.sort_values("value", ascending=False)
    rows = rows.assign(series=rows.pop("complies").map({0: fails, 1: meets}).fillna(unjudged))
    is_few = len(rows) < _FEW
    is_named = len(rows) <= _NAMED_UP_TO
    names = label(
        "label",
        rows["label"].tolist(),
        labels=is_named,
        ticks=False,
        labelAngle=0 if is_few else -90,
        labelOverlap=True,
        labelLimit=130,
    )
    colour = series({name: ink for name, ink in inks.items() if (rows["series"] == name).any()})
    bar = {"type": "bar", "width": 40} if is_few else {"type": "bar"}
    hover = tips(label=text("column.monitor"), city=text("column.city"), value=title)
    layers = [layer(rows.round(2), bar, x=names, y=amount("value", title), color=colour, tooltip=hover)]
    if most is not None:
        layers.append(_limit_line(most))
    return chart(layers, 330 if is_named and not is_few else 260)


def hour_line(hours: pd.DataFrame, limit: float | None, text: Text) -> Spec:
    """Rows of `monitor_hours`. The line breaks where an hour is missing or faulty; flagged hours are dots."""
    counted = hours[hours["flag"] != "faulty"].groupby("local")["value"].mean()
    line = counted.reindex(pd.date_range(hours["local"].min(), hours["local"].max(), freq="h")).round(2)
    rows = pd.DataFrame({"at": instants(line.index), "value": line, "hour": line.index.strftime("%F %H:%M")})
    x = when(rows["at"].to_numpy(), text)
    y = amount("value", text.unit)
    hover = tips(hour=text("now.hour_from"), value=text.unit)
    layers = [
        layer(rows, {"type": "line", "color": ACCENT, "strokeWidth": 1.2}, x=x, y=y),
        layer(rows.dropna(), {"type": "circle", "opacity": 0, "size": 60}, x=x, y=y, tooltip=hover),
    ]
    if len(flagged := hours.dropna(subset="flag")):
        inks = {"faulty": WARNING, "suspect": AMBER, "restored": INK}
        names = {flag: text(f"monitors.flag_{flag}") for flag in flagged["flag"].unique()}
        dots = flagged[["value"]].assign(
            at=instants(flagged["local"]),
            hour=flagged["local"].dt.strftime("%F %H:%M"),
            series=flagged["flag"].map(names),
        )
        colour = series({name: inks[flag] for flag, name in names.items()})
        layers.append(layer(dots, {"type": "circle", "size": 28, "opacity": 1}, x=x, y=y, color=colour, tooltip=hover))
    return chart(layers + ([_limit_line(limit)] if limit else []), 260)


def cycle_band(cycle: pd.DataFrame, text: Text) -> Spec:
    """A `cycle` whose index holds the steps' names."""
    rows = cycle.round(2).rename_axis("step").reset_index()
    x = label("step", rows["step"].tolist(), labelAngle=0, labelOverlap=True)
    hover = tips(step=text("column.when"), mean=text("column.mean"), q1=text("column.q1"), q3=text("column.q3"))
    band = {"type": "area", "color": ACCENT, "opacity": 0.16}
    line = {"type": "line", "color": ACCENT, "point": {"color": ACCENT}}
    return chart(
        [
            layer(rows, band, x=x, y=amount("q1", text.unit), y2={"field": "q3"}),
            layer(rows, line, x=x, y=amount("mean", text.unit), tooltip=hover),
        ],
        220,
    )


def _limit_line(level: float) -> Spec:
    return layer(
        pd.DataFrame({"value": [level]}),
        {"type": "rule", "color": MUTED, "strokeDash": [4, 4]},
        y={"field": "value", "type": "quantitative"},
    )
