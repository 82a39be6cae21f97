"""Fires, in sentences. A day without a file is never said to have had none."""

from datetime import date

from pm25core.periods import Period
from pm25core.present.text import Text
from pm25core.store.snapshot import REGION, Snapshot
from pm25core.topics.fires import figures
from pm25core.topics.fires.around import AROUND_KM, Burning, fires_around
from pm25core.variables import SMOKE_REACH_KM


def count_words(snapshot: Snapshot, period: Period, text: Text, city_id: str = REGION) -> str:
    """How many, where most, and against the year before."""
    about = {"when": text.period(period), "place": snapshot.city_labels.get(city_id) or text("fires.region")}
    table = figures.city_table(snapshot, period)
    total = table.at[city_id, "fires"]
    if not total:
        return text("fires.unwatched" if figures.watched_in(snapshot, period).empty else "fires.none", **about)
    worst = table.drop(REGION).iloc[0]
    most = {"city": snapshot.city_labels[worst.name], "most": int(worst["fires"])}
    words = text(
        "fires.counted" if city_id == REGION else "fires.counted_in", fires=text.count("fire", total), **about, **most
    )
    if not (comparison := figures.beside_year_before(snapshot, period)):
        return words
    now, before = comparison.table.loc[city_id]
    days = text.count("day", comparison.days)
    compared = text("fires.before" if now == total else "fires.before_alike", now=now, before=before, days=days)
    countries = [figures.countries_in(snapshot, each) for each in (period, period.year_before())]
    if not all(countries) or countries[0] == countries[1]:
        return text.sentences(words, compared)
    these, those = (text.listing([text.country(code) for code in each]) for each in countries)
    return text.sentences(words, compared, text("fires.other_countries", these=these, those=those))


def gap_words(snapshot: Snapshot, period: Period, text: Text) -> str:
    """Empty if every day was watched."""
    days = figures.days_past(snapshot, period)
    missing = days - len(figures.watched_in(snapshot, period))
    if missing <= 0:
        return ""
    return text("fires.gaps", missing=missing, days=text.count("day", days)) if days > 1 else text("fires.gap")


def country_words(snapshot: Snapshot, period: Period, text: Text) -> str:
    """Empty unless the files stop at borders."""
    countries = [text.country(code) for code in figures.countries_in(snapshot, period)]
    return text("fires.countries", countries=text.listing(countries)) if countries else ""


def method_words(snapshot: Snapshot, period: Period, text: Text) -> str:
    rows = figures.detections(snapshot, period)
    fixed = (rows["is_fixed"] & rows["is_counted"] & rows["city_id"].notna()).sum()
    return text.sentences(text("fires.method"), text("fires.fixed", count=fixed) if fixed else "", text("fires.credit"))


def mark_words(snapshot: Snapshot, period: Period, text: Text) -> str:
    """What to say under a map that shows fires."""
    marks = figures.fire_marks(snapshot, period)
    if marks is None:
        return ""
    if len(marks):
        return text.sentences(text("fires.marks"), gap_words(snapshot, period, text))
    return text("fires.unwatched", when=text.period(period)) if figures.watched_in(snapshot, period).empty else ""


def frame_words(snapshot: Snapshot, day: date, text: Text) -> str:
    """For one picture of an animation."""
    period = Period(day, day)
    rows = figures.city_days(snapshot, period)
    total = rows.loc[rows["city_id"] == REGION, "fires"].sum()
    if not total and figures.watched_in(snapshot, period).empty:
        return text("fires.frame_unwatched")
    return text("fires.frame", fires=text.count("fire", total))


def cause_words(snapshot: Snapshot, span: Period, city_id: str, text: Text) -> str:
    """Empty where the data cannot tell."""
    if not figures.has_fires(snapshot) or not (around := fires_around(snapshot, span, city_id)):
        return ""

    def told(where: str, burning: Burning, **about: object) -> str:
        verdict = text("fires.unusual" if burning.is_unusual else "fires.not_unusual")
        return text(
            f"fires.{where}", during=_rate(burning.during), usual=_rate(burning.usual), verdict=verdict, **about
        )

    city = snapshot.city_labels[city_id]
    parts = [told("nearby", around.nearby, city=city, km=AROUND_KM)]
    if around.nearby.is_burning_season:
        parts.append(text("fires.season", all_year=_rate(around.nearby.all_year)))
    if around.upwind:
        parts.append(told("upwind", around.upwind, direction=text.direction(around.bearing), km=SMOKE_REACH_KM))
    is_unusual = around.nearby.is_unusual or bool(around.upwind and around.upwind.is_unusual)
    if around.is_link_clear:
        parts.append(text("fires.linked", city=city, link=around.link))
        parts.append(text("fires.likely") if is_unusual or around.nearby.is_burning_season else "")
    elif is_unusual:
        parts.append(text("fires.unlinked"))
    return text.sentences(*parts, country_words(snapshot, span, text))


def _rate(fires: float) -> str:
    return f"{fires:,.0f}" if fires >= 10 or not fires else f"{fires:.1f}"
