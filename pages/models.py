"""Can I trust the figure?"""

from datetime import date

import pandas as pd
import streamlit as st

from pm25core.present.charts import measured_against_estimated
from pm25core.ui.page import open_page, plain

view = open_page("models.title")
snapshot, text = view.snapshot, view.text
if not snapshot.scores:
    st.info(text("models.no_score"))
    st.stop()

selected, baseline = snapshot.scores
change = 1 - selected["rmse"] / baseline["rmse"] if baseline["rmse"] else 0
verdict = "models.better" if change >= 0.01 else "models.worse"
st.markdown(f"**{text(verdict, rmse=selected['rmse'], baseline=baseline['rmse'], change=change)}**")

scores = pd.DataFrame(snapshot.scores)
scores["model"] = [text("models.selected", model=selected["model"]), text("models.baseline", model=baseline["model"])]
columns = {"model": st.column_config.TextColumn(text("models.model"))}
columns |= {
    name: st.column_config.NumberColumn(text(f"models.{name}"), format="%.2f") for name in ("r2", "rmse", "mad", "bias")
}
st.dataframe(scores[list(columns)], column_config=columns, hide_index=True)
first, last = (text.day(date.fromisoformat(selected[end])) for end in ("first_day", "last_day"))
st.caption(text("models.scheme", first=first, last=last, rows=selected["n"]))

scatter, inside = st.columns(2, gap="large")
scatter.subheader(text("models.scatter"), anchor=False)
scatter.altair_chart(measured_against_estimated(snapshot.held_out, text))

tuning = snapshot.tuning(snapshot.maps.index[-1])
inside.subheader(text("models.inside"), anchor=False)
first, last = text.day(tuning["first_day"]), text.day(tuning["last_day"])
inside.write(
    text("models.inputs", covariates=plain(", ".join(["pm25", *tuning["covariates"]])), first=first, last=last)
)
parameters = [(name, str(value)) for name, value in (tuning["parameters"] or {}).items()]
inside.dataframe(pd.DataFrame(parameters, columns=[text("models.parameter"), text("models.value")]), hide_index=True)
