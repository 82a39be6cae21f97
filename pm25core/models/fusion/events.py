"""How far to draw a reading that the smooth fields miss. The evidence decides, in this order:

    a person restored it                                    kept
    a near monitor, or the site's PM10, rose with it        kept
    near monitors did not                                   set aside, unless its flag is valid
    the site's PM10 is too low to hold it                   undecided
    AOD, its own hours or its neighbouring days show it     kept
    none of these                                           undecided

A reading far below the fields is judged alike, by near monitors and neighbouring days alone. A valid
reading that they contradict only loses weight, and a suspect one is in neither field to begin with.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pm25core.columns import FLAG, QUALITY_CODES
from pm25core.companions import exceeds_pm10
from pm25core.models.points import Points, squared_distances
from pm25core.variables import NEAR_KM

KEPT, SET_ASIDE, UNDECIDED = "kept", "set_aside", "undecided"
# A miss matters from this factor and this many µg/m³ on. It is a plain one from the second factor.
# Short of the third, a contradicted reading only loses weight: monitors of one town often differ that much.
_MISS_FACTOR = 1.15
_PLAIN_FACTOR = 1.5
_GROSS_FACTOR = 2.0
_LEAST_MISS = 10.0
# A witness agrees if it shows this share of the departure, in √PM2.5. Other days need less: events fade.
_AGREEING_SHARE = 0.5
_PERSISTING_SHARE = 0.25
_PERSISTING_DAYS = 3.0  # samplers run one day in three
# A site's surroundings are the median of so many of the nearest sites beyond its town.
_SURROUNDING_SITES = 6
# AOD shows a plume where it stands this factor and this much above the surroundings: twice a retrieval's error.
_AOD_FACTOR = 1.5
_AOD_STEP = 0.2


@dataclass(frozen=True)
class Verdict:
    position: int  # among the time's readings
    verdict: str
    evidence: str
    is_notable: bool  # else it is an ordinary reading, which smoothing alone had moved
    has_extent: bool = False  # a second monitor or the satellite saw it too


def has_flag(rows: Points, flag: str) -> np.ndarray:
    """False throughout a table that has not been through the quality step."""
    return rows.extras[FLAG] == QUALITY_CODES[flag] if FLAG in rows.extras else np.zeros(len(rows), bool)


def differs(first: np.ndarray | float, second: np.ndarray | float, factor: float) -> np.ndarray:
    """Whether two values of √PM2.5 are a factor and some µg/m³ apart."""
    low = np.maximum(np.minimum(first, second), 0) ** 2
    high = np.maximum(first, second) ** 2
    return np.asarray((high > factor * low) & (high - low > _LEAST_MISS))


def tolerated(readings: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The √PM2.5 nearest to the expected that does not miss each reading by what matters."""
    pm25 = readings**2
    lowest = np.maximum(np.minimum(pm25 / _MISS_FACTOR, pm25 - _LEAST_MISS), 0)
    highest = np.maximum(pm25 * _MISS_FACTOR, pm25 + _LEAST_MISS)
    return np.clip(expected, np.sqrt(lowest), np.sqrt(highest))


