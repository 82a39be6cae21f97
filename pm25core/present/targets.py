"""Each city's year against its annual target."""

import math
from dataclasses import dataclass
from datetime import date

import pandas as pd

from pm25core.analysis.periods import Period
from pm25core.analysis.rankings import Basis
from pm25core.analysis.target import YearSoFar, year_so_far
from pm25core.present.cities import daily_rows
from pm25core.present.markup import Tile
from pm25core.present.words.text import MISSING, UNIT, Text, number
from pm25core.store.snapshot import Snapshot, cached_per_snapshot

_YEARS_BACK = 6


@dataclass(frozen=True)
class Target:
    value: float
    source: str  # office, standard, or typed on the page


def target_for(snapshot: Snapshot, city_id: str, year: int) -> Target:
    city = snapshot.cities.set_index("city_id").loc[city_id]
    own = snapshot.settings.targets.target_of([city_id, city["label"], city["city"]], year)
    limit = snapshot.standard.edition_on(date(year, 12, 31)).annual_limit
    return Target(float(limit), "standard") if own is None else Target(own, "office")


def unknown_target_words(snapshot: Snapshot, text: Text) -> str:
    """Empty unless the settings give a target to a name that no city has."""
    known = {name.casefold() for column in ("city_id", "label", "city") for name in snapshot.cities[column]}
    unknown = [name for name in snapshot.settings.targets.cities if name.strip().casefold() not in known]
    return text("target.unknown", names=text.listing(unknown)) if unknown else ""


@cached_per_snapshot
def daily_means(
    snapshot: Snapshot, last: date, basis: Basis, left_out: tuple[date, ...], city_id: str | None = None
) -> dict[str, pd.Series]:
    """Of each city, or one, in the years up to a day. An overpass hour's estimates are no daily means."""
    if snapshot.by_overpass(Period(date(last.year, 1, 1), last)) and basis != "monitor":
        return {}
    rows = daily_rows(snapshot, date(last.year - _YEARS_BACK, 1, 1), last, "city", left_out, city_id)
    rows = rows.dropna(subset=f"{basis}_mean").set_index("day")
    return dict(iter(rows.groupby("city_id")[f"{basis}_mean"]))


@cached_per_snapshot
def target_table(snapshot: Snapshot, through: date, basis: Basis, left_out: tuple[date, ...]) -> pd.DataFrame:
    """A row for each city with a value in the year, the furthest above its target first."""
    rows = []
    for city_id, daily in daily_means(snapshot, through, basis, left_out).items():
        if year := year_so_far(daily, through):
            target = target_for(snapshot, city_id, through.year).value
            told = year.is_representative
            rows.append(
                {
                    "city_id": city_id,
                    "city": snapshot.city_labels[city_id],
                    "target": target,
                    "mean": year.mean,
                    "days": year.days,
                    "needed": rounded_down(year.needed(target)) if told else math.nan,
                    "past": year.past.mean(),
                    "chance": year.chance(target) if told else math.nan,
                }
            )
    table = pd.DataFrame(rows, columns=["city_id", "city", "target", "mean", "days", "needed", "past", "chance"])
    return table.iloc[(table["target"] / table["mean"]).argsort()].round(dict.fromkeys(("mean", "needed", "past"), 2))


def chance_words(chance: float, text: Text) -> str:
    """To the nearest five per cent, and never certain while it is not."""
    if math.isnan(chance):
        return MISSING
    if 0 < chance < 0.05 or 0.95 < chance < 1:
        return text("target.very_low" if chance < 0.5 else "target.very_high")
    return f"{round(chance * 20) * 5}%"


def target_words(city: str, through: date, year: YearSoFar, target: Target, text: Text) -> str:
    figures = {"city": city, "year": through.year, "mean": year.mean, "target": target.value}
    so_far = text("target.so_far", day=text.day(through), **figures)
    if not year.is_representative:
        return text.sentences(so_far, text("target.too_few", days=year.days, of=year.elapsed))
    if not year.remaining:
        return text("target.met" if year.mean <= target.value else "target.missed", **figures)
    needed = year.needed(target.value)
    days = text.count("day", year.remaining)
    if needed <= 0:
        return text.sentences(so_far, text("target.out_of_reach", days=days))
    chance = year.chance(target.value)
    outlook = (
        text("target.no_past")
        if math.isnan(chance)
        else text("target.outlook", past=year.past.mean(), chance=chance_words(chance, text))
    )
    return text.sentences(so_far, text("target.must", days=days, needed=rounded_down(needed)), outlook)


def overall_target_words(table: pd.DataFrame, through: date, text: Text) -> str:
    if table.empty:
        return text("target.nothing", year=through.year)
    about = {"day": text.day(through), "year": through.year, "of": len(table)}
    chances = table["chance"]
    if through == date(through.year, 12, 31) and chances.count():
        return text("target.overall_ended", met=(chances == 1).sum(), year=through.year, of=chances.count())
    words = text("target.overall", below=(table["mean"] <= table["target"]).sum(), **about)
    if lost := (table["needed"] <= 0).sum():
        words = text.sentences(words, text("target.overall_lost", lost=lost))
    if lost == len(table):
        return words
    if not table["past"].count() or not chances.count():
        return text.sentences(words, text("target.no_past" if table["needed"].count() else "target.overall_few"))
    return text.sentences(words, text("target.overall_likely", likely=(chances > 0.5).sum(), of=chances.count()))


def target_tiles(year: YearSoFar, target: Target, basis: Basis, text: Text) -> list[Tile]:
    counted = text("target.counted", basis=text(f"basis.{basis}"), days=year.days, of=year.elapsed)
    tiles = [
        Tile(text("target.target"), f"{target.value:g}", UNIT, text(f"target.from_{target.source}")),
        Tile(text("target.mean"), number(year.mean), UNIT, counted),
    ]
    if not (year.remaining and year.is_representative):
        return tiles
    needed = year.needed(target.value)
    remaining = text("target.remaining", days=text.count("day", year.remaining))
    tiles.append(Tile(text("target.needed"), number(rounded_down(needed)) if needed > 0 else MISSING, UNIT, remaining))
    if math.isfinite(year.likely):
        spread = text("common.range", lower=year.year_mean(0.05), upper=year.year_mean(0.95))
        tiles.append(Tile(text("target.likely"), number(year.year_mean(0.5)), UNIT, spread))
        tiles.append(Tile(text("target.chance"), chance_words(year.chance(target.value), text)))
    return tiles


def annual_exposure(snapshot: Snapshot, year: int, city_id: str | None = None) -> pd.DataFrame:
    """A city's, or the region's, shares above each `level`, the highest first, with the `people` they stand for."""
    rows = snapshot.table("annual_exposure")
    own = rows["city_id"].isna() if city_id is None else rows["city_id"] == city_id
    rows = rows[own & (rows["year"] == year)].sort_values("level", ascending=False)
    return rows.assign(people=rows["people_above"] * snapshot.residents(None if city_id is None else [city_id]))


def rounded_down(needed: float) -> float:
    """Rounded up, it would miss the target."""
    return 10 * needed // 1 / 10
