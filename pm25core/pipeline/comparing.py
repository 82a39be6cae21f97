"""The workspace's comparison of models. It ends with the last whole month, so it is remade about monthly."""

from datetime import date, timedelta

import pandas as pd

from pm25core.errors import UsageError
from pm25core.models import Model
from pm25core.models.search import evenly
from pm25core.models.splitters import folds
from pm25core.parallel import Workers
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import Span, digest
from pm25core.pipeline.workspace import Workspace
from pm25core.slots import month_start
from pm25core.store import comparisons
from pm25core.store.database import get_meta, set_meta
from pm25core.validation.comparison import Comparison
from pm25core.validation.metrics import as_plain
from pm25core.validation.preparing import choose_covariates

# A large network is compared on its latest days, so that the cost is bounded.
_MOST_ROWS = 40_000
_COEFFICIENT_ROWS = 5000
_LOOKED_AT = "comparison inputs"


def refresh_comparison(workspace: Workspace, matcher: Matcher, mapped_days: set[date], workers: Workers) -> bool:
    """Returns whether a comparison was made."""
    settings = workspace.settings
    span = _span(mapped_days, settings.comparison.months) if mapped_days and settings.comparison.months else None
    inputs = digest(settings.comparison, settings.model, span and matcher.comparison_digest(*span))
    if inputs == get_meta(workspace.db, _LOOKED_AT):
        return False
    set_meta(workspace.db, _LOOKED_AT, "")  # in case the run is killed in between
    made = _compare(workspace, matcher, span, workers)
    set_meta(workspace.db, _LOOKED_AT, inputs)
    return made


def _compare(workspace: Workspace, matcher: Matcher, span: Span | None, workers: Workers) -> bool:
    """Only if the rows themselves have changed: final weather, say, mostly repeats the preliminary."""
    settings = workspace.settings
    table, offered = matcher.comparison_table(*span) if span else (pd.DataFrame(), [])
    if table.empty:
        comparisons.forget_comparison(workspace.db)
        return False
    table = table[table["day"] >= table["day"].sort_values().iloc[-_MOST_ROWS:].min()]
    chosen = settings.model
    rows_digest = int(pd.util.hash_pandas_object(table, index=False).sum())
    fingerprint = digest(settings.comparison, chosen.name, chosen.covariates, chosen.parameters, offered, rows_digest)
    if fingerprint == comparisons.comparison_fingerprint(workspace.db):
        return False
    covariates, left_out = choose_covariates(table, offered) if chosen.covariates == "auto" else (chosen.covariates, {})
    models = {name: dict[str, object]() for name in settings.comparison.models} | {chosen.name: chosen.parameters}
    schemes = [scheme for scheme in settings.comparison.schemes if _can_split(table, scheme)]
    comparison = Comparison(table, models, covariates, schemes, workers)
    about = {
        "fingerprint": fingerprint,
        "first_day": table["day"].min(),
        "last_day": table["day"].max(),
        "covariates": list(covariates),
        "left_out": left_out,
        "results": as_plain(comparison.results()),
    }
    details = {name: _details(entry.model, table) for name, entry in comparison.entries.items() if entry.model}
    inputs = table[["station_id", "time", "pm25", *offered]]
    comparisons.save_comparison(workspace.db, about, list(map(comparison.predictions, schemes)), details, inputs)
    return True


def _span(mapped_days: set[date], months: int) -> Span:
    """Until a month has ended, it runs to the latest map."""
    latest = max(mapped_days)
    month_ended = month_start(latest + timedelta(1)) - timedelta(1)
    last = month_ended if (month_ended - min(mapped_days)).days >= 14 else latest
    return month_start(last, 1 - months), last


def _can_split(table: pd.DataFrame, scheme: str) -> bool:
    try:
        folds(table, scheme)
    except UsageError:
        return False
    return True


def _details(model: Model, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Its own tables, and each station's mean of the terms that vary from place to place."""
    days = table["day"].unique()
    sample = table[table["day"].isin(days[evenly(len(days), max(len(days) * _COEFFICIENT_ROWS // len(table), 1))])]
    local = model.coefficients(sample).groupby(sample["station_id"]).mean().dropna(how="all")
    return model.tables | ({} if local.empty else {"local": local.reset_index()})
