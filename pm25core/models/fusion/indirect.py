"""Readings that say something of PM2.5 without measuring it: PM10, and low-cost sensors. One mechanism serves both.

With x such a reading and y PM2.5, as logarithms, and ~ for the day's values at the pairs, smoothed to a place:

    ŷ = x + ỹ − x̃

So the ratio of the two is the day's own, and follows dust and humidity. A pair is an instrument beside a monitor. Left
out in turn, the pairs give the smoothing's range and the noise of ŷ. That has a lasting part, each instrument's own
bias, and a passing one. As far as it passes what two monitors differ by, the fields take it as noise.

A noisy x is given more noise, and is not drawn towards ỹ: the fields have the pairs already, or they count twice.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from pm25core.columns import INDIRECT
from pm25core.models.fusion.events import has_flag
from pm25core.models.points import Points, squared_distances
from pm25core.models.splitters import SITE_KM

# The first of these distances that gives enough pairs is used. Further apart, the air's own differences count as error.
_PAIRING_KM = (SITE_KM, 2.0, 5.0, 15.0, 30.0)
_ENOUGH_PAIRS = 3
_LEAST_PAIRED_READINGS = 20
_RANGES_KM = (10.0, 20.0, 40.0, 80.0, 160.0)
# The mean of all pairs counts as this much of one pair at no distance.
_NETWORK_WEIGHT = 0.05
_MOST_SLOPE = 1.5
_LEAST_EXPLAINED = 0.02
# µg/m³, added before the logarithm, so that clean air gives no wild ratio.
_OFFSET = 2.0
# A reading may be dust that no pair sees, and is left out, if it stands the first factor above its usual relation to
# the pairs, and the second above the highest of the nearest ones.
_MOST_RISE = 1.6
_MOST_EXCESS = 1.25
_WITNESSES = 12


@dataclass(frozen=True)
class Conversion:
    """For one kind of instrument. The variances are of √PM2.5, beyond a monitor's own."""

    pairing_km: float
    range_km: float
    lasting_variance: float
    passing_variance: float


def fit_conversions(rows: Points, monitor_noise: float) -> dict[str, Conversion]:
    """For each kind that adds a reading, and that monitors stand near enough to calibrate.

    The response is PM2.5, and `monitor_noise` the nugget of kriging its square root.
    """
    found = {}
    for kind in INDIRECT:
        if kind not in rows.extras or np.isnan(rows.extras[kind]).all():
            continue
        network = _Network(rows, kind)
        pairing_km = next((km for km in _PAIRING_KM if network.count_pairs(km) >= _ENOUGH_PAIRS), None)
        if pairing_km and (conversion := network.fit(pairing_km)):
            error = conversion.lasting_variance + conversion.passing_variance
            own_share = max(1 - 2 * monitor_noise / error, 0)
            found[kind] = replace(
                conversion,
                lasting_variance=own_share * conversion.lasting_variance,
                passing_variance=own_share * conversion.passing_variance,
            )
    return found


def with_indirect(rows: Points, conversions: dict[str, Conversion]) -> Points:
    """The rows that have PM2.5 or were given an estimate of it, in their order.

    The extra `direct` tells them apart; `lasting_noise` and `passing_noise` are zero for a direct reading. At a site
    and time that has one, nothing indirect is added.
    """
    pm25 = rows.response.copy()
    lasting = np.zeros(len(rows))
    passing = np.zeros(len(rows))
    for kind, conversion in conversions.items():
        if (
            kind in rows.extras
            and not np.isnan(rows.response).all()
            and (np.isnan(pm25) & ~np.isnan(rows.extras[kind])).any()
        ):
            converted = _Network(rows, kind).converted(conversion)[rows.times[1], rows.sites[1]]
            filled = np.isnan(pm25) & ~np.isnan(converted) & ~np.isnan(rows.extras[kind])
            pm25[filled] = converted[filled]
            lasting[filled] = conversion.lasting_variance
            passing[filled] = conversion.passing_variance
    extras = rows.extras | {"direct": ~np.isnan(rows.response), "lasting_noise": lasting, "passing_noise": passing}
    return replace(rows, response=pm25, extras=extras).numbered_as(rows).take(~np.isnan(pm25))


