"""The sections that a report of any period can have. Each only lays out a topic's answer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pm25core.present.documents.model import Block, Chart, Listing, Maps, Paragraph, Section, Tiles, cautions, notes
from pm25core.present.freshness import provisional_words
from pm25core.present.maps.scales import BAR, WARNING, hex_colours, pm25_scale
from pm25core.present.marks import failing_maps_words
from pm25core.present.tables import Table
from pm25core.present.text import number
from pm25core.topics.exclusions.words import left_out_words, question_marks
from pm25core.topics.fires import words as fire_words
from pm25core.topics.fires.figures import watched_in
from pm25core.topics.haze.detection import EpisodeRule
from pm25core.topics.haze.episodes import episode_table, episodes_between, rule_words
from pm25core.topics.hotspots.figures import hot_spots
from pm25core.topics.hotspots.words import hot_spot_words
from pm25core.topics.index import words as index_words
from pm25core.topics.index.figures import index_standings
from pm25core.topics.index.table import index_table
from pm25core.topics.maps.headline import headline
from pm25core.topics.maps.layers import MapTime, field_of, scale_for
from pm25core.topics.question import INDEX, lead_basis
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.table import RankTable, rank_table
from pm25core.topics.rankings.words import overall_words, rank_tiles, rank_words, zone_remarks
from pm25core.topics.record.figures import are_by_people, withdrawals_touching
from pm25core.topics.report.charts import day_bars
from pm25core.topics.report.subject import Subject, ranking
from pm25core.topics.satellite import words as satellite_words
from pm25core.topics.weather.figures import weather_split
from pm25core.topics.weather.words import split_table, split_words

# Columns of the rankings page that would not fit on A4. A year's verdict has a table of its own.
_NO_ROOM = ("good_share_change", "heavy_share", "p95")
OF_VERDICT = ("annual_mean", "daily_percentile", "annual_design_value", "daily_design_value", "compliance")


def opening(subject: Subject) -> Section:
    snapshot, question, text, place = subject.snapshot, subject.question, subject.text, subject.place
    doubts = [left_out_words(snapshot, subject.period, question.left_out, text)]
    if question.pollutant == "pm25":
        doubts.append(failing_maps_words(snapshot, text) if subject.has_maps else text("report.no_maps"))
    if question.pollutant == INDEX:
        graded = index_standings(snapshot, question)
        lead, tiles = index_words.standing_words(graded, place, text), index_words.standing_tiles(graded, place, text)
    elif place:
        lead, tiles = rank_words(subject.answer, place, text), rank_tiles(subject.answer, place, text)
        doubts += zone_remarks(subject.answer.of(place), text)
        if subject.has_maps:
            doubts.append(text("common.overpass_only") if snapshot.by_overpass(subject.period) else "")
            doubts.append(provisional_words(snapshot, subject.period.first, subject.period.last, text))
    elif question.pollutant == "pm25":
        news = headline(snapshot, MapTime(subject.period), text, question.basis, question.left_out)
        lead, tiles = news.sentence, news.tiles
        doubts += news.cautions
    else:
        lead = overall_words(standings(snapshot, question), text)
        tiles = rank_tiles(subject.answer, place, text)[1:]  # without its rank
    return Section("", [Paragraph(lead, "lead"), *cautions(*doubts), Tiles(tiles)])


def mean_map(subject: Subject) -> Section:
    text = subject.text
    if not subject.has_maps:
        return Section("", [])
    field = field_of(subject.snapshot, MapTime(subject.period), "pm25")
    caption = text("report.map_of", when=text.period(subject.period))
    picture = Maps(
        subject.snapshot,
        {caption: field},
        pm25_scale(subject.snapshot),
        text.variable("pm25"),
        _worst(subject),
        subject.place or None,
    )
    hatched = text("reach.hatched") if field.hatched is not None else ""
    return Section(text("report.map"), [picture, *notes(text.sentences(hatched, subject.all_days_kept))])


def days(subject: Subject) -> Section:
    snapshot, question, text = subject.snapshot, subject.question, subject.text
    if question.pollutant == INDEX:
        caption, values = _index_days(subject)
        colours, limits = [WARNING] * len(values), None
    else:
        basis = "measured" if question.basis == "monitor" else "estimated"
        caption = text(f"report.days_{basis}_in_place" if subject.place else f"report.days_{basis}")
        values = subject.days()
        in_force = [
            snapshot.standard.edition_on(day).limit_on_daily_value(question.pollutant) for day in values.index.date
        ]
        limits = pd.Series([each and each.level for each in in_force], dtype=float)
        if question.pollutant == "pm25":
            colours = hex_colours(values.to_numpy(), pm25_scale(snapshot))
            limits = limits if basis == "measured" or not snapshot.by_overpass(subject.period) else None
        else:
            is_over = [
                each and each.is_exceeded_by(np.array(value)) for each, value in zip(in_force, values, strict=True)
            ]
            colours = [WARNING if each else BAR for each in is_over]
    rows = pd.DataFrame({"day": values.index, "value": values.to_numpy()})
    columns = {"day": ("day", text("common.day")), "value": ("mean", caption)}
    numbers = Table.of(rows, columns, text, question_marks(snapshot, question, text))
    blocks = [Chart(caption, day_bars(values, colours, limits, text), numbers)] if values.count() else []
    return Section(text("report.by_day"), blocks)


def ranks(subject: Subject) -> list[Section]:
    """Of the provinces, the cities and any zones; or a place's own row."""
    snapshot, question, text = subject.snapshot, subject.question, subject.text
    own = report_table(subject)
    if subject.place:
        title = text("report.standing")
        return [Section(title, ranking(title, own.only(subject.place)) if subject.place in own.ids else [])]
    sections = []
    if snapshot.cities["parent"].nunique() > 1 and question.pollutant != INDEX:
        parents = report_table(replace(subject, question=replace(question, level="parent")))
        rule = text("rankings.rolled_up") if question.basis == "monitor" else ""
        sections.append(Section(text("report.parents"), ranking(text("report.parents"), parents, rule)))
    sections.append(Section(text("report.cities"), ranking(text("report.cities"), own)))
    if zones := subject.zones:
        # Most zones may have no monitor, so as on the pages they have a usual basis of their own.
        usual, own_usual = (lead_basis(each, subject.period, None, question.pollutant) for each in (snapshot, zones))
        question = replace(question, basis=own_usual) if question.basis == usual else question
        of_zones = report_table(Subject(zones, question, text.at(zones.zone_set)))
        sections.append(Section(zones.zone_set, ranking(zones.zone_set, of_zones)))
    return sections


