"""The job that estimates some slots' readings, each with a fold withheld. It needs no workspace."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.columns import EVIDENCE, FLAG, HELD_OUT, MATCHED
from pm25core.errors import CannotFit
from pm25core.grid import Grid
from pm25core.models.points import squared_distances
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.plan import MapPlan
from pm25core.pipeline.maps.tune import Fold, Tunings

_BASELINE_COLUMNS = {"pm25": "baseline", "lower": "baseline_lower", "upper": "baseline_upper"}


class Trial(NamedTuple):
    """One slot's map, made without one fold."""

    plan: MapPlan
    fold: Fold
    without_aod: MapPlan | None

    @property
    def plans(self) -> list[MapPlan]:
        return [self.plan, self.without_aod] if self.without_aod else [self.plan]


@dataclass(frozen=True)
class Scoring:
    """`table` has the matched rows of all the trials' windows. Gives `HELD_OUT` with each row's `slot`."""

    grid: Grid
    trials: list[tuple[Trial, Tunings]]
    table: pd.DataFrame
    on_map: list[str]

    def __call__(self) -> pd.DataFrame:
        table = self.table
        days = table["day"].to_numpy("datetime64[D]")
        is_reading = table["pm25"].notna().to_numpy()
        is_on_map = table["station_id"].isin(self.on_map).to_numpy()
        places = table[["x_km", "y_km"]].to_numpy()
        withholds = {fold: fold.withholds(table) for fold in {trial.fold for trial, _ in self.trials}}
        parts = []
        # A fold's slots in turn, since they share most of the work on their sites.
        for trial, tunings in sorted(self.trials, key=lambda each: each[0].fold.number):
            plan = trial.plan
            withheld = withholds[trial.fold]
            of_slot = is_reading & (table["time_local"].to_numpy() == np.datetime64(plan.slot.start_local))
            scored = of_slot & withheld & is_on_map
            if not scored.any():
                continue
            in_window = (days >= np.datetime64(plan.window[0])) & (days <= np.datetime64(plan.window[1]))
            try:
                columns = self._estimates(trial, tunings, table[in_window & ~withheld], table[scored])
            except CannotFit:  # no other monitor has a reading
                continue
            if (kept := of_slot & ~withheld).any():
                columns["nearest_km"] = np.sqrt(squared_distances(places[scored], places[kept]).min(axis=1))
            parts.append(pd.DataFrame(columns | {"slot": plan.slot.key}))
        return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=[*HELD_OUT.names, "slot"])

    def _estimates(
        self, trial: Trial, tunings: Tunings, training: pd.DataFrame, readings: pd.DataFrame
    ) -> dict[str, np.ndarray]:
        unknown = {*EVIDENCE, FLAG} - set(trial.plan.tuning.covariates)
        known = [name for name in MATCHED.variables_in(readings) if name not in unknown]
        # At the centre of the station's cell, since that is the value which a reader takes from the map.
        east, north = self.grid.centres(readings["cell"].to_numpy())
        given = {name: readings[name].to_numpy() for name in ("time_local", *known)}
        targets = pd.DataFrame(given | {"x_km": east / 1000, "y_km": north / 1000})
        estimator = SlotEstimator(tunings, trial.plan, training)
        baseline = estimator.baseline.predict(targets)
        columns = {
            new: np.maximum(baseline[name].to_numpy(), 0) for name, new in _BASELINE_COLUMNS.items() if name in baseline
        }
        columns |= {str(name): values.to_numpy() for name, values in estimator.estimate(targets).items()}
        columns["estimate"] = columns.pop("pm25")
        if trial.without_aod:
            blind = SlotEstimator(tunings, trial.without_aod, training)
            columns["without_aod"] = blind.estimate(targets)["pm25"].to_numpy()
        about = {"station_id": "station_id", "day": "day", "measured": "pm25"}
        return columns | {new: readings[name].to_numpy() for new, name in about.items()}
