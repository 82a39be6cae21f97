"""A year against its target, in sentences and tiles."""

import math

import numpy as np
import pandas as pd

from pm25core.present.markup import Tile
from pm25core.present.tables import Table
from pm25core.present.text import MISSING, UNIT, Text, number
from pm25core.store.snapshot import Snapshot
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.question import Question
from pm25core.topics.rankings.words import verdict_names
from pm25core.topics.targets.figures import CityYear, unknown_names
from pm25core.topics.targets.projection import WHO_ANNUAL_LEVELS


def unknown_target_words(snapshot: Snapshot, text: Text) -> str:
    """Empty unless the settings give a target to a name that no city has."""
    unknown = unknown_names(snapshot, snapshot.settings.targets.cities)
    return text("target.unknown", names=text.listing(unknown)) if unknown else ""


def rounded_chance(chance: float) -> float:
    """To the nearest five per cent, and never certain while it is not."""
    return float(np.clip(np.round(chance * 20) / 20, 0.01, 0.99)) if 0 < chance < 1 else chance


def chance_words(chance: float) -> str:
    return number(rounded_chance(chance), ".0%")


def target_words(city: str, year: CityYear, text: Text) -> str:
    so_far = year.so_far
    through = year.question.period.last
    when = year.question.left_out.qualified(text.day(through, "year"), text)
    figures = {"city": city, "year": when, "mean": year.mean, "target": year.target.value}
    if not so_far.remaining:
        return _verdict_words(year, figures, text)
    key = "target.so_far_at" if year.monitor else "target.so_far"
    opening = text(key, day=text.day(through), monitor=year.monitor, **figures)
    if year.meets is False:
        return text.sentences(
            opening, text("target.already_fails", edition=year.edition.title), _ground_words(year, text)
        )
    if not so_far.is_representative:
        return text.sentences(opening, text("target.too_few", days=so_far.days, of=so_far.elapsed))
    days = text.count("day", so_far.remaining)
    if year.needed <= 0:
        return text.sentences(opening, text("target.out_of_reach", days=days))
    outlook = text("target.no_past")
    if not math.isnan(year.chance):
        outlook = text("target.outlook", past=so_far.past.mean(), chance=chance_words(year.chance))
    return text.sentences(
        opening, text("target.must", days=days, needed=year.needed), outlook, _incomplete_words(year, text)
    )


def _verdict_words(year: CityYear, figures: dict[str, object], text: Text) -> str:
    if year.meets is None and year.incomplete_monitors:
        return text.sentences(text("target.unjudged_at", **figures), _incomplete_words(year, text))
    if year.meets is None:
        return text("target.unjudged", **figures)
    if year.target.source != "standard":
        return text("target.met" if year.meets else "target.missed", **figures)
    return text.sentences(
        text("target.standard_meets" if year.meets else "target.standard_fails", edition=year.edition.title, **figures),
        _ground_words(year, text),
        "" if year.question.basis == "monitor" else text("rankings.rule_estimated"),
    )


def _ground_words(year: CityYear, text: Text) -> str:
    if year.fails_by_high_days:
        return text("target.by_high_days")
    key = "target.by_design_value" if year.is_design_value else "target.by_annual_mean"
    return text(key, judged=year.judged_mean, target=year.target.value)


def _incomplete_words(year: CityYear, text: Text) -> str:
    monitors = list(year.incomplete_monitors)
    return text("target.incomplete_monitors", monitors=text.some(monitors)) if monitors and year.meets is None else ""


def overall_target_words(years: list[CityYear], question: Question, text: Text) -> str:
    through = question.period.last
    when = question.left_out.qualified(text.day(through, "year"), text)
    if not years:
        return text("target.nothing", year=when)
    if not years[0].so_far.remaining:
        verdicts = [year.meets for year in years]
        counts = {"met": verdicts.count(True), "missed": verdicts.count(False), "unjudged": verdicts.count(None)}
        unjudged = text("target.overall_unjudged", **counts) if counts["unjudged"] else ""
        return text.sentences(text("target.overall_ended", year=when, of=len(years), **counts), unjudged)
    below = sum(year.mean <= year.target.value for year in years)
    words = text("target.overall", day=text.day(through), year=when, below=below, of=len(years))
    if lost := sum(year.needed <= 0 or year.meets is False for year in years):
        words = text.sentences(words, text("target.overall_lost", lost=lost))
    if lost == len(years):
        return words
    chances = [year.chance for year in years if not math.isnan(year.chance)]
    if not (chances and any(len(year.so_far.past) for year in years)):
        has_enough = any(year.so_far.is_representative for year in years)
        return text.sentences(words, text("target.no_past" if has_enough else "target.overall_few"))
    likely = sum(chance > 0.5 for chance in chances)
    return text.sentences(words, text("target.overall_likely", likely=likely, of=len(chances)))


def target_tiles(year: CityYear, text: Text) -> list[Tile]:
    so_far = year.so_far
    source = year.monitor or text(f"basis.{year.question.basis}")
    tiles = [
        Tile(text("target.target"), f"{year.target.value:g}", UNIT, text(f"target.from_{year.target.source}")),
        Tile(
            text("target.mean"),
            number(year.mean),
            UNIT,
            text("target.counted", basis=source, days=so_far.days, of=so_far.elapsed),
        ),
    ]
    if not (so_far.remaining and so_far.is_representative):
        return tiles
    remaining = text("target.remaining", days=text.count("day", so_far.remaining))
    tiles.append(Tile(text("target.needed"), number(year.needed) if year.needed > 0 else MISSING, UNIT, remaining))
    if math.isfinite(so_far.likely):
        spread = text("common.range", lower=so_far.year_mean(0.05), upper=so_far.year_mean(0.95))
        tiles.append(Tile(text("target.likely"), number(so_far.year_mean(0.5)), UNIT, spread))
        tiles.append(Tile(text("target.chance"), chance_words(year.chance)))
    return tiles


def target_table(snapshot: Snapshot, years: list[CityYear], text: Text) -> Table:
    """A row a city."""
    rows = pd.DataFrame(
        {
            "city": snapshot.city_labels[year.city_id],
            "target": year.target.value,
            "mean": year.mean,
            "monitor": year.monitor,
            "days": year.so_far.days,
            "needed": year.needed,
            "past": year.so_far.past.mean(),
            "chance": rounded_chance(year.chance) if year.so_far.remaining else math.nan,
            "judged": year.judged_mean,
            "verdict": year.meets,
            "note": text("target.by_high_days") if year.fails_by_high_days else _incomplete_words(year, text) or None,
        }
        for year in years
    )
    rows["verdict"] = verdict_names(rows["verdict"], text)
    kinds = {
        "monitor": "text",
        "mean": "mean",
        "days": "n",
        "chance": "chance",
        "judged": "annual_mean",
        "verdict": "text",
    }
    columns = {"city": ("city", text("column.city"))}
    columns |= {name: (kinds.get(name, "tenths"), text(f"target.column_{name}")) for name in rows.columns[1:]}
    return Table.of_filled(rows, columns, text, question_marks(snapshot, years[0].question, text))


def level_name(level: float, limit: float, text: Text) -> str:
    """An annual mean, with what it is to the standard and to the WHO."""
    names = [text("target.annual_limit")] if level == limit else []
    if level in WHO_ANNUAL_LEVELS:
        rung = WHO_ANNUAL_LEVELS.index(level)
        names.append(text("target.who_interim", number=5 - rung) if rung else text("target.who_guideline"))
    return f"{level:g} · {' / '.join(names)}"
