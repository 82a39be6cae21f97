"""When was there haze?"""

import streamlit as st

from pm25core.analysis.episodes import EpisodeRule, find_episodes
from pm25core.present.charts import regional_series
from pm25core.ui.page import open_page

view = open_page("haze.title")
snapshot, text = view.snapshot, view.text

means = snapshot.maps.groupby("day")["mean"].mean().asfreq("D").reset_index()
first, last = means["day"].min().date(), means["day"].max().date()
limit = snapshot.settings.standard.edition_on(last).daily_limit
rule = EpisodeRule(st.number_input(text("haze.threshold"), 1.0, 1000.0, limit, 5.0, "%g", width=220))
episodes = find_episodes(snapshot.city_days(first, last), rule)

st.altair_chart(regional_series(means, episodes, rule.threshold, text))
st.caption(text("haze.rule", days=rule.days, extent=rule.extent, threshold=rule.threshold))
if episodes.empty:
    st.info(text("haze.none"))
else:
    columns = {name: st.column_config.DateColumn(text(f"haze.{name}")) for name in ("start", "peak", "end")}
    columns |= {
        name: st.column_config.NumberColumn(text(f"haze.{name}"), format="%.0f")
        for name in ("days", "highest", "cities")
    }
    st.dataframe(episodes[::-1], column_config=columns, hide_index=True)
