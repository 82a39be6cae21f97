"""The model's covariance on an ordinary day, for judging where monitors should stand."""

from functools import partial

import numpy as np
import pandas as pd

from pm25core.models.base import ErrorField
from pm25core.models.fusion.calibration import inflation
from pm25core.models.fusion.tuning import Tuned
from pm25core.models.gaussian.kernel import inputs_at
from pm25core.models.gaussian.kriging import kriging_field


def error_fields(tuned: Tuned, places: pd.DataFrame, scores: np.ndarray) -> list[ErrorField]:
    """v, u and kriging, in the proportions of the posterior. `scores` (n, p) are zero for what changes daily."""

    def in_pm25(share: float, means: np.ndarray, nearest_km: np.ndarray) -> np.ndarray:
        """An error e in y = √PM2.5 is 2ye in PM2.5. It is calibrated as the map's intervals are."""
        roots = np.sqrt(means)
        widening = inflation(roots, tuned.trend.typical_level) * tuned.calibration.at(nearest_km, roots) ** 2
        return share * 4 * means * widening

    def noise(variance: str) -> np.ndarray:
        of_kinds = {kind: getattr(conversion, variance) for kind, conversion in tuned.conversions.items()}
        return places["instrument"].map(of_kinds | {"pm25": 0.0}).fillna(np.inf).to_numpy(float)

    at = inputs_at(places[["x_km", "y_km"]].to_numpy(float))
    passing = noise("passing_variance") + tuned.transient.noise_of_gaps(places["days_a_sample"].to_numpy(float))
    lasting_inputs = np.column_stack([at, scores[:, list(tuned.trend.static)]])
    fused = [
        ErrorField(tuned.transient, np.column_stack([at, scores]), passing, partial(in_pm25, tuned.weight)),
        ErrorField(tuned.persistent, lasting_inputs, noise("lasting_variance"), partial(in_pm25, tuned.weight)),
    ]
    kriged = [kriging_field(tuned.kriging, places, partial(in_pm25, 1 - tuned.weight))]
    return (fused if tuned.weight > 0 else []) + (kriged if tuned.weight < 1 else [])
