"""Altair charts."""

import altair as alt
import pandas as pd

from pm25core.present.text import Text

INK, ACCENT, WARNING = "#33404D", "#1F6F8B", "#C8442F"


def regional_series(days: pd.DataFrame, episodes: pd.DataFrame, limit: float, text: Text) -> alt.LayerChart:
    """The region's mean by day, over bands that mark the episodes."""
    half_day = pd.Timedelta(hours=12)
    spans = pd.DataFrame(
        {"start": pd.to_datetime(episodes["start"]) - half_day, "end": pd.to_datetime(episodes["end"]) + half_day}
    )
    bands = alt.Chart(spans).mark_rect(color=WARNING, opacity=0.15).encode(x="start:T", x2="end:T")
    line = (
        alt.Chart(days)
        .mark_line(color=ACCENT, strokeWidth=1.6, point=len(days) < 60)
        .encode(
            x=alt.X("day:T", title=None),
            y=alt.Y("mean:Q", title=text("haze.regional_mean")),
            tooltip=[
                alt.Tooltip("day:T", title=text("common.day")),
                alt.Tooltip("mean:Q", title="µg/m³", format=".1f"),
            ],
        )
    )
    rule = alt.Chart(pd.DataFrame({"limit": [limit]})).mark_rule(color=INK, strokeDash=[4, 4]).encode(y="limit:Q")
    return (bands + line + rule).properties(height=260)


def measured_against_estimated(held_out: pd.DataFrame, text: Text) -> alt.LayerChart:
    rows = held_out[["measured", "estimate"]].sample(min(len(held_out), 4000), random_state=0).round(1)
    top = float(rows.max(axis=None)) * 1.03
    scale = alt.Scale(domain=[0, top], nice=False)
    points = (
        alt.Chart(rows)
        .mark_circle(color=ACCENT, opacity=0.35, size=24, clip=True)
        .encode(
            x=alt.X("measured:Q", title=text("models.measured"), scale=scale),
            y=alt.Y("estimate:Q", title=text("models.estimated"), scale=scale),
        )
    )
    ends = pd.DataFrame({"measured": [0, top], "estimate": [0, top]})
    diagonal = alt.Chart(ends).mark_line(color=INK, strokeDash=[4, 4]).encode(x="measured:Q", y="estimate:Q")
    return (points + diagonal).properties(height=420)
