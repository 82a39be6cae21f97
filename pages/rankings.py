"""How does my city rank?"""

import streamlit as st

from pm25core.analysis.periods import By, period_of
from pm25core.present.cities import city_table, is_southern
from pm25core.present.tables import csv_bytes
from pm25core.ui.page import open_page

view = open_page("rankings.title")
snapshot, text = view.snapshot, view.text

choices: list[By] = ["day", "month", "season", "year"]
with st.container(horizontal=True, vertical_alignment="bottom"):
    by = st.radio(text("rankings.by"), choices, 1, lambda name: text(f"rankings.{name}"), horizontal=True)
    southern = is_southern(snapshot)
    periods = sorted({period_of(day, by, southern) for day in snapshot.maps["day"].dt.date}, reverse=True)
    period = st.selectbox(text("rankings.period"), periods, format_func=lambda each: each.label, width=220)
    table = city_table(snapshot, period.first, period.last, by)
    st.download_button(
        text("common.download_csv"), csv_bytes(table), f"cities_{period.first}_{period.last}.csv", "text/csv"
    )

shown = table.assign(city=table["city_id"].map(snapshot.cities.set_index("city_id")["label"]))
columns = {
    "rank": st.column_config.NumberColumn(text("rankings.rank"), width="small"),
    "city": st.column_config.TextColumn(text("common.city")),
    "estimate_mean": st.column_config.NumberColumn(text("rankings.estimate_mean"), format="%.2f"),
    "estimate_days": st.column_config.NumberColumn(text("rankings.estimate_days")),
    "complete": st.column_config.CheckboxColumn(text("rankings.complete")),
    "monitor_mean": st.column_config.NumberColumn(text("rankings.monitor_mean"), format="%.2f"),
    "monitor_days": st.column_config.NumberColumn(text("rankings.monitor_days")),
}
st.dataframe(
    shown[list(columns)], column_config=columns, hide_index=True, placeholder="–", height=min(38 + 35 * len(shown), 600)
)
st.caption(text("rankings.note"))
