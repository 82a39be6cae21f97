"""The workspace's comparison of models. It ends with the last whole month, so it is remade about monthly.

The maps' model and the baseline bring the maps' own trials, and the others are scored on those folds and rows.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from pm25core.dates import Span, month_start
from pm25core.errors import UsageError
from pm25core.fingerprint import Fingerprint, digest, digest_bytes
from pm25core.models import BASELINE, DEFAULT, Model, model_class
from pm25core.models.search import evenly
from pm25core.models.splitters import DISTANCE, SITE
from pm25core.pipeline.evaluate.held_out import Scorer
from pm25core.pipeline.match.station_table import Matcher
from pm25core.reasons import Reason
from pm25core.slots import Slot
from pm25core.store import comparisons, results
from pm25core.store.database import Database, get_meta, set_meta
from pm25core.store.records import ComparisonRecord
from pm25core.validation.comparison import Comparison
from pm25core.validation.crossval import OutOfFold, Split
from pm25core.validation.preparing import choose_covariates
from pm25core.workspace.open import Workspace

_METHOD = 1
# A large network is compared on its latest days, so that the cost is bounded.
_MOST_ROWS = 40_000
_COEFFICIENT_ROWS = 5000
# Less than this of an archive's first month is not worth waiting for its end.
_LEAST_DAYS = 14
# In `meta`: the inputs that were last looked at; empty while a comparison is being made.
LOOKED_AT = "comparison inputs"
_OF_THE_MAPS = {DISTANCE: DISTANCE, SITE: SITE, "station": SITE}
Study = Callable[[Comparison], dict[str, pd.DataFrame]]  # the tables to keep of a comparison, while its models exist


def compare_models(workspace: Workspace, matcher: Matcher, scorer: Scorer, remake: bool, study: Study) -> bool:
    """Make the comparison if its inputs changed, or with `remake` if a method did. Returns whether one was made."""
    db = workspace.db
    stored = comparisons.load_comparison(db)
    is_outdated = stored and any(each["method"] < model_class(each["model"]).method for each in stored.results)
    if remake and stored and (is_outdated or not comparisons.has_study(db)):
        comparisons.forget_comparison(db)  # so that the next run goes on, if this one gives way
        stored = None
    elif comparison_inputs(workspace, matcher) == get_meta(db, LOOKED_AT):
        return False
    set_meta(db, LOOKED_AT, "")
    made = _compare(workspace, matcher, stored, scorer, study)
    set_meta(db, LOOKED_AT, comparison_inputs(workspace, matcher))
    return made


def comparison_inputs(workspace: Workspace, matcher: Matcher) -> str:
    """A cheap digest that changes whenever the comparison may have."""
    span = _span(workspace)
    return _fingerprint(workspace, span and matcher.comparison_inputs(*span))


def _compare(
    workspace: Workspace, matcher: Matcher, stored: ComparisonRecord | None, scorer: Scorer, study: Study
) -> bool:
    """Compare, unless the rows themselves are unchanged: final weather, say, mostly repeats the preliminary."""
    span = _span(workspace)
    table, offered = matcher.comparison_table(*span) if span else (pd.DataFrame(), [])
    if table.empty or table["pm25"].isna().all():
        comparisons.forget_comparison(workspace.db)
        return False
    table = table[table["day"] >= table.loc[table["pm25"].notna(), "day"].sort_values().iloc[-_MOST_ROWS:].min()]
    fingerprint = _fingerprint(
        workspace, [offered, digest_bytes(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())]
    )
    if stored and stored.fingerprint == fingerprint:
        return False

    indirect = table[table["pm25"].isna()]
    table = table.drop(indirect.index).reset_index(drop=True)
    settings = workspace.settings
    chosen = settings.model
    if chosen.covariates == "auto":
        covariates, left_out = choose_covariates(table, offered, gridded=matcher.catalogue.variables)
    else:
        covariates, left_out = chosen.covariates, {}
    rivals = [name for name in settings.comparison.models if name not in (DEFAULT, chosen.name)]
    # With nothing to regress on, a regression is only a poorer way to interpolate than the baseline.
    idle = [name for name in rivals if model_class(name).uses_covariates and not covariates]
    models = {name: dict[str, object]() for name in [*settings.comparison.models, DEFAULT] if name not in idle}
    models[chosen.name] = chosen.parameters
    # With a covariate that only the monitors' tables have, it is not the model that makes the maps.
    ungridded = [name for name in covariates if name not in matcher.catalogue.variables]
    is_as_mapped = not (ungridded and model_class(chosen.name).uses_covariates)
    splits = []
    for scheme in dict.fromkeys(settings.comparison.schemes):
        with suppress(UsageError):  # it cannot split these rows
            if scheme in _OF_THE_MAPS:
                splits.append(_as_the_maps(scorer, scheme, table, indirect, chosen.name if is_as_mapped else None))
            else:
                splits.append(Split.of(scheme, table, indirect))
    comparison = _resumed(
        workspace.db,
        digest([fingerprint, [model_class(name).method for name in models]]),
        splits,
        partial(Comparison, table, models, covariates, workers=scorer.workers, indirect=indirect),
    )
    for name in idle:
        comparison.leave_out(name, Reason("no_covariate_to_regress_on"))
    outcomes = comparison.results()
    for each in outcomes:
        if each["model"] == chosen.name and not is_as_mapped:
            each["not_in_maps"] = ungridded
    record = ComparisonRecord(
        fingerprint=fingerprint,
        first_day=table["day"].min(),
        last_day=table["day"].max(),
        covariates=list(covariates),
        left_out=left_out,
        results=outcomes,
        details={name: _details(entry.model, table) for name, entry in comparison.entries.items() if entry.model},
    )
    predictions = list(comparison.predictions.values())
    comparisons.save_comparison(
        workspace.db, record, predictions, table[["station_id", "time_local", "pm25", *offered]], study(comparison)
    )
    return True


def _fingerprint(workspace: Workspace, rows: object) -> str:
    settings = workspace.settings
    return Fingerprint.of(
        "comparison",
        _METHOD,
        settings=settings.comparison.model_dump(include={"models", "schemes"}),
        model=settings.model.model_dump(include={"name", "covariates", "parameters"}),
        rows=rows,
    ).inputs


def _span(workspace: Workspace) -> Span | None:
    """The months to compare. Until a month has ended, they run to the latest map."""
    days = [slot.day for slot in results.load_maps(workspace.db)]
    months = workspace.settings.comparison.months
    if not (days and months):
        return None
    month_ended = month_start(days[-1] + timedelta(1)) - timedelta(1)
    last = month_ended if (month_ended - days[0]).days >= _LEAST_DAYS else days[-1]
    return month_start(last, 1 - months), last


def _as_the_maps(scorer: Scorer, scheme: str, table: pd.DataFrame, indirect: pd.DataFrame, model: str | None) -> Split:
    """The folds and sample of the maps' own score, with the estimates of the baseline, and of `model`."""
    rows, design = scorer.sample(_OF_THE_MAPS[scheme], (table["day"].min().date(), table["day"].max().date()))
    times = rows["slot"].map({key: Slot.parse(key).start_local for key in rows["slot"].unique()})
    rows = rows.set_index(["station_id", pd.DatetimeIndex(times)])
    rows = rows.reindex(pd.MultiIndex.from_frame(table[["station_id", "time_local"]])).reset_index(drop=True)
    if rows["estimate"].isna().all():
        raise UsageError("No monitor has another beside it.")
    columns = {BASELINE: ["baseline", "baseline_lower", "baseline_upper"]}
    if model:
        columns[model] = ["estimate", "lower", "upper"]
    known = {
        name: OutOfFold(rows[own].astype(float).set_axis(["pm25", "lower", "upper"], axis="columns"))
        for name, own in columns.items()
    }
    numbers = scorer.folds.numbers(_OF_THE_MAPS[scheme], pd.concat([table["station_id"], indirect["station_id"]]))
    return Split(scheme, numbers, np.append(rows["estimate"].notna(), np.zeros(len(indirect), bool)), design, known)


