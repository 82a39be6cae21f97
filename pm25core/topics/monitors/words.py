"""The monitors' year in sentences. Each `text` is of the question's pollutant."""

import pandas as pd

from pm25core.present.markup import Tile
from pm25core.present.text import Text, number
from pm25core.store.snapshot import REGION
from pm25core.topics.monitors.exposure import Exposure
from pm25core.topics.monitors.health import STATES
from pm25core.topics.monitors.standing import MonitorStandings
from pm25core.topics.pollutants.words import allowance_words, statistic_name


def verdict_words(answer: MonitorStandings, chosen: pd.Index, text: Text) -> str:
    """Of some monitors, under the edition in force and each later one."""
    edition = answer.editions[0]
    about = {
        "when": answer.question.when(text),
        "edition": edition.title,
        "monitors": text.count("monitor", len(chosen)),
    }
    if all(limit.statistic == "none" for limit in edition.limits_of(answer.question.pollutant)):
        return text("monitors.no_limit", **about)
    verdicts = answer.verdicts(edition)[chosen]
    if verdicts.count():
        parts = [text("monitors.verdicts", **about, fail=(~verdicts).sum(), meet=verdicts.sum())]
        parts.append(text("monitors.without_verdict", count=verdicts.isna().sum()) if verdicts.hasnans else "")
    else:
        parts = [text("monitors.no_verdicts", **about)]
    if doubted := (~verdicts & (answer.monitors.loc[chosen, "suspect_days"] > 0)).sum():
        parts.append(text("monitors.fails_with_suspects", count=doubted))
    if answer.last_day < answer.year.last:
        parts.append(text("monitors.running", day=text.day(answer.last_day)))
    elif not verdicts.count() and (incomplete := (~answer.monitors.loc[chosen, "complete"]).sum()):
        parts.append(text("monitors.incomplete_at", count=incomplete))
    for later in answer.editions[1:]:
        if (own := answer.verdicts(later)[chosen]).count():
            since = text.day(later.in_force_from)
            parts.append(text("monitors.later", edition=later.title, since=since, fail=(~own).sum()))
    return text.sentences(*parts)


def monitor_words(answer: MonitorStandings, station_id: str, text: Text) -> str:
    row = answer.monitors.loc[station_id]
    edition = answer.editions[0]
    verdict = answer.verdicts(edition)[station_id]
    kind = "unjudged" if pd.isna(verdict) else "meets" if verdict else "fails"
    about = {"when": answer.question.when(text), "monitor": row["label"], "city": row["city"], "edition": edition.title}
    days = text("monitors.valid_days", days=text.count("day", row["days"]))
    return text.sentences(
        text(f"monitors.one_{kind}", **about),
        days,
        "" if row["complete"] else text("monitors.too_few"),
        text("monitors.with_suspects", days=text.count("day", row["suspect_days"])) if row["suspect_days"] else "",
    )


def limit_tiles(answer: MonitorStandings, station_id: str, text: Text) -> list[Tile]:
    tiles = []
    for limit, rows in answer.by_limit(answer.editions[0]).items():
        row = rows.loc[station_id]
        if pd.isna(row["judged"]):
            continue
        tone = "" if pd.isna(row["complies"]) else "good" if row["complies"] else "bad"
        notes = [allowance_words(limit, text)]
        if pd.notna(row["design_value"]):
            notes.append(text("monitors.over_years", years=limit.years_averaged, figure=row["figure"]))
        unit = "" if limit.is_a_count else text.unit
        tiles.append(Tile(statistic_name(limit, text), number(row["judged"], "g"), unit, " · ".join(notes), tone))
    return tiles


def health_words(states: pd.Series, text: Text) -> str:
    counts = states.value_counts()
    parts = [text(f"monitors.count_{state}", count=counts[state]) for state in STATES if state in counts]
    return text("monitors.health", monitors=text.count("monitor", len(states)), states=text.listing(parts))


def exposure_words(exposure: Exposure, year: int, text: Text) -> str:
    region = exposure.places.loc[REGION]
    about = {"year": year, "value": region["indicator"], "objective": exposure.objective}
    return text.sentences(
        text("monitors.exposure", monitors=text.count("monitor", region["monitors"]), **about),
        text("monitors.exposure_short", years=region["years"], needed=exposure.years_needed)
        if region["years"] < exposure.years_needed
        else "",
        text("monitors.exposure_assumed") if exposure.area_is_assumed else "",
    )
