"""One linear regression for all places and days."""

import numpy as np

from pm25core.errors import CannotFit
from pm25core.models.base import Columns, Model
from pm25core.models.points import Points, Scaler


class OLS(Model):
    name = "ols"

    def _fit(self, points: Points) -> None:
        if len(points) <= len(self.covariates) + 1:
            raise CannotFit(f"{len(points)} rows are too few for {len(self.covariates) + 1} coefficients.")
        self._scaler = Scaler.of(points.covariates)
        self._mean = points.pm25.mean()
        self._slopes, _, rank, _ = np.linalg.lstsq(
            self._scaler(points.covariates), points.pm25 - self._mean, rcond=1e-8
        )
        self._count("constant or collinear covariate", len(self.covariates) - rank)

    def _predict(self, points: Points) -> Columns:
        return {"pm25": self._mean + self._scaler(points.covariates) @ self._slopes}
