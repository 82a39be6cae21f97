"""Haze episodes: runs of days on which much of the region is above a threshold."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class EpisodeRule:
    threshold: float  # µg/m³, for a city's daily mean
    extent: float = 0.25  # share of the cities
    days: int = 2


def find_episodes(city_days: pd.DataFrame, rule: EpisodeRule) -> pd.DataFrame:
    """One row an episode: `start`, `peak`, `end`, `days`, `highest` city mean and the `cities` above."""
    means = city_days.pivot(index="day", columns="city_id", values="estimate_mean").dropna(how="all")
    means = means.asfreq("D")
    above = means > rule.threshold
    hazy = above.sum(axis="columns") >= (rule.extent * means.count(axis="columns")).clip(lower=1)
    runs = (run for _, run in means[hazy].groupby((~hazy).cumsum()[hazy]) if len(run) >= rule.days)
    rows = [
        (run.index[0], run.mean(axis="columns").idxmax(), run.index[-1], len(run), run.max(axis=None),
         int(above.loc[run.index].any().sum()))
        for run in runs
    ]  # fmt: skip
    return pd.DataFrame(rows, columns=["start", "peak", "end", "days", "highest", "cities"])
