"""The readings behind one city's measured mean, so that its rank can be checked by hand."""

import pandas as pd

from pm25core.periods import Period
from pm25core.present.text import Text
from pm25core.standards.verdict import FIGURES
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.monitors.figures import station_sheet, station_years
from pm25core.topics.pollutants.figures import in_stored_unit
from pm25core.topics.pollutants.words import daily_figure_words
from pm25core.topics.question import Selection
from pm25core.topics.rankings.figures import daily_rows
from pm25core.topics.rankings.words import verdict_names
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_table


def show_sheet(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    text = view.text
    period, left_out, pollutant = shown.question.period, shown.question.left_out, shown.question.pollutant
    if not shown.city:
        show("note", text("rankings.sheet_choose"))
        return
    sheet = station_sheet(snapshot, period, left_out, shown.city, pollutant)
    if sheet.empty:
        show("note", text("rankings.sheet_none"))
        return
    label = snapshot.city_labels[shown.city]
    note = text("rankings.sheet_note", hours=snapshot.standard.completeness.hours_per_day)
    show("section", label, daily_figure_words(text) or note)
    labels = snapshot.sites_on(period.last)["label"]
    means = daily_rows(snapshot, Period(period.first, period.last), "city", left_out, shown.city, pollutant).set_index(
        "day"
    )
    days = pd.DataFrame(index=sheet["date"].unique()).assign(mean=means["monitor_mean"], note=_remarks(sheet, text))
    columns = {"day": ("day", text("column.day")), "mean": ("mean", text("rankings.city_mean"))}
    columns |= {"note": ("note", text("column.note"))} if days["note"].count() else {}
    for figure in (pollutant, "hours"):
        for station_id, own in sheet.set_index("date").groupby("station_id"):
            if figure == pollutant or own[figure].count():
                title = labels[station_id] if figure == pollutant else text("rankings.hours", monitor=station_id)
                days[f"{figure} {station_id}"] = own[figure]
                columns[f"{figure} {station_id}"] = figure, title
    marks = question_marks(snapshot, shown.question, text, estimates=False)
    name = f"{label}_{period.first}_{period.last}"
    show_table(
        view,
        days.reset_index(names="day"),
        name,
        columns,
        most_rows=31,
        marks=marks,
        full=lambda: in_stored_unit(snapshot.standard, pollutant, sheet),
    )
    if sheet["suspect"].count():
        show("note", text("rankings.sheet_suspect"))
    if period.by == "year":
        _show_years(view, shown, sheet["station_id"], marks)


def _remarks(sheet: pd.DataFrame, text: Text) -> pd.Series:
    """By day: which monitors do not count, and why; and which are suspect."""
    states = sheet["status"].mask((sheet["status"] == "valid") & sheet["suspect"].notna(), "suspect")
    odd = sheet.assign(state=states)[states != "valid"]
    alike = odd.groupby(["date", "state"])["station_id"].agg(lambda ids: text.some(list(ids))).reset_index()
    remarks = [
        text("rankings.remark", monitor=row.station_id, status=text(f"rankings.status_{row.state}"))
        for row in alike.itertuples()
    ]
    return pd.Series(remarks, alike["date"], "str").groupby(level=0).agg(" · ".join)


def _show_years(view: View, shown: Selection, station_ids: pd.Series, marks: dict[str, str]) -> None:
    text = view.text
    year = shown.question.period
    years = station_years(
        view.snapshot, Period(year.first, year.last), shown.question.left_out, shown.question.pollutant
    )
    years = years[years["station_id"].isin(station_ids)]
    worded = years.assign(
        monitor=years["station_id"].map(view.snapshot.sites["label"]),
        monitor_mean=years["mean"],
        compliance=verdict_names(years["complies"], text),
        note=years["complete"].map({False: text("weather_change.brief_incomplete")}),
    )
    columns = ["monitor", "days", "monitor_mean", "days_over", *FIGURES, "compliance", "note"]
    show("section", text("rankings.sheet_years"))
    show_table(view, worded, f"monitors_{year.label}", [name for name in columns if worded[name].count()], marks=marks)
