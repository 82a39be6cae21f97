"""The fusion model behind the interface that all models share."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from pm25core.columns import FLAG
from pm25core.distribution import to_sqrt
from pm25core.errors import UsageError
from pm25core.models.base import Columns, ErrorField, Model, one_of
from pm25core.models.fusion import aerosol
from pm25core.models.fusion.error_fields import error_fields
from pm25core.models.fusion.events import SET_ASIDE, UNDECIDED, has_flag
from pm25core.models.fusion.features import Features, fill_gaps, knots_of, normal_scores
from pm25core.models.fusion.indirect import fit_conversions, with_indirect
from pm25core.models.fusion.posterior import TimePosterior
from pm25core.models.fusion.tuning import Tuned, tune
from pm25core.models.fusion.window import Window
from pm25core.models.gaussian.kriging import Kriging
from pm25core.models.points import Plane, Points, clock_days, numeric_columns
from pm25core.models.search import evenly
from pm25core.reasons import KRIGED_ALONE, Reason

# As docs/methods.md names them. "lasting" is the persistent field, and "doubt" the handling of outliers.
INGREDIENTS = (
    *("trend", "local_effects", "history", "lasting", "borrowing", "later_days", "noise", "doubt"),
    *("indirect", "calibration", "kriging"),
)
# Bounds the cost of tuning on a table of years.
_TUNING_DAYS = 180


class Fusion(Model):
    """`without` leaves out some of the INGREDIENTS. `tuned` is what an earlier fit found.

    AOD's gaps and history come from the rows that are given, unless those bring the columns `aerosol.COLUMNS`.
    """

    name = "fusion"
    method = 4
    tolerates_gaps = True
    uses_evidence = True
    predicts_in_threads = True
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
        features, aod_certainty = self._features.of(points, self._training)
        scores = normal_scores(features, self._tuned.knots)
        columns = {name: np.empty(len(points)) for name in ("pm25", "lower", "upper")}
        is_one_time = len(points) and not np.ptp(points.days)  # as for a map, which then needs no sorting or copies
        by_time: dict[float, Any] = {points.days[0]: slice(None)} if is_one_time else points.rows_by_time
        for time, rows in by_time.items():
            posterior = self._posterior(time)
            under_cloud = self._under_cloud(posterior, aod_certainty[rows])
            for name, values in posterior.predict(points.km[rows], scores[rows], under_cloud).items():
                columns[name][rows] = values
            if self.covariates and not posterior.weight:
                self._count(KRIGED_ALONE, len(under_cloud))
            if not posterior.window.monitored:
                self._count(Reason("estimated_without_readings"), len(under_cloud))
        return columns

    def errors_of_means(self, targets: pd.DataFrame, groups: int) -> np.ndarray:
        points, _ = self._targets(targets)
        features, aod_certainty = self._features.of(points, self._training)
        scores = normal_scores(features, self._tuned.knots)
        posterior = self._posterior(points.days[0])
        return posterior.errors_of_means(points.km, scores, self._under_cloud(posterior, aod_certainty), groups)

    def error_fields(self, places: pd.DataFrame) -> list[ErrorField]:
        if not self._given:
            raise UsageError("Give the model its tuned parameters before asking for its covariance.")
        features = places.reindex(columns=self._features.names).to_numpy(float)
        return error_fields(self._given, places, np.nan_to_num(normal_scores(features, self._given.knots)))

    def verdicts(self, time: datetime) -> pd.DataFrame:
        return self._posterior(clock_days(pd.DataFrame({"time_local": [time]}))[0]).verdicts()

    def _under_cloud(self, posterior: TimePosterior, aod_certainty: np.ndarray) -> np.ndarray:
        return (1 - aod_certainty) * posterior.variance_if_unknown(self._features.of_aod, self._mean_aod_certainty)

    def _fit(self, points: Points) -> None:
        if has_flag(points, "suspect")[~np.isnan(points.response)].all():  # nothing else could inform a map
            points = replace(points, extras=points.extras | {FLAG: np.zeros(len(points))})
        uses_indirect = "indirect" not in self._without
        if self._given:
            daily = self._given.kriging
            conversions = self._given.conversions if uses_indirect else {}
        else:
            trusted = points.take(~has_flag(points, "suspect"))
            daily = Kriging().fit_points(trusted.take(~np.isnan(trusted.response))).kernel
            conversions = fit_conversions(trusted, daily.nugget) if uses_indirect else {}
        points = with_indirect(points, conversions)
        features, aod_certainty = self._features.of(points, others=points.take(slice(0)))
        self._mean_aod_certainty = aod_certainty.mean()
        knots = self._given.knots if self._given else [knots_of(column) for column in features.T]
        extras = points.extras
        if "aod" in self.covariates:
            extras = extras | {"aod": points.covariates[:, self.covariates.index("aod")]}
        rows = Points(points.km, points.days, normal_scores(features, knots), to_sqrt(points.response), None, extras)
        fill_gaps(rows.numbered_as(points))
        self._with_suspects = rows.take_in_order_of_time()
        self._rows = self._with_suspects.take(~has_flag(self._with_suspects, "suspect"))
        self._tuned = self._given or tune(self._tuning_windows(), knots, conversions, daily, self._without)
        self._judged: set[float] = set()
        self._latest: TimePosterior | None = None
        self.parameters = {"without": self._without, "tuned": self._tuned.to_json()}
        if self._features.names and not self._given:
            self.tables["effects"] = self._effects()

    def _tuning_windows(self) -> list[Window]:
        times = np.unique(self._rows.days[self._rows.extras["direct"]])
        return [self._window(time) for time in times[evenly(len(times), _TUNING_DAYS)]]

    def _effects(self) -> pd.DataFrame:
        """For each feature: its slope, that slope's spread from day to day, and the distance that a unit is like."""
        kernel = self._tuned.transient
        return pd.DataFrame(
            {
                "term": self._features.names,
                "slope": self._tuned.trend.slopes,
                "daily_sd": np.sqrt(kernel.slopes),
                "like_km": np.multiply(kernel.stretch, kernel.range_km),
            }
        )

    def _posterior(self, time: float) -> TimePosterior:
        """The posterior at a time. The latest is kept, since a map asks for one time in many parts."""
        if self._latest is None or self._latest.window.time != time:
            window = self._window(time)
            seen = window.rows
            if len(self._with_suspects) > len(self._rows):
                seen = self._with_suspects.take(self._around(self._with_suspects.days, time))
            self._latest = TimePosterior(window, seen, self._tuned, self._without)
            if time not in self._judged:
                self._judged.add(time)
                self._count(Reason("reading_set_aside"), self._latest.count(SET_ASIDE))
                self._count(Reason("reading_undecided"), self._latest.count(UNDECIDED))
        return self._latest

    def _window(self, time: float) -> Window:
        return Window(self._rows.take(self._around(self._rows.days, time)), time)

    def _around(self, days: np.ndarray, time: float) -> slice:
        """The rows around a time; if it has none, those around the nearest day that has."""
        days_after = 0 if "later_days" in self._without else self.days_after
        first, last = np.searchsorted(days, np.floor(time) + np.array([-self.days_before, days_after + 1]))
        if first == last:
            nearest = np.floor(days[np.abs(days - time).argmin()])
            first, last = np.searchsorted(days, nearest + np.array([-self.days_before, self.days_before]))
        return slice(first, last)

    def _points(self, table: pd.DataFrame, plane: Plane, pm25: np.ndarray) -> Points:
        points = super()._points(table, plane, pm25)
        if "aod" in self.covariates and set(aerosol.COLUMNS) <= set(table.columns):
            return replace(points, aod_terms=numeric_columns(table, aerosol.COLUMNS))
        return points