def _resumed(db: Database, fingerprint: str, splits: list[Split], compare: Callable[..., Comparison]) -> Comparison:
    """Each model's estimates are kept as they are finished, so a comparison that gave way goes on where it was."""
    # Schemes that have the same folds and rows have one key, and are scored once.
    keys = {
        split.scheme: digest([fingerprint, digest_bytes(split.folds.tobytes(), split.is_scored.tobytes())])
        for split in splits
    }
    known = {
        keys[split.scheme]: {
            name: OutOfFold(*part) for name, part in comparisons.load_parts(db, keys[split.scheme]).items()
        }
        | dict(split.known)
        for split in splits
    }

    def keep(comparison: Comparison, scheme: str, name: str) -> None:
        outcome = comparison.entries[name].held_out.get(scheme)
        if outcome and name not in known[keys[scheme]]:
            known[keys[scheme]][name] = outcome
            comparisons.save_part(db, keys[scheme], name, outcome.estimates, outcome.fallbacks)

    return compare([replace(split, known=known[keys[split.scheme]]) for split in splits], on_scored=keep)


def _details(model: Model, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A model's own tables, and each station's mean of the terms that vary from place to place."""
    days = table["day"].unique()
    count = max(len(days) * _COEFFICIENT_ROWS // len(table), 1)
    sample = table[table["day"].isin(days[evenly(len(days), count)])]
    local = model.coefficients(sample).groupby(sample["station_id"]).mean().dropna(how="all")
    return model.tables if local.empty else model.tables | {"local": local.reset_index()}
