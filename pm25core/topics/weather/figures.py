"""A change on a year before, split into the weather's part and the rest."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd

from pm25core.periods import Period
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import daily_rows, standings
from pm25core.topics.rankings.statistics import DECIMALS
from pm25core.topics.weather.regression import (
    HISTORY_DAYS,
    LEAST_PERIOD_DAYS,
    WEATHER,
    Untold,
    WeatherEffect,
    fit_weather_effect,
)

PARTS = ["change_weather", "change_other", "change_other_lower", "change_other_upper"]
_ABOUT = ["weather_skill", "untold"]


def weather_parts(snapshot: Snapshot, question: Question) -> pd.DataFrame:
    """`PARTS`, for the rows of the question's standings."""
    if question.period.by == "day":  # too short to be split
        return pd.DataFrame(np.nan, standings(snapshot, question).table.index, PARTS)
    return weather_split(snapshot, question)[PARTS]


@cached_per_snapshot
def weather_split(snapshot: Snapshot, question: Question, only: str | None = None) -> pd.DataFrame:
    """A row a period and place, or `only` one place: `change_percent`, its `PARTS`, and why they are `untold`.

    A period's model sees no later day, so a closed period's figures stay as they were reported.
    """
    answer = standings(snapshot, question)
    table = answer.table[["city_id", "label", "period", "change_percent", "change_complete"]]
    table = table if only is None else table[table["city_id"] == only]
    periods = {each.label: each.within(answer.covered.first, answer.covered.last) for each in answer.periods}
    comparable = question.period.by != "day" and table["change_percent"].count()
    histories = _histories(snapshot, question, only) if comparable else {}
    rows = [_split(histories.get(row.city_id), periods[row.period], row.change_percent) for row in table.itertuples()]
    parts = pd.DataFrame(rows, table.index, [*PARTS, *_ABOUT])
    return table.join(parts.astype(dict.fromkeys([*PARTS, "weather_skill"], float) | {"untold": object}))


@cached_per_snapshot
def effect_on_city(snapshot: Snapshot, question: Question, city_id: str) -> WeatherEffect | Untold:
    """Fitted to the whole archive, whatever the question's period."""
    archive = Period(snapshot.ranked_days[0], snapshot.last_day)
    history = _histories(snapshot, replace(question, period=archive), city_id).get(city_id)
    return Untold.NO_WEATHER if history is None else _fit(history)


def _split(history: pd.DataFrame | None, period: Period, change_percent: float) -> dict[str, object]:
    if np.isnan(change_percent):
        return {"untold": Untold.NO_CHANGE.value}
    if period.days < LEAST_PERIOD_DAYS:
        return {"untold": Untold.SHORT_PERIOD.value}
    if history is None:
        return {"untold": Untold.NO_WEATHER.value}
    earlier = period.year_before()
    first = min(earlier.first, period.last - timedelta(HISTORY_DAYS - 1))
    effect = _fit(history[pd.Timestamp(first) : pd.Timestamp(period.last)])
    if isinstance(effect, Untold):
        return {"untold": effect.value}
    now, before = (
        (effect.days >= np.datetime64(each.first)) & (effect.days <= np.datetime64(each.last))
        for each in (period, earlier)
    )
    ratio = effect.between(now, before)
    if isinstance(ratio, Untold):
        return {"untold": ratio.value}
    weather, least, most = (round(part, DECIMALS) for part in ratio.split(change_percent))
    others = [round(change_percent - part, DECIMALS) for part in (weather, most, least)]
    return dict(zip(PARTS, [weather, *others], strict=True)) | {"weather_skill": effect.skill}


def _fit(history: pd.DataFrame) -> WeatherEffect | Untold:
    weather = {name: history[name].to_numpy(float) for name in WEATHER}
    return fit_weather_effect(history.index.to_numpy("datetime64[D]"), history["pm25"].to_numpy(float), weather)


def _histories(snapshot: Snapshot, question: Question, only: str | None) -> dict[str, pd.DataFrame]:
    """For each place with weather: `pm25` and the weather of every day, from four years before a span to its end."""
    span, level = question.period, question.level
    snapshot = snapshot if level == "city" else snapshot.by_cities
    first = span.first - timedelta(HISTORY_DAYS)
    one_city = only if level == "city" else None
    weather = snapshot.rows_between("city_weather", first, span.last, one_city)
    if weather.empty:
        return {}
    if level != "city" and question.basis == "monitor":
        weather = weather[weather["city_id"].isin(snapshot.monitored_cities)]
    if level != "city":
        places = weather["city_id"].map(snapshot.cities.set_index("city_id")["parent"]) if level == "parent" else REGION
        weather = weather.assign(city_id=places).groupby(["city_id", "day"], as_index=False).mean()
    means = daily_rows(snapshot, Period(first, span.last), level, question.left_out, one_city)
    means = means[["city_id", "day"]].assign(pm25=means[f"{question.basis}_mean"])
    rows = means[means["city_id"].isin(weather["city_id"])].merge(weather, "outer", ["city_id", "day"])
    return {place: own.set_index("day").sort_index().asfreq("D") for place, own in rows.groupby("city_id")}
