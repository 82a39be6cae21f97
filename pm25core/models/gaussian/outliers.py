"""Readings, and whole towns, that depart from what all the others say by more than a Gaussian process allows."""

import numpy as np

from pm25core.models.gaussian.kernel import DAY, PLACE
from pm25core.models.points import squared_distances
from pm25core.variables import NEAR_KM

# ν. The tuned scale counts as this many readings beside a day's own, so hazy days get wider intervals.
SCALE_READINGS = 8.0
# In standard errors, for a monitor's mean over weeks. A normal value passes it about once in 2,000.
OUTLIER_FROM = 3.5
# For one day's or hour's reading. Short of this, real smoke and dust are too often among the outliers.
GROSS_FROM = 6.0
# Monitors that agree are no fault, so a town has to stand out further before it loses its say on other towns.
_TOWN_FACTOR = 1.4
# If more than this share of the readings, and a few more, disagree with the kernel, it is the kernel that is wrong.
_MOST_OUTLIER_SHARE = 0.1
_MORE_OUTLIERS = 3
# In standard errors. From here on, a reading may be an outlier that others hide.
_LOOKS_FURTHER_FROM = 2.5
# Beyond this value of e, a reading has no influence left to lose.
_MOST_EXCESS = 1e3
# Once its other monitors are taken out, a town's shift is its last one's. Rounding must not choose between the two.
_TIE = 1 - 1e-6


class OutlierSearch:
    """Among readings at `inputs` whose precision is P.

    Let g mark one reading, or all those near one. Their shift from what the rest say is gᵀPy / gᵀPg, with variance
    1 / gᵀPg. Let e be its squared standardised value over the threshold's square. Where e > 1, a term τggᵀ raises that
    variance e²-fold, so their influence falls as they stray further.

    The worst is taken out first, so that it does not make its neighbours look like outliers. Several outliers widen
    the scale and hide each other, so the search looks a little further, and judges all by the scale of the rest.
    """

    def __init__(self, precision: np.ndarray, inputs: np.ndarray) -> None:
        count = len(inputs)
        near = squared_distances(inputs[:, PLACE], inputs[:, PLACE]) < NEAR_KM**2
        if np.ptp(inputs[:, DAY]):
            near &= inputs[:, [DAY]] == inputs[:, DAY]
        sizes = near.sum(axis=1)
        towns = near[(sizes > 1) & (2 * sizes < count)].astype(float)
        of_towns = towns @ precision
        self._towns = towns
        self._projected = np.concatenate([precision, of_towns])  # each row is a Pg: the readings', then the towns'
        self._information = np.concatenate([precision.diagonal(), np.vecdot(of_towns, towns)])  # gᵀPg
        self._squared_factors = np.repeat([1, _TOWN_FACTOR**2], [count, len(towns)])

    def local_terms(self, values: np.ndarray, threshold: float) -> np.ndarray:
        """(outliers, n): a row √τ g for each. With T this, TᵀT is the covariance of a heavy-tailed local term."""
        count = len(values)
        # Of two that disagree, neither is the odd one.
        steps = min(int(_MOST_OUTLIER_SHARE * count) + _MORE_OUTLIERS, count // 3)
        limits = threshold**2 * self._squared_factors
        shifts = self._projected @ values  # gᵀPy
        misfit = values @ shifts[:count]  # yᵀPy
        information = self._information.copy()
        informative = 1e-9 * information
        absorbed = np.empty((steps, len(shifts)))
        taken = []
        outliers = 0
        clean_scale = 1.0
        for step in range(steps):
            squared_shifts = shifts**2 / np.where(information > informative, information, np.inf)
            # The Student-t scale of the other readings alone.
            others_misfit = max(misfit - squared_shifts.max(), 0)
            scale = (SCALE_READINGS + others_misfit) / (SCALE_READINGS + count - step - 1)
            excesses = squared_shifts / (scale * limits)
            most = excesses.max()
            if most < (_LOOKS_FURTHER_FROM / threshold) ** 2:
                break
            candidates = squared_shifts * (excesses >= min(most, 1))
            worst = int((candidates >= _TIE * candidates.max()).argmax())
            group = self._group(worst)
            taken.append((group, squared_shifts[worst] / limits[worst], information[worst]))
            if excesses[worst] > 1:
                outliers = len(taken)
                clean_scale = scale
            # Sherman–Morrison: once the shift of h is left wholly free, P loses Ph (Ph)ᵀ / hᵀPh. This is gᵀPh / √hᵀPh.
            root = np.sqrt(information[worst])
            absorbed[step] = (self._projected @ group - absorbed[:step, worst] @ absorbed[:step]) / root
            misfit -= squared_shifts[worst]
            shifts -= absorbed[step] * (shifts[worst] / root)
            information -= absorbed[step] ** 2
        terms = np.empty((outliers, count))
        for term, (group, unscaled_excess, own_information) in zip(terms, taken, strict=False):
            excess = min(max(unscaled_excess / clean_scale, 1), _MOST_EXCESS)
            term[:] = np.sqrt((excess**2 - 1) / own_information) * group
        return terms

    def _group(self, number: int) -> np.ndarray:
        """g"""
        count = self._towns.shape[1]
        return self._towns[number - count] if number >= count else np.eye(1, count, number)[0]
