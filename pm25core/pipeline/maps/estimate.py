"""A slot's estimates: the tuned model, with the monitors-only baseline wherever it gives none."""

import threading
from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.columns import FLAG, QUALITY_CODES
from pm25core.distribution import Distribution, to_sqrt
from pm25core.errors import CannotFit
from pm25core.models import Model, make_model
from pm25core.models.fusion.plumes import Plumes
from pm25core.pipeline.maps.plan import MapPlan, TuningPlan
from pm25core.pipeline.maps.tune import Tunings
from pm25core.reasons import Reason
from pm25core.store.mapfiles import CellSource
from pm25core.variables import VARIABLES

# Threads share a large map's cells, and only one may fit the baseline.
_FALLING_BACK = threading.Lock()
_KM = ["x_km", "y_km"]


class SlotEstimator:
    """`rows` are the matched ones of the plan's window. Each model is fitted when it is first needed."""

    def __init__(self, tunings: Tunings, plan: MapPlan, rows: pd.DataFrame) -> None:
        self.plan = plan
        self.rows = rows
        self._tunings = tunings
        self._fitted: list[Model] = []
        self._own_fallbacks: Counter[Reason] = Counter()

    @cached_property
    def model(self) -> Model | None:
        """None where it cannot be fitted."""
        return self._fit(self.plan.tuning)

    @cached_property
    def baseline(self) -> Model:
        """Kriging, or else inverse distance. Raises CannotFit where there is no reading at all."""
        kriging = self.model if self.plan.baseline == self.plan.tuning else self._fit(self.plan.baseline)
        if kriging:
            return kriging
        simplest = make_model("idw").fit(self.rows)
        self._fitted.append(simplest)
        return simplest

    @property
    def fallbacks(self) -> Counter[Reason]:
        """Those needed so far."""
        return sum((model.fallbacks for model in self._fitted), +self._own_fallbacks)

    @property
    def readings(self) -> pd.DataFrame:
        """The rows that have PM2.5 from a monitor."""
        return self.rows[self.rows["pm25"].notna()]

    def verdicts(self) -> pd.DataFrame:
        """`VERDICTS` and `station_id`, for the slot's readings that stood out."""
        found = (self.model or self.baseline).verdicts(self.plan.slot.start_local)
        return found.assign(station_id=self.rows["station_id"].to_numpy()[found.index.to_numpy(int)]).round(2)

    def estimate(self, targets: pd.DataFrame) -> pd.DataFrame:
        """`pm25`, `source` and whatever else the model gives. No concentration is negative."""
        estimates = self.model.predict(targets) if self.model else pd.DataFrame({"pm25": np.nan}, targets.index)
        bands = {str(name): values.to_numpy(copy=True) for name, values in estimates.items()}
        impossible = np.abs(bands["pm25"]) > VARIABLES["pm25"].high
        unmapped = np.isnan(bands["pm25"]) | impossible
        if unmapped.any():
            with _FALLING_BACK:
                self._own_fallbacks[Reason("impossible_estimate")] += int(impossible.sum())
                baseline = self.baseline
            stand_in = baseline.predict(targets[unmapped])
            for name, values in bands.items():
                values[unmapped] = stand_in.get(name, np.nan)
        if self._suspects_left_out:
            reached, misses, shares = self._suspects_left_out.at(targets[_KM].to_numpy())
            for name in bands.keys() & {"pm25", "lower", "upper"}:
                bands[name][reached] = np.maximum(to_sqrt(bands[name][reached]) + shares * misses, 0) ** 2
        bands = {name: np.maximum(values, 0) for name, values in bands.items()}
        bands = {"pm25": bands.pop("pm25"), "source": self._sources(targets, unmapped), **bands}
        if "lower" in bands and self.plan.daily_limit is not None:
            bands["exceedance"] = Distribution.of(bands).chance_above(self.plan.daily_limit)
        return pd.DataFrame(bands, targets.index, copy=False)

    @cached_property
    def _suspects_left_out(self) -> Plumes | None:
        """What draws the slot's suspect readings, if the model left those out."""
        if self.model and self.model.uses_evidence:
            return None
        readings = self.readings[self.readings["time_local"] == self.plan.slot.start_local]
        suspects = readings[readings[FLAG] == QUALITY_CODES["suspect"]]
        if suspects.empty:
            return None
        with _FALLING_BACK:
            expected = (self.model or self.baseline).predict(suspects)["pm25"]
        expected = expected.reindex(readings.index).fillna(readings["pm25"])
        roots = (to_sqrt(values.to_numpy()) for values in (readings["pm25"], expected))
        return Plumes.in_own_places(readings[_KM].to_numpy(), *roots)

    def _sources(self, targets: pd.DataFrame, unmapped: np.ndarray) -> np.ndarray:
        covariates = self.model.covariates if self.model else []
        sources = np.full(
            len(targets), float(CellSource.MODEL_WITHOUT_SATELLITE if covariates else CellSource.MONITORS_ONLY)
        )
        if "aod" in covariates:
            sources[targets["aod"].notna().to_numpy()] = CellSource.MODEL_WITH_SATELLITE
        sources[unmapped] = CellSource.MONITORS_ONLY
        return sources

    def _fit(self, plan: TuningPlan) -> Model | None:
        tuning = self._tunings[plan]
        if tuning.parameters is None:
            self._own_fallbacks.update(tuning.fallbacks)
            return None
        try:
            model = make_model(plan.model, plan.covariates, **tuning.parameters).fit(self.rows)
        except CannotFit as reason:
            self._own_fallbacks[Reason("fit_failed", model=plan.model, reason=reason)] += 1
            return None
        self._fitted.append(model)
        return model
