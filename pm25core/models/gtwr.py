"""Geographically and temporally weighted regression (Bai et al. 2016)."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pm25core.errors import CannotFit
from pm25core.models.base import Columns, Model, positive
from pm25core.models.moments import LocalFits, row_moments, solve_local
from pm25core.models.points import Points, Scaler
from pm25core.models.search import descend, evenly, ladder
from pm25core.models.spacetime import SpaceTimeMoments

RIDGES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_TUNING_ROWS = 3000
_TUNING_SITES = 200


class GTWR(Model):
    """A regression at each place and time, with weights exp(−d²/hS²)·exp(−Δt²/hT²).

    With both bandwidths given and no ridge this is the paper's estimator. Bandwidths that are left out are
    tuned on held-out stations, together with a ridge that shrinks the slopes of standardised covariates.
    """

    name = "gtwr"

    def __init__(
        self,
        covariates: Sequence[str] = (),
        bandwidth_km: float | None = None,
        bandwidth_days: float | None = None,
        ridge: float | None = None,
    ) -> None:
        super().__init__(covariates)
        if ridge is None and bandwidth_km is not None and bandwidth_days is not None:
            ridge = 0.0
        self._given = {
            "bandwidth_km": positive("bandwidth_km", bandwidth_km),
            "bandwidth_days": positive("bandwidth_days", bandwidth_days),
            "ridge": positive("ridge", ridge, or_zero=True),
        }

    def coefficients(self, targets: pd.DataFrame) -> pd.DataFrame:
        """The local intercept and slopes at each target, in the covariates' own units."""
        points, usable = self._targets(targets)
        values = np.empty((len(self.covariates) + 1, len(points)))
        for rows, fits in self._local_fits(points):
            slopes = fits.slopes * self._scaler.factor[:, None]
            values[0, rows] = self._level + fits.intercepts - self._scaler.mean @ slopes
            values[1:, rows] = slopes
        return self._aligned(dict(zip(["intercept", *self.covariates], values, strict=True)), usable, targets.index)

    def _fit(self, points: Points) -> None:
        self._scaler, self._level = Scaler.of(points.covariates), points.pm25.mean()
        covariates, response = self._scaler(points.covariates), points.pm25 - self._level
        self._moments = SpaceTimeMoments(points, covariates, response)
        self._pooled = row_moments(covariates, response).mean(axis=0)
        self.parameters = self._tune(points) if None in self._given.values() else dict(self._given)

    def _predict(self, points: Points) -> Columns:
        estimate = np.empty(len(points))
        for rows, fits in self._local_fits(points):
            estimate[rows] = self._level + fits.predict(self._scaler(points.covariates[rows]))
        return {"pm25": estimate}

    def _local_fits(self, points: Points) -> Iterator[tuple[np.ndarray, LocalFits]]:
        bandwidths = self.parameters["bandwidth_km"], self.parameters["bandwidth_days"]
        for rows, moments in self._moments.around(points, *bandwidths):
            self._count("no reading in reach: the global regression stood in", self._fill_unreached(moments))
            fits = solve_local(moments, self.parameters["ridge"])
            self._count("singular local fit: a covariate was dropped", fits.singular.sum())
            yield rows, fits

    def _fill_unreached(self, moments: np.ndarray) -> int:
        unreached = moments[:, 0] < 1e-100
        moments[unreached] = self._pooled
        return int(unreached.sum())

    def _tune(self, points: Points) -> dict[str, float]:
        """Leave each station out in turn, which is exact: its spatial weight is set to zero."""
        sites, _ = points.sites
        if len(sites) < 3:
            raise CannotFit(f"Tuning needs monitors at three places or more, and there are {len(sites)}.")
        held_out = _tuning_rows(points)
        covariates, response = self._scaler(held_out.covariates), held_out.pm25 - self._level
        ridges = RIDGES if self._given["ridge"] is None else (self._given["ridge"],)
        curve: list[tuple[float, float, float, float]] = []

        def best_error(km: float, days: float) -> float:
            squares = np.zeros(len(ridges))
            for rows, moments in self._moments.around(held_out, km, days, without_own_site=True):
                self._fill_unreached(moments)
                for position, ridge in enumerate(ridges):
                    errors = solve_local(moments, ridge).predict(covariates[rows]) - response[rows]
                    squares[position] += errors @ errors
            rmse = np.sqrt(squares / len(held_out))
            curve.extend((km, days, ridge, error) for ridge, error in zip(ridges, rmse, strict=True))
            return float(rmse.min())

        extent = max(float(np.hypot(*np.ptp(sites, axis=0))), 1.0)
        offered = {"bandwidth_km": ladder(extent / 150, 2 * extent), "bandwidth_days": ladder(0.25, 32)}
        descend(best_error, [[given] if (given := self._given[key]) else offered[key] for key in offered])
        search = self.tables["search"] = pd.DataFrame(curve, columns=[*self._given, "rmse"])
        best = {key: float(search.at[search["rmse"].idxmin(), key]) for key in self._given}
        for key, options in offered.items():
            if self._given[key] is None and best[key] in (options[0], options[-1]):
                self._count(f"{key} is at the edge of its search")
        return best


def _tuning_rows(points: Points) -> Points:
    """An even sample of sites and times, so that tuning costs the same on any table."""
    (sites, site_of), (_, time_of) = points.sites, points.times
    chosen = np.isin(site_of, evenly(len(sites), _TUNING_SITES))
    busy = np.unique(time_of[chosen])
    kept = evenly(len(busy), max(int(len(busy) * _TUNING_ROWS / chosen.sum()), 1))
    return points.take(chosen & np.isin(time_of, busy[kept]))
