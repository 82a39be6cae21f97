"""A slot's estimates: the tuned model, with the monitors-only baseline wherever it gives none."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.analysis.uncertainty import chance_above
from pm25core.errors import CannotFit
from pm25core.models import Model, make_model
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


class Tuner:
    """Tunes a model once for each set of inputs, and remembers the result in the database."""

    def __init__(self, workspace: Workspace, matcher: Matcher) -> None:
        self._workspace, self._matcher = workspace, matcher
        self._known: dict[str, results.Tuning] = {}

    def tuning(self, plan: TuningPlan, fold: Fold | None = None) -> results.Tuning:
        key = tuning_key(plan, fold)
        if key not in self._known:
            self._known[key] = results.load_tuning(self._workspace.db, key) or self._tune(plan, fold)
        return self._known[key]

    def _tune(self, plan: TuningPlan, fold: Fold | None) -> results.Tuning:
        chosen = self._workspace.settings.model
        model = make_model(plan.model, plan.covariates, **(chosen.parameters if plan.model == chosen.name else {}))
        try:
            model.fit(training_rows(self._matcher.table(*plan.span), fold))
            tuning = results.Tuning(model.parameters, dict(model.fallbacks))
        except CannotFit as reason:
            tuning = results.Tuning(None, {f"{plan.model} could not be tuned: {reason}": 1})
        results.save_tuning(
            self._workspace.db, tuning, {} if fold else model.tables, fingerprint=tuning_key(plan, fold),
            model=plan.model, covariates=list(plan.covariates), first_day=plan.span[0], last_day=plan.span[1],
            fold=fold.number if fold else None,
        )  # fmt: skip
        return tuning


def tuning_key(plan: TuningPlan, fold: Fold | None) -> str:
    return digest(plan.fingerprint, fold.station_ids) if fold else plan.fingerprint


def training_rows(table: pd.DataFrame, fold: Fold | None) -> pd.DataFrame:
    return table[~table["station_id"].isin(fold.station_ids)] if fold else table


@dataclass
class SlotEstimator:
    tuner: Tuner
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
        tuning = self.tuner.tuning(plan, self.fold)
        if tuning.parameters is None:
            self._notes.update(tuning.fallbacks)
            return None
        try:
            return make_model(plan.model, plan.covariates, **tuning.parameters).fit(self._rows)
        except CannotFit as reason:
            self._notes[f"{plan.model} could not be fitted: {reason}"] += 1
            return None