def report_table(subject: Subject) -> RankTable:
    if subject.question.pollutant == INDEX:
        return index_table(subject.snapshot, subject.question, subject.text)
    table = rank_table(subject.snapshot, subject.question, subject.text)
    return table.without(*_NO_ROOM, *(OF_VERDICT if subject.period.by == "year" else ()))


def episodes(subject: Subject) -> Section:
    """The region's. That there was none is a finding."""
    snapshot, text, period = subject.snapshot.by_cities, subject.text.at(""), subject.period
    if not subject.has_maps:
        return Section("", [])
    rule, is_measured = EpisodeRule(), subject.question.basis == "monitor"
    found = episodes_between(snapshot, rule, period.first, period.last, is_measured)
    title = text("report.regions_episodes" if subject.place else "report.episodes")
    listed: Block = Paragraph(text("report.no_episode"))
    if len(found):
        listed = Listing.of(title, episode_table(snapshot, found, period, text), text)
    how = rule_words(snapshot, rule, (period.first, period.last), is_measured, text)
    return Section(title, [listed, *notes(text.sentences(how, subject.all_days_kept))])


def satellite(subject: Subject) -> Section:
    """What it saw and changed in the region, the fires, and the hot spots."""
    snapshot, text, period = subject.snapshot, subject.text, subject.period
    if subject.place or not subject.has_maps:
        return Section("", [])
    blocks: list[Block] = []
    if has_aod := not satellite_words.gap_words(snapshot, "aod", period, None, text):
        told = (
            words(snapshot, period, None, text) for words in (satellite_words.seen_words, satellite_words.effect_words)
        )
        blocks.append(Paragraph(text.sentences(*told)))
    if len(watched_in(snapshot, period)):
        told = (
            words(snapshot, period, text)
            for words in (fire_words.count_words, fire_words.gap_words, fire_words.country_words)
        )
        blocks.append(Paragraph(text.sentences(*told, text("fires.credit"))))
    if blocks and len((spots := hot_spots(snapshot, MapTime(period))).table):
        blocks.append(Paragraph(hot_spot_words(spots, text)))
    if has_aod:
        field = field_of(snapshot, MapTime(period), "aod")
        scale = scale_for(snapshot, period, [field], "fixed", text)
        title = text("satellite.clear_aod")
        blocks += [Maps(snapshot, {title: field}, scale, title, _worst(subject)), *notes(text("satellite.clear_days"))]
    return Section(text("report.satellite"), blocks + notes(subject.all_days_kept) * bool(blocks))


