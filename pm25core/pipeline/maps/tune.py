"""Tuning a model on the months before a map, once for each set of inputs."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from pm25core.dates import Span
from pm25core.errors import CannotFit
from pm25core.fingerprint import digest
from pm25core.models import make_model
from pm25core.parallel import Job, Workers
from pm25core.pipeline.maps.plan import MapPlan, TuningPlan
from pm25core.pipeline.match.station_table import Matcher
from pm25core.reasons import Reason
from pm25core.store import results
from pm25core.store.records import TuningRecord
from pm25core.workspace.open import Workspace

Tunings = dict[TuningPlan, TuningRecord]  # of a map's model and of its baseline


@dataclass(frozen=True)
class Fold:
    """Stations withheld from every step, tuning included."""

    number: int = field(compare=False)
    station_ids: tuple[str, ...]
    heard: tuple[Span, ...]  # each one's first and last day with a reading

    def key_in(self, span: Span) -> str:
        """Of the stations that count in a span, so that one which joins or stops changes no other span's results."""
        return _digest_heard(self, span)

    def withholds(self, table: pd.DataFrame) -> np.ndarray:
        return table["station_id"].isin(self.station_ids).to_numpy()


@lru_cache(maxsize=1024)
def _digest_heard(fold: Fold, span: Span) -> str:
    members = zip(fold.station_ids, fold.heard, strict=True)
    return digest([name for name, (first, last) in members if first <= span[1] and span[0] <= last])


class Tuner:
    """Gives tunings from the database, and makes those that it lacks."""

    def __init__(self, workspace: Workspace, matcher: Matcher) -> None:
        self._workspace = workspace
        self._matcher = matcher
        self._known: dict[str, TuningRecord] = {}

    def tunings(self, plan: MapPlan, fold: Fold | None = None) -> Tunings:
        keys = {each: tuning_key(each, fold) for each in (plan.tuning, plan.baseline)}
        if any(key not in self._known for key in keys.values()):
            self.prepare([(plan, fold)], Workers(), "")
        return {each: self._known[key] for each, key in keys.items()}

    def prepare(self, maps: Iterable[tuple[MapPlan, Fold | None]], workers: Workers, description: str) -> None:
        """Do all the tuning that these maps still need, each without its fold."""
        db = self._workspace.db
        pairs = dict.fromkeys((each, fold) for plan, fold in maps for each in (plan.tuning, plan.baseline))
        missing = []
        # Folds whose stations all joined after a tuning's span share that tuning.
        for key, wanted in {tuning_key(*pair): pair for pair in pairs}.items():
            if tuning := self._known.get(key) or results.load_tuning(db, key):
                self._known[key] = tuning
            else:
                missing.append(wanted)
        for (plan, fold), tuning in workers.each(missing, self._job, description):
            key = tuning_key(plan, fold)
            # Diagnostics are kept for the published maps alone, and travel to no other process.
            self._known[key] = bare = replace(tuning, tables={})
            results.save_tuning(db, key, bare if fold else tuning, fold.number if fold else None)

    def _job(self, wanted: tuple[TuningPlan, Fold | None]) -> Job[TuningRecord]:
        plan, fold = wanted
        chosen = self._workspace.settings.model
        given = chosen.parameters if plan.model == chosen.name else {}
        table = self._matcher.training_table(*plan.span)
        return partial(_tune, plan, given, table[~fold.withholds(table)] if fold else table)


def tuning_key(plan: TuningPlan, fold: Fold | None = None) -> str:
    return digest([plan.fingerprint.key, fold.key_in(plan.span)]) if fold else plan.fingerprint.key


def _tune(plan: TuningPlan, given: dict[str, Any], rows: pd.DataFrame) -> TuningRecord:
    model = make_model(plan.model, plan.covariates, **given)
    record = partial(TuningRecord, plan.model, list(plan.covariates), *plan.span)
    try:
        model.fit(rows)
    except CannotFit as reason:
        return record(None, {Reason("tuning_failed", model=plan.model, reason=reason): 1}, model.tables)
    return record(model.parameters, dict(model.fallbacks), model.tables)
