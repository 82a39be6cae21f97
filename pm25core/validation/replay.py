"""Forecasts of a table's own days, each made from what was known before it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pm25core.analysis.accuracy import rmse
from pm25core.analysis.outlook import skill_by_lead
from pm25core.errors import UsageError
from pm25core.models.forecast.damped import damped, kept_after_a_day
from pm25core.models.forecast.features import Terms, group_means
from pm25core.models.forecast.lead import Cases, LeadModel, question_for
from pm25core.models.forecast.panel import Panel
from pm25core.progress import Track, untracked

FIRST_DAY = 90
_LEAST_DAYS = 14
_REFIT_DAYS = 30
_MOST_REFITS = 24  # a longer table is refitted less often


def replay(
    panel: Panel,
    leads: Sequence[int] = (1, 2, 3),
    weather_errors: bool = False,
    groups: pd.DataFrame | None = None,
    first: int | None = None,
    track: Track = untracked,
) -> pd.DataFrame:
    """A row for each `place`, `day` and `lead`: the forecast, its range, what was `measured`, and two baselines.

    Places are monitors, or the columns of `groups`, which says of each site whether it is a member. Forecasts start
    after the day at position `first`: by default the ninetieth, or half-way through a shorter table.
    """
    if len(panel) <= _LEAST_DAYS:
        raise UsageError(f"A replay needs at least {_LEAST_DAYS} days; the table has {len(panel) - 1}.")
    first = first or min(FIRST_DAY, len(panel) // 2)
    step = max(_REFIT_DAYS, -((first - len(panel)) // _MOST_REFITS))
    terms = Terms(panel)
    parts: list[pd.DataFrame] = []
    for lead in track(leads, "Replaying forecasts"):
        parts += _replay_lead(terms, lead, range(first, len(panel) - lead, step), weather_errors, groups)
    return pd.concat(parts, ignore_index=True).dropna(subset="pm25")


def replay_skill(replayed: pd.DataFrame) -> pd.DataFrame:
    """By lead, on the rows that persistence can forecast too."""
    rows = replayed.dropna(subset=["measured", "persistence"])
    if rows.empty:
        raise UsageError("No monitor has readings on days close enough together to score a forecast.")
    skill = skill_by_lead(rows, np.inf).drop(columns=["hits", "misses", "false_alarms"])
    return skill.assign(damped_rmse=[rmse(each["measured"], each["damped"]) for _, each in rows.groupby("lead")])


def _replay_lead(
    terms: Terms, lead: int, refits: range, weather_errors: bool, groups: pd.DataFrame | None
) -> Iterator[pd.DataFrame]:
    panel = terms.panel
    members = None if groups is None else groups.to_numpy(bool)
    places = panel.sites if groups is None else groups.columns
    every: Cases | None = None
    for start in refits:
        question = question_for(panel, start, lead, until=start)
        if every is None or every.question != question:
            every = Cases.of(terms, question, np.arange(len(panel) - lead), weather_errors)
        model = LeadModel(every.take(slice(start - lead + 1)))
        cases = every.take(slice(start, start + refits.step))
        columns = {
            "measured": cases.measured,
            "pm25": model.forecast(cases),
            "persistence": panel.pm25[cases.origins],
            "damped": damped(terms, cases.origins, question, kept_after_a_day(terms, start)),
        }
        elapsed = cases.elapsed
        if members is not None:
            elapsed = elapsed.of_groups(members, columns["pm25"])
            columns = {name: group_means(values, members) for name, values in columns.items()}
        columns |= model.ranges(members).around(columns["pm25"], elapsed, cases.unrest)
        yield cases.table(columns, places)