class Jury:
    """`rows` are the direct readings of one time in a `window` of days, and `expected` the fields' √PM2.5 at each."""

    def __init__(self, window: Points, rows: np.ndarray, expected: np.ndarray) -> None:
        self._window = window
        self._rows = rows
        self._readings = window.take(rows)
        self._expected = expected
        self._misses = self._readings.response - expected

    def verdicts(self, outliers: np.ndarray) -> list[Verdict]:
        """`outliers` marks the readings that lost weight in either field."""
        readings = self._readings
        positions = np.flatnonzero(differs(readings.response, self._expected, _MISS_FACTOR))
        near = squared_distances(readings.km[positions], readings.km) < NEAR_KM**2
        near[np.arange(len(positions)), positions] = False
        # A pair is a missed reading, by its number among `positions`, and a monitor near it.
        number_of, witnesses = np.divmod(np.flatnonzero(near), len(readings))
        agrees = self._misses[witnesses] / self._misses[positions[number_of]] >= _AGREEING_SHARE
        is_unopposed = np.bincount(number_of, ~agrees, len(positions)) == 0
        is_plain = differs(readings.response, self._expected, _PLAIN_FACTOR)
        is_gross = differs(readings.response, self._expected, _GROSS_FACTOR)
        may_set_aside = is_gross & ~has_flag(readings, "valid")
        is_restored = has_flag(readings, "restored")
        found = []
        for number, position in enumerate(positions.tolist()):
            if is_restored[position] or (is_plain[position] and (outliers[position] or is_unopposed[number])):
                agreeing = agrees[number_of == number]
                verdict, evidence = (KEPT, "restored") if is_restored[position] else self._weigh(position, agreeing)
                if may_set_aside[position] or verdict != SET_ASIDE:
                    has_extent = self._has_extent(position, agreeing)
                    found.append(Verdict(position, verdict, evidence, is_notable=True, has_extent=has_extent))
            elif is_unopposed[number]:
                found.append(Verdict(position, KEPT, "", is_notable=False))
        return found

    def _weigh(self, position: int, agreeing: np.ndarray) -> tuple[str, str]:
        """The verdict and its evidence. `agreeing` has an entry for each near monitor."""
        is_high = self._misses[position] > 0
        if agreeing.any():
            return KEPT, "near_monitor"
        if is_high and self._pm10_rose(position):
            return KEPT, "pm10"
        if len(agreeing):
            return SET_ASIDE, "near_monitors_differ"
        if exceeds_pm10(self._readings.response[position] ** 2, self._own("pm10", position)):
            return UNDECIDED, "above_pm10"
        if is_high and self._aod_rose(position):
            return KEPT, "aod"
        if is_high and self._shows(position, self._own("sustained_pm25", position)):
            return KEPT, "hours"
        if self._persists(position):
            return KEPT, "persistence"
        return UNDECIDED, "none"

    def _has_extent(self, position: int, agreeing: np.ndarray) -> bool:
        return bool(agreeing.any() or (self._misses[position] > 0 and self._aod_rose(position)))

    def _own(self, name: str, position: int) -> float:
        extras = self._readings.extras
        return float(extras[name][position]) if name in extras else np.nan

    def _shows(self, position: int, pm25: float) -> bool:
        """Whether another figure for the same air bears out a high reading."""
        return bool(np.sqrt(max(pm25, 0)) - self._expected[position] >= _AGREEING_SHARE * self._misses[position])

    def _pm10_rose(self, position: int) -> bool:
        """PM10 can hold the reading, and at the site's usual fine share would itself mean such a rise."""
        pm10 = self._own("pm10", position)
        if not pm10 >= self._readings.response[position] ** 2 / _MISS_FACTOR:
            return False
        rows = self._window
        _, site_of = rows.sites
        paired = (site_of == site_of[self._rows[position]]) & (rows.extras["pm10"] > 0) & rows.extras["direct"]
        return self._shows(position, pm10 * np.median(rows.response[paired] ** 2 / rows.extras["pm10"][paired]))

    def _aod_rose(self, position: int) -> bool:
        aod = self._own("aod", position)
        if np.isnan(aod):
            return False
        rows = self._window
        time, site = self._cell(position)
        table = rows.by_time_and_site(rows.extras["aod"])
        around = self._surroundings(table[time], site)
        if np.isnan(around):  # cloud everywhere else
            around = np.nanmedian(table[:, site])
        return bool(aod > max(_AOD_FACTOR * around, around + _AOD_STEP))

    def _persists(self, position: int) -> bool:
        """Whether the site's reading before, or the one after, departs plainly from its surroundings the same way."""
        time, site = self._cell(position)
        times, _ = self._window.times
        read = np.flatnonzero(~np.isnan(self._table[:, site]) & (np.abs(times - times[time]) <= _PERSISTING_DAYS))
        for other in [*read[read < time][-1:], *read[read > time][:1]]:
            own = self._table[other, site]
            around = self._surroundings(self._table[other], site)
            if (own - around) / self._misses[position] >= _PERSISTING_SHARE and differs(own, around, _PLAIN_FACTOR):
                return True
        return False

    def _cell(self, position: int) -> tuple[int, int]:
        """A reading's time and site, as the window numbers them."""
        rows = self._window
        return rows.times[1][self._rows[position]], rows.sites[1][self._rows[position]]

    def _surroundings(self, values: np.ndarray, site: int) -> float:
        places, _ = self._window.sites
        squared = squared_distances(places[[site]], places)[0]
        beyond = np.flatnonzero((squared >= NEAR_KM**2) & ~np.isnan(values))
        nearest = beyond[np.argsort(squared[beyond], kind="stable")[:_SURROUNDING_SITES]]
        return float(np.median(values[nearest])) if len(nearest) else np.nan

    @cached_property
    def _table(self) -> np.ndarray:
        """(times, sites): the direct readings."""
        rows = self._window
        return rows.by_time_and_site(np.where(rows.extras["direct"], rows.response, np.nan))