def weather(subject: Subject) -> Section:
    """Only where a change can be split."""
    snapshot, question, text = subject.snapshot, subject.question, subject.text
    title = text("weather_change.tab")
    if question.pollutant != "pm25":
        return Section(title, [])
    own = weather_split(snapshot, subject.own_question, subject.place or None).iloc[0]
    blocks: list[Block] = [] if pd.notna(own["untold"]) else [Paragraph(split_words(own, question.when(text), text))]
    if not subject.place and len(told := weather_split(snapshot, question).dropna(subset="change_weather")):
        blocks.append(Listing.of(title, split_table(snapshot, question, told, text), text))
    return Section(title, blocks + notes(text("weather_change.method")) * bool(blocks))


def trust(subject: Subject) -> Section:
    """Each month's own held-out error: a winter's is several times a summer's."""
    text, period = subject.text, subject.period
    title = text("report.trust")
    scores = subject.snapshot.table("monthly_scores")
    own = scores[scores["month"].between(pd.Timestamp(period.first.replace(day=1)), pd.Timestamp(period.last))]
    if not subject.has_maps:
        return Section(title, [])
    if own.empty:
        return Section("", notes(text("report.not_scored", month=text.period(period))))
    months = [text.day(month, "month") for month in own["month"].dt.date]
    if len(own) > 1:
        kinds = ("n", "rmse", "baseline_rmse", "bias")
        columns = {"month": ("label", text("period.month"))} | {each: (each, text(f"column.{each}")) for each in kinds}
        table = Table.of(own.assign(month=months), columns, text)
        return Section(title, [Paragraph(text("report.scored_months")), Listing.of(text("report.errors"), table, text)])
    score = own.iloc[0]
    figures = {name: number(score[name]) for name in ("rmse", "baseline_rmse")}
    scored = text("report.scored", month=months[0], rows=score["n"], bias=number(score["bias"], "+.1f"), **figures)
    sampled = text("report.sampled", margin=number(score["rmse_margin"])) if score["rmse_margin"] else ""
    return Section(title, [Paragraph(text.sentences(scored, sampled))])


def withdrawals(subject: Subject) -> Section:
    text, period = subject.text, subject.period
    rows = withdrawals_touching(subject.snapshot.by_cities, period.first, period.last, text, subject.question.pollutant)
    rows = rows[~_are_of_others(subject, rows.index)]
    title = text("record.withdrawals")
    if rows.empty:
        return Section(title, [])
    table = Table.of(rows, ["number", "what", "first_day", "last_day", "reason"], text)
    return Section(title, [*notes(text("report.withdrawals_note")), Listing.of(title, table, text)])


def _are_of_others(subject: Subject, withdrawals: pd.Index) -> pd.Series:
    """Those that were made automatically, of monitors beyond the region or the place."""
    rows = subject.snapshot.table("withdrawals").loc[withdrawals]
    members = subject.own(subject.snapshot.members_on(subject.period.last, subject.question.pollutant))
    return ~are_by_people(subject.snapshot)[withdrawals] & ~rows["subject"].isin(members["station_id"])


def _worst(subject: Subject) -> tuple[str, ...]:
    question = subject.question
    return headline(subject.snapshot, MapTime(subject.period), subject.text, question.basis, question.left_out).worst


def _index_days(subject: Subject) -> tuple[str, pd.Series]:
    """A place's index, or how many of the region's cities had no good day; and the words for that."""
    answer = index_standings(subject.snapshot, subject.question)
    graded = subject.own(answer.days).dropna(subset="aqi")
    every_day = pd.date_range(subject.period.first, subject.period.last)
    if subject.place:
        return answer.index.title, graded.set_index("day")["aqi"].reindex(every_day).astype(float)
    counts = (~graded["is_good"]).groupby(graded["day"]).sum()
    return subject.text("index.days_title", level=answer.index.good_up_to), counts.reindex(every_day).astype(float)
