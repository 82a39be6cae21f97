"""A slot's estimates: the tuned model, with the monitors-only baseline wherever it gives none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pm25core.analysis.uncertainty import chance_above
from pm25core.errors import CannotFit
from pm25core.models import Model, make_model
from pm25core.parallel import Job, Workers
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import MapPlan, TuningPlan, digest
from pm25core.pipeline.workspace import Workspace
from pm25core.store import results
from pm25core.store.mapfiles import Source
from pm25core.variables import VARIABLES


@dataclass(frozen=True)
class Fold:
    """Stations withheld from every step, tuning included."""

    number: int
    station_ids: tuple[str, ...]


Tunings = dict[TuningPlan, results.Tuning]  # of a map's model and of its baseline


class Tuner:
    """Tunes a model once for each set of inputs, and remembers the result in the database."""

    def __init__(self, workspace: Workspace, matcher: Matcher) -> None:
        self._workspace, self._matcher = workspace, matcher
        self._known: dict[str, results.Tuning] = {}

    def tunings(self, plan: MapPlan, fold: Fold | None = None) -> Tunings:
        self.prepare([plan], [fold], Workers(), "")
        return {each: self._known[tuning_key(each, fold)] for each in (plan.tuning, plan.baseline)}

    def prepare(self, plans: list[MapPlan], folds: Sequence[Fold | None], workers: Workers, description: str) -> None:
        """Do all the tuning that these maps still need."""
        db, missing = self._workspace.db, []
        distinct = dict.fromkeys(each for plan in plans for each in (plan.tuning, plan.baseline))
        for plan, fold in product(distinct, folds):
            if tuning := self._known.get(key := tuning_key(plan, fold)) or results.load_tuning(db, key):
                self._known[key] = tuning
            else:
                missing.append((plan, fold))
        for (plan, fold), (tuning, tables) in workers.each(missing, self._job, description):
            results.save_tuning(
                db, tuning, {} if fold else tables, fingerprint=tuning_key(plan, fold), model=plan.model,
                covariates=list(plan.covariates), first_day=plan.span[0], last_day=plan.span[1],
                fold=fold.number if fold else None,
            )  # fmt: skip
            self._known[tuning_key(plan, fold)] = tuning

    def _job(self, wanted: tuple[TuningPlan, Fold | None]) -> Job[tuple[results.Tuning, dict[str, pd.DataFrame]]]:
        (plan, fold), chosen = wanted, self._workspace.settings.model
        rows = training_rows(self._matcher.table(*plan.span), fold)
        return partial(_tune, plan, chosen.parameters if plan.model == chosen.name else {}, rows)


def _tune(
    plan: TuningPlan, given: dict[str, Any], rows: pd.DataFrame
) -> tuple[results.Tuning, dict[str, pd.DataFrame]]:
    model = make_model(plan.model, plan.covariates, **given)
    try:
        model.fit(rows)
    except CannotFit as reason:
        return results.Tuning(None, {f"{plan.model} could not be tuned: {reason}": 1}), model.tables
    return results.Tuning(model.parameters, dict(model.fallbacks)), model.tables


def tuning_key(plan: TuningPlan, fold: Fold | None) -> str:
    return digest(plan.fingerprint, fold.station_ids) if fold else plan.fingerprint


def training_rows(table: pd.DataFrame, fold: Fold | None) -> pd.DataFrame:
    return table[~table["station_id"].isin(fold.station_ids)] if fold else table


@dataclass
class SlotEstimator:
    tunings: Tunings
    plan: MapPlan
    table: pd.DataFrame  # the matched rows of the plan's span
    fold: Fold | None = None
    _notes: Counter[str] = field(default_factory=Counter)

    @cached_property
    def model(self) -> Model | None:
        return self._fitted(self.plan.tuning)

    @cached_property
    def baseline(self) -> Model:
        """Raises CannotFit where there is no reading at all."""
        same = self.plan.baseline == self.plan.tuning
        baseline = self.model if same else self._fitted(self.plan.baseline)
        return baseline or make_model("idw").fit(self._rows)

    @property
    def fallbacks(self) -> Counter[str]:
        used = {id(model): model for name in ("model", "baseline") if (model := self.__dict__.get(name))}
        return sum((model.fallbacks for model in used.values()), Counter(self._notes))

    def estimate(self, targets: pd.DataFrame) -> pd.DataFrame:
        """`pm25`, `source` and whatever else the model gives. No concentration is negative."""
        estimates = self.model.predict(targets) if self.model else pd.DataFrame({"pm25": np.nan}, targets.index)
        values = estimates.to_numpy(copy=True)
        wild = np.abs(values[:, 0]) > VARIABLES["pm25"].high
        self._notes += Counter({"impossible estimate: the monitors alone stood in": int(wild.sum())})
        unmapped = np.isnan(values[:, 0]) | wild
        if unmapped.any():
            values[unmapped] = self.baseline.predict(targets[unmapped]).reindex(columns=estimates.columns)
        covariates = self.model.covariates if self.model else []
        retrieved = ~np.isnan(targets["aod"].to_numpy()) if "aod" in covariates else False
        source = np.where(retrieved, Source.MODEL_WITH_SATELLITE, Source.MODEL_WITHOUT_SATELLITE)
        source = np.where(unmapped | (not covariates), Source.MONITORS_ONLY, source)
        columns = ["pm25", "source", *estimates.columns[1:]]
        bands = pd.DataFrame(np.insert(np.maximum(values, 0), 1, source, axis=1), targets.index, columns)
        if "lower" in bands and (limit := self.plan.daily_limit) is not None:
            bands["exceedance"] = chance_above(bands["lower"].to_numpy(), bands["upper"].to_numpy(), limit)
        return bands

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return training_rows(self.table, self.fold)

    def _fitted(self, plan: TuningPlan) -> Model | None:
        tuning = self.tunings[plan]
        if tuning.parameters is None:
            self._notes.update(tuning.fallbacks)
            return None
        try:
            return make_model(plan.model, plan.covariates, **tuning.parameters).fit(self._rows)
        except CannotFit as reason:
            self._notes[f"{plan.model} could not be fitted: {reason}"] += 1
            return None
