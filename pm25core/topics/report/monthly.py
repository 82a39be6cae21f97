"""The monthly report: one printable HTML file that needs nothing else."""

from dataclasses import replace

import pandas as pd

from pm25core.clock import local_time
from pm25core.errors import Pm25Error
from pm25core.periods import Period
from pm25core.present.archive import edition_for
from pm25core.present.maps.canvas import canvas_of, names_on_canvas
from pm25core.present.maps.painter import png_uri
from pm25core.present.maps.scales import hex_colours, pm25_scale
from pm25core.present.marks import failing_maps_words
from pm25core.present.markup import legend, templates
from pm25core.present.text import Text, number
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.exclusions.words import left_out_words
from pm25core.topics.fires import words as fire_words
from pm25core.topics.fires.figures import watched_in
from pm25core.topics.haze.detection import EpisodeRule
from pm25core.topics.haze.episodes import edge_words, episodes_between, rule_words
from pm25core.topics.hotspots.figures import hot_spots
from pm25core.topics.hotspots.words import hot_spot_words
from pm25core.topics.index.figures import index_standings
from pm25core.topics.index.table import index_table
from pm25core.topics.maps.headline import headline
from pm25core.topics.maps.layers import MapTime, field_of, scale_for
from pm25core.topics.question import INDEX, Basis, Question
from pm25core.topics.rankings.figures import Standings, daily_rows, standings
from pm25core.topics.rankings.table import RankTable, rank_table
from pm25core.topics.rankings.words import overall_words
from pm25core.topics.record.figures import withdrawals_touching
from pm25core.topics.report import measured
from pm25core.topics.report.days import DayBars
from pm25core.topics.satellite import words as satellite_words
from pm25core.topics.weather.figures import weather_split
from pm25core.topics.weather.words import split_words

# Columns of the rankings page that would not fit on A4.
_NO_ROOM = ("good_share_change", "heavy_share", "p95")


def report_bases(snapshot: Snapshot, month: Period) -> list[Basis]:
    """Those on which a month has figures."""
    has_any: dict[Basis, bool] = {
        "monitor": len(snapshot.measured_means(month.first, month.last)) > 0,
        "estimate": snapshot.has_maps(month),
    }
    return [basis for basis, is_there in has_any.items() if is_there]


def nothing_to_report(snapshot: Snapshot, question: Question, text: Text) -> str:
    """Why there is no report; empty if there is one."""
    if question.pollutant == INDEX:
        return "" if len(index_standings(snapshot, question).table) else text("index.nothing", when=question.when(text))
    answer = standings(snapshot, question)
    return "" if answer.table[f"{question.basis}_mean"].count() else overall_words(answer, text)


def report_table(snapshot: Snapshot, question: Question, text: Text) -> RankTable:
    if question.pollutant == INDEX:
        return index_table(snapshot, question, text.of(INDEX, snapshot.standard))
    return rank_table(snapshot, question, text).without(*_NO_ROOM)


@cached_per_snapshot
def monthly_report(snapshot: Snapshot, question: Question, text: Text) -> str:
    """The question's period is a month. One without maps has only its measured figures."""
    period = question.period
    region = snapshot.settings.region
    text = text.of(question.pollutant, snapshot.standard).under(edition_for(snapshot, period))
    of_subject = {"pm25": _of_pm25, INDEX: measured.of_index}.get(question.pollutant, measured.of_pollutant)
    absent: dict[str, object] = {"cautions": [], "legend": "", "mapped": None, "weather": None, "zones": None}
    parts = absent | of_subject(snapshot.by_cities, question, text.at(""))
    if snapshot.zone_set:
        parts["zones"] = snapshot.zone_set, report_table(snapshot, question, text.at(snapshot.zone_set))
    return (
        templates()
        .get_template("report.html")
        .render(
            parts,
            text=text.at(""),
            region=region,
            when=question.when(text),
            left_out=left_out_words(snapshot, period, question.left_out, text),
            measured=question.basis == "monitor",
            published=local_time(snapshot.published_at, region.timezone),
            credit=region.credit,
            withdrawals=withdrawals_touching(snapshot.by_cities, period.first, period.last, text, question.pollutant),
            closed=snapshot.is_closed(period),
            missing=pd.isna,
        )
    )


