"""The haze episodes of a workspace, from the means that it leads with."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from pm25core.periods import Period
from pm25core.present.freshness import provisional_days
from pm25core.present.maps import scales
from pm25core.present.marks import file_marks
from pm25core.present.tables import Table
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.haze.detection import EpisodeRule, find_episodes
from pm25core.topics.haze.extent import above, extent_above, leading_means

_DAY = pd.Timedelta(days=1)
_DETAILS = ["cities", "people", "worst_city", "highest", "highest_is_measured", "provisional_days"]


@dataclass(frozen=True)
class HazeSelection:
    """What the tabs of the haze page get."""

    span: Period
    rule: EpisodeRule
    episodes: pd.DataFrame  # of `episodes_between`, the latest first
    episode: pd.Series | None  # the chosen row


@cached_per_snapshot
def episodes_between(
    snapshot: Snapshot, rule: EpisodeRule, first: date, last: date, measured: bool | None = None
) -> pd.DataFrame:
    """Those that touch the span, each whole, with the `cities` and `people` affected and the worst city.

    One has an `open_start` or `open_end` if the day before or after has no map. By default, measured means are used
    if the workspace leads with them; the worst city is then a measured one, if any was affected.
    """
    measured = snapshot.leads_with_monitors if measured is None else measured
    means = leading_means(snapshot, measured)
    found = find_episodes(extent_above(snapshot, rule.threshold, measured), rule)
    found = found[(found["end"] >= pd.Timestamp(first)) & (found["start"] <= pd.Timestamp(last))]
    details = []
    for episode in found.itertuples():
        rows = means.rows(episode.start, episode.end)
        over = above(snapshot, means.values[rows], means.days[rows], rule.threshold)
        affected = snapshot.cities["city_id"][over.any(axis=0)]
        by_monitors = over & means.measured[rows]
        highest = np.where(by_monitors if by_monitors.any() else over, means.values[rows], -np.inf).max(axis=0)
        worst = snapshot.cities["label"].iat[highest.argmax()], round(highest.max(), 2), by_monitors.any()
        early = provisional_days(snapshot, episode.start.date(), episode.end.date())
        details.append((len(affected), np.round(snapshot.residents(affected)), *worst, len(early)))
    return found.join(pd.DataFrame(details, found.index, _DETAILS)).assign(
        open_start=~(found["start"] - _DAY).isin(means.days), open_end=~(found["end"] + _DAY).isin(means.days)
    )


def city_days(snapshot: Snapshot, first: pd.Timestamp, last: pd.Timestamp, threshold: float | None) -> pd.DataFrame:
    """A row a `city_id` and `day`: its leading `mean`, whether that is `measured`, and whether it is `above`."""
    means = leading_means(snapshot, snapshot.leads_with_monitors)
    rows = means.rows(first, last)
    index = pd.MultiIndex.from_product([means.days[rows], snapshot.cities["city_id"]], names=["day", "city_id"])
    columns = {
        "mean": means.values[rows],
        "measured": means.measured[rows],
        "above": above(snapshot, means.values[rows], means.days[rows], threshold),
    }
    return pd.DataFrame({name: each.ravel() for name, each in columns.items()}, index).dropna().reset_index()


@cached_per_snapshot
def telling_threshold(snapshot: Snapshot, rule: EpisodeRule, first: date, last: date) -> float | None:
    """A lower, round threshold at which the rule finds something in the span."""
    usual = rule.threshold or snapshot.standard.edition_on(last).daily_limit
    step = scales.round_step(max(usual / 10, 1))
    for steps in range(math.ceil(usual / step) - 1, 0, -1):
        days = extent_above(snapshot, steps * step, snapshot.leads_with_monitors)
        if len(find_episodes(days[pd.Timestamp(first) : pd.Timestamp(last)], rule)):
            return steps * step
    return None


def rule_words(snapshot: Snapshot, rule: EpisodeRule, span: tuple[date, date], measured: bool, text: Text) -> str:
    limits = dict.fromkeys(snapshot.standard.edition_on(day).daily_limit for day in span)
    if rule.threshold is None and len(limits) > 1:
        level = text("haze.limit_in_force", limits=" → ".join(f"{limit:g}" for limit in limits))
    else:
        level = f"{rule.threshold or next(iter(limits)):g} µg/m³"
    means = text("haze.by_measured" if measured else "haze.by_estimated")
    return text("haze.rule", days=text.count("day", rule.days), extent=rule.extent, threshold=level, means=means)


def edge_words(snapshot: Snapshot, episode: pd.Series, text: Text) -> str:
    """Empty unless the episode touches a day without a map."""
    parts = [text("haze.open_start")] if episode["open_start"] else []
    if episode["open_end"]:
        parts.append(text("haze.still_going" if episode["end"].date() == snapshot.days[-1] else "haze.open_end"))
    return " · ".join(parts)


def episode_table(snapshot: Snapshot, episodes: pd.DataFrame, span: Period, text: Text) -> Table:
    """Of rows of `episodes_between`, as people read them."""
    worded = episodes.assign(
        basis=episodes["highest_is_measured"].map({True: text("common.measured"), False: text("common.estimated")}),
        note=[edge_words(snapshot, episode, text) or None for _, episode in episodes.iterrows()],
    )
    names = ("start", "peak", "end", "days", "cities", "people", "worst_city", "highest", "basis", "note")
    columns = {name: (name, text(f"column.{name}")) for name in names}
    return Table.of_filled(worded.reset_index(drop=True), columns, text, file_marks(snapshot, text, span))
