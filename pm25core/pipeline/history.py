"""AOD's history, carried from run to run: a daily run then reads a few grids, and not three months of them."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import date

import numpy as np

from pm25core.models.fusion.aerosol import HISTORY_DAYS, Aerosol, Anomalies
from pm25core.models.fusion.filling import Scene
from pm25core.pipeline.planning import digest
from pm25core.store.cache import ArrayCache


class SavedAerosol(Aerosol):
    """Its sums are whole numbers, so resuming from a saved day gives exactly what starting afresh would."""

    def __init__(
        self,
        cells: np.ndarray,
        anomalies_on: Callable[[int], Iterable[Anomalies]],
        saved: ArrayCache,
        history_digest: Callable[[date], str],
    ) -> None:
        super().__init__(len(cells), anomalies_on)
        self._saved, self._history_digest = saved, history_digest
        self._cells_digest = hashlib.sha256(cells.tobytes()).hexdigest()

    def columns(
        self, day: int, scene: Scene, places: np.ndarray | slice, km: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self._days:
            return super().columns(day, scene, places, km)
        asked = date.fromordinal(day)
        for other in sorted(map(date.fromisoformat, self._saved.names()), key=lambda other: abs(other - asked)):
            if (state := self._saved.load(str(other), self._digest(other))) is not None:
                self._sums[:], self._counts[:] = state
                self._days = set(range(other.toordinal() - HISTORY_DAYS, other.toordinal()))
                break
        found = super().columns(day, scene, places, km)
        if self._counts.any():
            self._saved.save(str(asked), self._digest(asked), np.array([self._sums, self._counts], np.int32))
        return found

    def _digest(self, day: date) -> str:
        return digest(self._cells_digest, self._history_digest(day))
