"""The default model: monitors, satellite and weather in one Gaussian process."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from pm25core.errors import UsageError
from pm25core.models.base import Columns, Model, one_of
from pm25core.models.fusion import aerosol
from pm25core.models.fusion.features import Features, fill_gaps, knots_of, normal_scores
from pm25core.models.fusion.moment import Moment
from pm25core.models.fusion.monitors import stuck
from pm25core.models.fusion.tuning import Tuned, tune
from pm25core.models.fusion.window import Window
from pm25core.models.gaussian.roots import from_root, to_root
from pm25core.models.points import Plane, Points, numeric_columns
from pm25core.models.search import evenly

INGREDIENTS = (
    "trend",
    "local_effects",
    "history",
    "dry_aod",
    "lasting",
    "borrowing",
    "later_days",
    "noise",
    "doubt",
)
_TUNING_DAYS = 180


class Fusion(Model):
    """`without` leaves out some of the INGREDIENTS. `tuned` is what an earlier fit found.

    AOD's gaps and history come from the rows that are given, unless those bring the columns `aerosol.COLUMNS`.
    """

    name = "fusion"
    tolerates_gaps = True
    aod_history_days = aerosol.HISTORY_DAYS

    def __init__(
        self, covariates: Sequence[str] = (), without: Sequence[str] = (), tuned: dict[str, Any] | None = None
    ) -> None:
        super().__init__(covariates)
        names: Sequence[Any] = without if isinstance(without, list | tuple) else [without]
        self._without = sorted({one_of("without", name, INGREDIENTS) for name in names})
        self._features = Features(self.covariates, self._without)
        try:
            self._given = None if tuned is None else Tuned.from_json(tuned)
        except (KeyError, TypeError, AttributeError):
            raise UsageError("tuned must be copied from the parameters of a fitted fusion model.") from None
        if self._given and len(self._given.knots) != len(self._features.names):
            raise UsageError("tuned comes from a fusion model with other covariates.")

    def predict_points(self, points: Points) -> Columns:
        features, certainty = self._features.of(points, self._training)
        scores, (mean, variance) = normal_scores(features, self._tuned.knots), np.empty((2, len(points)))
        for time, rows in points.rows_by_time.items():
            moment = self._moment(time)
            mean[rows], variance[rows] = moment.predict(points.km[rows], scores[rows])
            variance[rows] += (1 - certainty[rows]) * moment.variance_if_unknown(self._features.of_aod, self._aod_known)
            if not moment.window.monitored:
                self._count("no reading at that time: estimated from covariates and nearby days", len(rows))
        return from_root(mean, variance)

    def errors_of_means(self, targets: pd.DataFrame, groups: int) -> np.ndarray:
        points, _ = self._targets(targets)
        scores = normal_scores(self._features.of(points, self._training)[0], self._tuned.knots)
        return self._moment(points.days[0]).errors_of_means(points.km, scores, groups)

    def _fit(self, points: Points) -> None:
        features, certainty = self._features.of(points, points.take(slice(0)))
        knots = self._given.knots if self._given else [knots_of(column) for column in features.T]
        rows = Points(points.km, points.days, normal_scores(features, knots), to_root(points.pm25))
        fill_gaps(rows)
        left_out = stuck(rows) & ("doubt" not in self._without)
        self._count("a monitor repeated one value: those readings were left out", left_out.sum())
        kept = np.flatnonzero(~left_out)
        self._rows, self._aod_known = rows.take(kept[np.argsort(rows.days[kept], kind="stable")]), certainty.mean()
        times = self._rows.times[0]
        self._tuned = self._given or tune(
            [self._window(time) for time in times[evenly(len(times), _TUNING_DAYS)]], knots, self._without
        )
        self._latest: Moment | None = None
        self.parameters = {"without": self._without, "tuned": asdict(self._tuned)}
        if self._features.names and not self._given:
            effects = {"slope": self._tuned.trend.slopes, "daily_sd": np.sqrt(self._tuned.passing.slopes)}
            like_km = np.multiply(self._tuned.passing.stretch, self._tuned.passing.range_km)
            self.tables["effects"] = pd.DataFrame({"term": self._features.names} | effects | {"like_km": like_km})

    def _moment(self, time: float) -> Moment:
        """The latest is kept, since a map asks for one time in many parts."""
        if self._latest is None or self._latest.window.time != time:
            self._latest = Moment(self._window(time), self._tuned, self._without)
        return self._latest

    def _window(self, time: float) -> Window:
        days, after = self._rows.days, 0 if "later_days" in self._without else self.days_after
        first, last = np.searchsorted(days, np.floor(time) + np.array([-self.days_before, after + 1]))
        if first == last:
            nearest = np.floor(days[np.abs(days - time).argmin()])
            first, last = np.searchsorted(days, nearest + np.array([-self.days_before, self.days_before]))
        return Window(self._rows.take(slice(first, last)), time)

    def _points(self, table: pd.DataFrame, plane: Plane, pm25: np.ndarray) -> Points:
        points = super()._points(table, plane, pm25)
        if "aod" not in self.covariates or not set(aerosol.COLUMNS) <= set(table.columns):
            return points
        return replace(points, covariates=np.hstack([points.covariates, numeric_columns(table, aerosol.COLUMNS)]))
