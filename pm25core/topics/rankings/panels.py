"""The tabs of ranks, ends and categories."""

import streamlit as st

from pm25core.present.maps import scales
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.question import Selection
from pm25core.topics.rankings.charts import level_shares, ranked_means
from pm25core.topics.rankings.export import city_export
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.statistics import COMPLETE, RANKS
from pm25core.topics.rankings.table import RankTable, rank_table
from pm25core.topics.rankings.words import mean_words
from pm25core.ui.page import View, show
from pm25core.ui.tables import Full, show_grid, show_table, table_downloads
from pm25core.ui.tabs import MEASURED, Tab
from pm25core.ui.widgets import show_chart

ORDERS = ("mean", "change")
_EACH_END = 10
_MOST_BARS = 35
_MOST_ROWS_IN_FULL = 60  # a longer table scrolls


def show_ends(view: View, shown: Selection) -> None:
    text = view.text
    basis = shown.question.basis
    table = standings(view.snapshot, shown.question).table
    table = table.dropna(subset=RANKS[basis] if table[RANKS[basis]].count() else "position")
    if table.empty:
        show("note", text("rankings.nothing"))
        return
    rows = table.reindex(columns=["label", f"{basis}_mean", f"{basis}_lower", f"{basis}_upper", COMPLETE[basis]])
    rows = rows.set_axis(["label", "mean", "lower", "upper", "complete"], axis=1)
    count = min(_EACH_END, (len(rows) + 1) // 2)
    top = float(rows[["mean", "upper"]].max(axis=None))
    chosen = next(iter(table.loc[table["city_id"] == shown.place, "label"]), None)
    ends = {"cleanest": rows[:count], "most_polluted": rows[count:][::-1][:count]}
    for column, (name, end) in zip(st.columns(2, gap="large"), ends.items(), strict=True):
        if len(end):
            words = [
                mean_words(row, basis) + ("†" if basis == "monitor" and row["monitor_suspect_days"] else "")
                for _, row in table.loc[end.index].iterrows()
            ]
            with column:
                show(
                    "section", text(f"rankings.{name}"), shown.question.left_out.qualified(text(f"basis.{basis}"), text)
                )
                show_chart(ranked_means(end.assign(words=words), top, chosen, text))
    if rows["lower"].count():
        show("note", text("rankings.intervals"))
    if basis == "monitor" and table["monitor_suspect_days"].any():
        show("note", text("report.suspect_mark"))


def show_all(view: View, shown: Selection) -> None:
    snapshot = view.snapshot
    ranks = rank_table(snapshot, shown.question, view.text, view.address.one_of("order", ORDERS) == "change")
    show_ranks(view, ranks, shown.place, lambda: city_export(snapshot, shown.question))


def show_ranks(view: View, ranks: RankTable, place: str, full: Full) -> None:
    mine = view.text("rankings.mine")
    if len(ranks.ids) <= _MOST_ROWS_IN_FULL:
        show("ranks", ranks, place, mine)
        show("notes", [*ranks.footnotes, ranks.explanation])
    else:
        if place in ranks.ids:
            show("ranks", ranks.only(place), place, mine)
        show_grid(view, ranks.in_numbers(), ranks.file_name, 20)
        show("note", ranks.explanation)
    table_downloads(view, ranks.file_name, ranks.in_numbers, full)


def show_levels(view: View, shown: Selection) -> None:
    text = view.text
    answer = standings(view.snapshot, shown.question)
    table = answer.table.sort_values("estimate_mean", ascending=False)
    table = table[table["estimate_days"] > 0]
    edition = answer.edition
    levels = scales.categories(edition, text.language)
    shares = table.set_index("label").filter(like="area_share_").dropna()
    if shares.empty:
        show(
            "note",
            text("common.overpass_only" if view.snapshot.by_overpass(shown.question.period) else "rankings.nothing"),
        )
        return
    show(
        "note",
        text.sentences(
            text("rankings.levels_note"),
            text("rankings.levels_cut", count=_MOST_BARS) if len(shares) > _MOST_BARS else "",
            text("rankings.hourly_bands") if edition.categories_are_hourly else "",
        ),
    )
    show("classes", edition.title, levels.entries, "")
    show_chart(level_shares(shares[:_MOST_BARS], levels, text))
    titles = {name: ("share", words) for name, (_, words, _) in zip(shares.columns, levels.entries, strict=False)}
    columns = {"label": ("label", text("column.label"))} | titles
    name = f"area_shares_{shown.question.period.first}"
    show_table(view, table, name, columns, most_rows=20, marks=question_marks(view.snapshot, shown.question, text))


TABS = [
    Tab("rankings", "table", 10, show_all, of=MEASURED),
    Tab("rankings", "ends", 20, show_ends, of=MEASURED),
    Tab("rankings", "levels", 30, show_levels, lambda view, shown: view.snapshot.has_maps(shown.question.period)),
]
