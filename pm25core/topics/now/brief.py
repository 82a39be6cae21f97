"""The morning brief, which fits on one page."""

from dataclasses import replace
from datetime import timedelta

import pandas as pd

from pm25core.errors import Pm25Error
from pm25core.present.documents.model import Block, Document, Listing, Maps, Paragraph, Section, Tiles, cautions, notes
from pm25core.present.freshness import provisional_words
from pm25core.present.maps import scales
from pm25core.present.maps.geography import WORST_NAMED
from pm25core.present.marks import failing_maps_words, file_marks
from pm25core.present.ranges import ranges_words
from pm25core.present.tables import Badge, Column, ShownColumn, Table
from pm25core.present.text import Text
from pm25core.topics.day_runs.words import run_banners
from pm25core.topics.now import words
from pm25core.topics.now.latest import Latest
from pm25core.topics.now.situation import Situation
from pm25core.topics.outlook import words as outlook_words
from pm25core.topics.outlook.ahead import Ahead
from pm25core.topics.report.document import document_of

_MOST_CITIES = 18  # which is what fits on the page


def morning_brief(situation: Situation, text: Text) -> Document:
    snapshot, latest, ahead = situation.snapshot, situation.latest, situation.ahead
    if ahead is None:
        raise Pm25Error("There is no outlook yet. It needs monitor readings, and then `pm25 run`.")
    text = text.under(ahead.edition)
    yesterday = ahead.outlook.today - timedelta(1)
    day_before = outlook_words.yesterday_words(ahead, text), provisional_words(snapshot, yesterday, yesterday, text)
    left_out = ahead.cities["place"].nunique() - _MOST_CITIES
    about_table = (
        text("brief.table_note"),
        text("brief.left_out", count=left_out) if left_out > 0 else "",
        text("now.not_compliance") if latest else "",
    )
    gaps = words.gaps(situation, text)
    blocks: list[Block] = [
        *cautions(words.age_words(situation, text), failing_maps_words(snapshot, text)),
        outlook_words.warning_banner(ahead, text),
        *run_banners(snapshot, text),
        Paragraph(words.now_sentence(latest, text) if latest else "", label=text("brief.now")),
        Paragraph(text.sentences(*day_before), label=text("brief.yesterday")),
        Paragraph(outlook_words.basis_words(ahead, text), label=text("brief.outlook")),
        Tiles(outlook_words.outlook_tiles(ahead, text)),
        brief_maps(latest, ahead, text),
        _cities(latest, ahead, text),
        *notes(text.sentences(*about_table)),
        Paragraph(text.sentences(*gaps) or text("brief.nothing_missing"), label=text("brief.missing")),
    ]
    title = text("brief.heading", day=text.day(latest.slot.day if latest else ahead.outlook.today))
    document = document_of(snapshot, snapshot.settings.region.name, title, [Section("", blocks)], text)
    return replace(document, is_one_page=True)


def brief_maps(latest: Latest | None, ahead: Ahead, text: Text) -> Maps:
    """The latest hour, or else today's forecast; and tomorrow's."""
    shown = [
        (text("outlook.map_title", day=outlook_words.weekday(day, text)), ahead.map_of(day)["pm25"])
        for day in ahead.days[:2]
    ]
    if latest:
        shown[0] = text("now.map_title", when=words.hour_words(latest.slot, text)), latest.map_of(latest.slot)["pm25"]
    worst = tuple(ahead.cities["place"].unique()[:WORST_NAMED])
    return Maps(ahead.snapshot, dict(shown), scales.pm25_scale(ahead.snapshot), text.variable("pm25"), worst)


def _cities(latest: Latest | None, ahead: Ahead, text: Text) -> Listing:
    """Those with the highest forecasts. A spreadsheet has them all."""
    cities = ahead.cities.drop_duplicates("place").set_index("place")
    yesterday = ahead.outlook.today - timedelta(1)

    def measured(title: str, values: pd.Series) -> ShownColumn:
        return ShownColumn.of(Column.of("whole", title, values.reindex(cities.index), text), text)

    names = ShownColumn.of(Column("label", text("column.city"), cities["label"]), text)
    columns = [
        replace(names, words=list(cities["label"] + (cities["kind"] == "map").map({True: "*", False: ""}))),
        measured(
            f"{text('common.measured')}\n{outlook_words.weekday(yesterday, text)}",
            ahead.measured.reindex([pd.Timestamp(yesterday)]).iloc[0],
        ),
    ]
    if latest:
        now = latest.cities.set_index("city_id").loc[cities.index]
        hour = measured(text("now.latest_hour"), now["monitor_mean"])
        marked = [value + words.city_mark(row, text) for value, row in zip(hour.words, now.itertuples(), strict=True)]
        columns += [measured(text("now.mean_24h"), now["mean_24h"]), replace(hour, words=marked)]
    for day, rows in ahead.cities.groupby("day"):
        title = f"{text('outlook.forecast')}\n{outlook_words.weekday(day.date(), text)}"
        columns.append(_forecasts(title, rows.set_index("place").reindex(cities.index), text))
    numbers = Table([each for column in columns for each in column.in_files], file_marks(ahead.snapshot, text))
    return Listing(text("report.cities"), [each.of_rows(slice(_MOST_CITIES)) for each in columns], numbers)


def _forecasts(title: str, rows: pd.DataFrame, text: Text) -> ShownColumn:
    titles = {
        "pm25": title,
        "lower": text("column.range_from", range=title),
        "upper": text("column.range_to", range=title),
    }
    grades = rows["warning"].fillna("")
    badges = [
        Badge(outlook_words.grade_name(each, text), outlook_words.grade_colour(each)) if each else None
        for each in grades
    ]
    in_files = [Column.of("whole", own, rows[name], text) for name, own in titles.items()]
    if any(badges):
        names = pd.Series([each and each.name for each in badges], rows.index, "str")
        in_files.append(Column("note", f"{title} · {text('outlook.own_grade')}", names))
    return ShownColumn("forecast", title, ranges_words(rows), in_files, badges=badges)
