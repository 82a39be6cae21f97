"""The job that estimates some slots' readings with each fold withheld. It needs no workspace."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pm25core.columns import EVIDENCE, FLAG, HELD_OUT, MATCHED
from pm25core.errors import CannotFit
from pm25core.grid import Grid
from pm25core.pipeline.evaluate.folds import Folds
from pm25core.pipeline.maps.estimate import SlotEstimator
from pm25core.pipeline.maps.plan import MapPlan
from pm25core.pipeline.maps.tune import Fold, Tunings


class SlotToScore(NamedTuple):
    plan: MapPlan
    without_aod: MapPlan | None
    tunings: dict[Fold, Tunings]


@dataclass(frozen=True)
class Scoring:
    """`table` has the matched rows of all the slots' windows. Gives each slot's `HELD_OUT` by distance, and by site."""

    grid: Grid
    slots: list[SlotToScore]
    table: pd.DataFrame
    folds: Folds

    def __call__(self) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        by_distance = self._held_out(self.slots, self.folds.by_distance)
        by_site = by_distance
        if not self.folds.are_one:
            by_site = self._held_out([slot._replace(without_aod=None) for slot in self.slots], self.folds.by_site)
        return list(zip(by_distance, by_site, strict=True))

    def _held_out(self, slots: list[SlotToScore], folds: list[Fold]) -> list[pd.DataFrame]:
        table = self.table.assign(on_map=self.table["station_id"].isin(self.folds.on_map))
        sheets = [_Sheet(slot, table, self.grid) for slot in slots]
        for fold in folds:
            withheld = fold.withholds(table)
            for sheet in sheets:
                sheet.estimate(fold, withheld)
        return [sheet.rows() for sheet in sheets]


class _Sheet:
    """One slot's readings, and their estimates as the folds give them."""

    def __init__(self, slot: SlotToScore, table: pd.DataFrame, grid: Grid) -> None:
        plan = slot.plan
        self._slot = slot
        self._table = table
        self._in_window = table["day"].between(*map(pd.Timestamp, plan.window)).to_numpy()
        self._is_reading = ((table["time_local"] == plan.slot.start_local) & table["pm25"].notna()).to_numpy()
        readings = table[self._is_reading].reset_index(drop=True)
        self._on_map = readings.pop("on_map").to_numpy()
        self._readings = readings.drop(
            columns=[name for name in (*EVIDENCE, FLAG) if name not in plan.tuning.covariates]
        )
        self._places = readings[["x_km", "y_km"]].to_numpy()
        # At the centre of the station's cell, since that is the value which a reader takes from the map.
        east, north = grid.centres(readings["cell"].to_numpy())
        targets = readings[["time_local", *MATCHED.variables_in(self._readings)]]
        self._targets = targets.assign(x_km=east / 1000, y_km=north / 1000)
        self._estimates: list[pd.DataFrame] = []
        self._beside = {name: np.full(len(readings), np.nan) for name in ("baseline", "nearest_km", "without_aod")}

    def estimate(self, fold: Fold, withheld_rows: np.ndarray) -> None:
        plan, without_aod, tunings = self._slot
        withheld = withheld_rows[self._is_reading]
        scored = withheld & self._on_map
        if not scored.any():
            return
        targets = self._targets[scored]
        training = self._table[self._in_window & ~withheld_rows]
        estimator = SlotEstimator(tunings[fold], plan, training)
        with suppress(CannotFit):  # no other monitor has a reading
            self._beside["baseline"][scored] = np.maximum(estimator.baseline.predict(targets)["pm25"].to_numpy(), 0)
            self._estimates.append(estimator.estimate(targets))
            if without_aod:
                blind = SlotEstimator(tunings[fold], without_aod, training)
                self._beside["without_aod"][scored] = blind.estimate(targets)["pm25"].to_numpy()
        if not withheld.all():
            self._beside["nearest_km"][withheld], _ = KDTree(self._places[~withheld]).query(self._places[withheld])

    def rows(self) -> pd.DataFrame:
        """`HELD_OUT`"""
        if not self._estimates:
            return pd.DataFrame(columns=HELD_OUT.names)
        estimates = pd.concat(self._estimates).rename(columns={"pm25": "estimate"})
        measured = self._readings[["station_id", "day"]].assign(measured=self._readings["pm25"], **self._beside)
        return estimates.join(measured).reindex(columns=HELD_OUT.names)
