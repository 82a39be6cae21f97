"""AOD's history, carried from run to run: a daily run then reads a few grids, and not three months of them."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import date

import numpy as np

from pm25core.models.fusion.aerosol import Aerosol, Anomalies
from pm25core.models.fusion.filling import Scene
from pm25core.pipeline.planning import digest
from pm25core.store.cache import ArrayCache


class SavedAerosol:
    """Its sums are whole numbers, so resuming from a saved day gives exactly what starting afresh would."""

    def __init__(
        self,
        cells: np.ndarray,
        anomalies_on: Callable[[int], Iterable[Anomalies]],
        saved: ArrayCache,
        history_digest: Callable[[date], str],
    ) -> None:
        self._aerosol, self._begun = Aerosol(len(cells), anomalies_on), False
        self._saved, self._history_digest = saved, history_digest
        self._cells_digest = hashlib.sha256(cells.tobytes()).hexdigest()

    def columns(self, day: date, scene: Scene, km: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The history of the first day that a run asks for is saved for the next run."""
        first, self._begun = not self._begun, True
        if first:
            self._resume_near(day)
        found = self._aerosol.columns(day.toordinal(), scene, slice(None), km)
        if first and (totals := self._aerosol.totals()).any():
            self._saved.save(str(day), self._digest(day), totals)
        return found

    def _resume_near(self, day: date) -> None:
        for other in sorted(map(date.fromisoformat, self._saved.names()), key=lambda other: abs(other - day)):
            if (totals := self._saved.load(str(other), self._digest(other))) is not None:
                self._aerosol.resume(other.toordinal(), totals)
                return

    def _digest(self, day: date) -> str:
        return digest(self._cells_digest, self._history_digest(day))