def _of_pm25(snapshot: Snapshot, question: Question, text: Text) -> dict[str, object]:
    period = question.period
    answer = standings(snapshot, question)
    _require_figures(answer)
    is_measured = question.basis == "monitor"
    news = headline(snapshot, MapTime(period), text, question.basis, question.left_out)
    days = daily_rows(snapshot, Period(period.first, period.last), "region", question.left_out).set_index("day")
    days = days["monitor_mean" if is_measured else "estimate_mean"].reindex(pd.date_range(period.first, period.last))
    scale = pm25_scale(snapshot)
    limit = answer.edition.daily_limit if is_measured or not snapshot.by_overpass(period) else None
    title = text("report.days_measured" if is_measured else "report.days")
    has_parents = snapshot.cities["parent"].nunique() > 1
    of_maps = failing_maps_words(snapshot, text) if snapshot.has_maps(period) else text("report.no_maps")
    return {
        "lead": news.sentence,
        "tiles": news.tiles,
        "cautions": [of_maps, *news.cautions],
        "legend": legend(scale, text.variable("pm25"), text),
        "bars": DayBars(title, days, hex_colours(days.to_numpy(), scale), limit),
        "cities": report_table(snapshot, question, text),
        "parents": report_table(snapshot, replace(question, level="parent"), text) if has_parents else None,
        "mapped": _of_maps(snapshot, question, news.worst, text) if snapshot.has_maps(period) else None,
        "weather": _weather(snapshot, question, text),
    }


def _require_figures(answer: Standings) -> None:
    snapshot, question = answer.snapshot, answer.question
    month = question.period.label
    if not report_bases(snapshot, question.period):
        days = snapshot.ranked_days
        span = f"Figures run from {days[0]} to {days[-1]}." if days else "None is published."
        raise Pm25Error(f"There is no map in {month}, and no measured mean. {span}")
    if not answer.table[f"{question.basis}_mean"].count():
        advice = "Every day may be excluded." if question.left_out else "Choose another basis."
        raise Pm25Error(f"No city has a mean on the basis '{question.basis}' in {month}. {advice}")


def _of_maps(snapshot: Snapshot, question: Question, worst: tuple[str, ...], text: Text) -> dict[str, object]:
    """The map, the episodes and the score. They keep every day."""
    period = question.period
    is_measured = question.basis == "monitor"
    field = field_of(snapshot, MapTime(period), "pm25")
    rule = EpisodeRule()
    episodes = episodes_between(snapshot, rule, period.first, period.last, is_measured)
    return {
        "picture": png_uri(canvas_of(snapshot).picture(field, pm25_scale(snapshot)).quantize(255)),
        "names": names_on_canvas(snapshot, worst),
        "is_hatched": field.hatched is not None,
        "all_days": text("exclusions.all_days_kept") if question.left_out else "",
        "episodes": episodes.assign(note=[edge_words(snapshot, episode, text) for _, episode in episodes.iterrows()]),
        "rule": rule_words(snapshot, rule, (period.first, period.last), is_measured, text),
        "satellite": _satellite(snapshot, period, text),
        "accuracy": _accuracy_words(snapshot, period, text),
    }


def _satellite(snapshot: Snapshot, month: Period, text: Text) -> dict[str, object] | None:
    """What it saw and changed, the fires, and the hot spots. None in a month with neither AOD nor fires."""
    has_aod = not satellite_words.gap_words(snapshot, "aod", month, None, text)
    has_fires = len(watched_in(snapshot, month)) > 0
    if not (has_aod or has_fires):
        return None
    paragraphs, picture, key = [], None, None
    if has_aod:
        told = [
            words(snapshot, month, None, text) for words in (satellite_words.seen_words, satellite_words.effect_words)
        ]
        paragraphs.append(text.sentences(*told))
        field = field_of(snapshot, MapTime(month), "aod")
        scale = scale_for(snapshot, month, [field], "fixed", text)
        picture = png_uri(canvas_of(snapshot).picture(field, scale).quantize(255))
        key = legend(scale, text("satellite.clear_aod"), text, gaps=True)
    if has_fires:
        told = [
            words(snapshot, month, text)
            for words in (fire_words.count_words, fire_words.gap_words, fire_words.country_words)
        ]
        paragraphs.append(text.sentences(*told, text("fires.credit")))
    if len((spots := hot_spots(snapshot, MapTime(month))).table):
        paragraphs.append(hot_spot_words(spots, text))
    return {"paragraphs": paragraphs, "picture": picture, "legend": key}


def _weather(snapshot: Snapshot, question: Question, text: Text) -> dict[str, object]:
    """The region's sentence, and the cities whose change can be split."""
    region = weather_split(snapshot, replace(question, level="region")).iloc[0]
    cities = weather_split(snapshot, question).dropna(subset="change_weather").sort_values("change_other")
    return {"sentence": split_words(region, question.when(text), text), "cities": cities}


def _accuracy_words(snapshot: Snapshot, month: Period, text: Text) -> str:
    """The month's own held-out error: a winter's is several times a summer's."""
    scores = snapshot.table("monthly_scores")
    own = scores[scores["month"] == pd.Timestamp(month.first)]
    if own.empty:
        return text("report.not_scored", month=text.period(month))
    score = own.iloc[0]
    figures = {name: number(score[name]) for name in ("rmse", "baseline_rmse")}
    scored = text(
        "report.scored", month=text.period(month), rows=score["n"], bias=number(score["bias"], "+.1f"), **figures
    )
    margin = score["rmse_margin"]
    return text.sentences(scored, text("report.sampled", margin=number(margin)) if margin else "")