class _Network:
    """x and y as (times, sites), with gaps."""

    def __init__(self, rows: Points, kind: str) -> None:
        self._places, _ = rows.sites
        self._x = np.log(np.maximum(rows.by_time_and_site(rows.extras[kind]), 0) + _OFFSET)
        self._y = np.log(np.maximum(rows.by_time_and_site(rows.response), 0) + _OFFSET)
        self._is_suspect = rows.by_time_and_site(has_flag(rows, "suspect").astype(float)) == 1
        self._instruments = np.flatnonzero(~np.isnan(self._x).all(axis=0))
        monitors = np.flatnonzero(~np.isnan(self._y).all(axis=0))
        self._apart_km, nearest = KDTree(self._places[monitors]).query(self._places[self._instruments])
        self._beside = monitors[nearest]

    def count_pairs(self, pairing_km: float) -> int:
        return int((self._apart_km <= pairing_km).sum())

    def fit(self, pairing_km: float) -> Conversion | None:
        sites, x, y = self._pairs(pairing_km)
        distances = np.sqrt(squared_distances(self._places[sites], self._places[sites]))
        np.fill_diagonal(distances, np.inf)
        fits = []
        for range_km in _RANGES_KM:
            x_around, y_around = _smoothed(x, y, distances, range_km)
            seen = ~np.isnan(x + x_around)
            if seen.sum() < _LEAST_PAIRED_READINGS:
                return None
            rises = (x - x_around)[seen]
            weights = np.exp(y_around[seen])  # errors count as they do in √PM2.5
            slope = (weights * rises) @ (y - y_around)[seen] / max((weights * rises) @ rises, 1e-12)
            errors = _root(y_around + np.clip(slope, 0, _MOST_SLOPE) * (x - x_around)) - _root(y)
            biases = np.nansum(errors, axis=0) / np.maximum(seen.sum(axis=0), 1)
            lasting = float(np.average(biases**2, weights=seen.sum(axis=0)))
            passing = max(float(np.nanmean((errors - biases) ** 2)), 1e-6)
            # A reading that explains the share R² of what ỹ misses is worth one whose noise is the rest, over R².
            missed = max(float(np.nanmean((_root(y_around) - _root(y)) ** 2)), 1e-12)
            explained = max(1 - (lasting + passing) / missed, _LEAST_EXPLAINED)
            fits.append((lasting + passing, Conversion(pairing_km, range_km, lasting / explained, passing / explained)))
        return min(fits, key=lambda each: each[0])[1]

    def converted(self, conversion: Conversion) -> np.ndarray:
        """(times, sites): PM2.5 from each indirect reading that has no direct one beside it, and else NaN."""
        sites, x, y = self._pairs(conversion.pairing_km)
        pm25 = np.full(self._x.shape, np.nan)
        alone = ~np.isnan(self._x) & np.isnan(self._y)
        on_site = self._apart_km <= SITE_KM
        alone[:, self._instruments[on_site]] &= np.isnan(self._y[:, self._beside[on_site]])
        wanted = np.flatnonzero(alone.any(axis=0))
        if not (len(sites) and len(wanted)):
            return pm25
        distances = np.sqrt(squared_distances(self._places[sites], self._places[wanted]))
        x_around, y_around = _smoothed(x, y, distances, conversion.range_km)
        rises = self._x[:, wanted] - x_around
        usual = np.ma.median(np.ma.masked_invalid(rises), axis=0).filled(np.nan)
        nearest = np.argsort(distances, axis=0)[:_WITNESSES]
        highest = np.fmax.reduce(x[:, nearest], axis=1)
        has_risen = rises - usual > np.log(_MOST_RISE)
        is_witnessed = self._x[:, wanted] - highest < np.log(_MOST_EXCESS)
        trusted = alone[:, wanted] & (is_witnessed | ~has_risen)
        pm25[:, wanted] = np.where(trusted, _root(y_around + rises) ** 2, np.nan)
        return pm25

    def _pairs(self, pairing_km: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The paired instruments' sites, and their x and y (times, pairs), each missing where the other is."""
        paired = self._apart_km <= pairing_km
        x = self._x[:, self._instruments[paired]]
        y = self._y[:, self._beside[paired]]
        gaps = np.isnan(x + y) | self._is_suspect[:, self._beside[paired]]
        return self._instruments[paired], np.where(gaps, np.nan, x), np.where(gaps, np.nan, y)


def _smoothed(x: np.ndarray, y: np.ndarray, distances: np.ndarray, range_km: float) -> tuple[np.ndarray, np.ndarray]:
    """x̃ and ỹ (times, places), for `distances` (pairs, places). A pair at an infinite distance is left out."""
    weights = np.exp(-distances / range_km) + _NETWORK_WEIGHT / len(distances) * np.isfinite(distances)
    totals = ~np.isnan(x) @ weights
    totals[totals == 0] = np.nan
    return np.nan_to_num(x) @ weights / totals, np.nan_to_num(y) @ weights / totals


def _root(logarithm: np.ndarray) -> np.ndarray:
    """√PM2.5"""
    return np.sqrt(np.maximum(np.exp(logarithm) - _OFFSET, 0))
