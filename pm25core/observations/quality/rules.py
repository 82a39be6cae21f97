"""The signs that a reading is faulty or suspect, on a table of times by sites. docs/record.md words each rule.

The thresholds are in µg/m³ of particles. They lean towards keeping real air: what could be smoke, dust or a chimney's
plume is at most suspect.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS, Pollutant, exceeds_pm10
from pm25core.observations.quality.witnesses import Testimony, Witnesses
from pm25core.variables import PEAK, stands_alone

SUSPECT, FAULTY, RESTORED = "suspect", "faulty", "restored"
CODE = "code"  # the rule of a number that stands for no value
Cells = tuple[np.ndarray, np.ndarray]  # times and sites

USUAL_DAYS = 42  # on each side of a day, for a site's usual level
# Below this level a gas is often reported so coarsely that it repeats itself for hours, so its run must be longer.
_COARSE_BELOW = 100
_LONGER_RUN = 3
WITHDRAWN = "withdrawn"  # the rule of a day on which a person withdrew one pollutant
_PLAIN_CHANGE = 20  # well beyond what sound instruments disagree by in clean air
_DEAD_AMONG = 50
_SEVERAL = 3
# A value in mg/m³ is a thousandth of the level around it. These leave room for air that is 4 or 20 times as dirty.
_THOUSANDTH = 250
_THOUSANDTH_OF_A_DAY = 50


@dataclass(frozen=True)
class Gap:
    """How far one value must stand above another."""

    factor: float
    margin: float

    def parts(self, high: np.ndarray, low: np.ndarray) -> np.ndarray:
        return high > self.factor * np.maximum(low, 0) + self.margin


@dataclass(frozen=True)
class Period:
    """The thresholds for hours, or for days."""

    run: int  # so many equal readings in a row may be stuck
    block_days: int  # a reading is judged on its own block of days, and the one on each side
    odd_in_town: Gap
    odd_alone: Gap  # where no witness is in the same town
    impossible_beside_two: Gap  # witnesses in the same town
    impossible_beside_one: Gap
    impossible_alone: Gap  # smoke can do anything to a lone monitor's hour, but not to its day


HOURS = Period(8, 1, Gap(2.5, 40), Gap(4, 60), Gap(6, 300), Gap(20, 800), Gap(1, np.inf))
DAYS = Period(4, 10, Gap(2, 15), Gap(3, 30), Gap(5, 150), Gap(10, 400), Gap(20, 1500))


@dataclass(frozen=True)
class SiteSeries:
    """One pollutant's readings. The rows are successive hours or days, and a missing reading is NaN."""

    variable: str
    values: np.ndarray  # (times, sites)
    days: np.ndarray  # (times,), each one's day as a number
    period: Period
    witnesses: Witnesses
    pm10: np.ndarray | None = None  # (times, sites), beside PM2.5

    @property
    def pollutant(self) -> Pollutant:
        return POLLUTANTS[self.variable]

    @cached_property
    def blocks(self) -> np.ndarray:
        return self.days // self.period.block_days

    @property
    def rows_a_block(self) -> int:
        return self.period.block_days * (24 if self.period is HOURS else 1)

    def scaled(self) -> "SiteSeries":
        """On the scale of the thresholds."""
        return self if self.pollutant.scale == 1 else replace(self, values=self.values * self.pollutant.scale)

    def testimony(self, cells: Cells) -> Testimony:
        return self.witnesses.of(self.values, *cells)

    def latest_before(self, cells: Cells, counts: np.ndarray) -> np.ndarray:
        """For each cell, its site's latest reading that `counts` (times, sites), up to a block before."""
        times, sites = cells
        found = np.full(len(times), np.nan)
        for lag in range(self.rows_a_block, 0, -1):
            earlier = np.maximum(times - lag, 0), sites
            found = np.where(counts[earlier] & (times >= lag), self.values[earlier], found)
        return found


def judge(series: SiteSeries) -> pd.DataFrame:
    """A row for each flagged reading: its `row` and `column`, the `flag` and `rule`, and the level `around` it."""
    series = series.scaled()
    codes = _codes(series)
    if len(codes):
        values = series.values.copy()
        values[codes["row"], codes["column"]] = np.nan
        series = replace(series, values=values)
    # A gas is often next to nothing, and differs from one street to the next.
    rules = (
        (_thousandths, _stuck, _spikes)
        if series.pollutant.is_gas
        else (_thousandths, _stuck, _zeros, _apart, _above_pm10)
    )
    found = pd.concat([codes, *(part for rule in rules for part in rule(series))], ignore_index=True)
    found["around"] /= series.pollutant.scale
    # Of two flags, the faulty one stands, and then the earlier rule's.
    return found.sort_values("flag", kind="stable").drop_duplicates(["row", "column"])


def judge_part_days(series: SiteSeries, is_whole: np.ndarray) -> pd.DataFrame:
    """The same for days that lack hours. They cannot be held against their neighbours' means, but can be in mg/m³."""
    (found,) = _thousandths(series.scaled())
    return found.assign(around=found["around"] / series.pollutant.scale)[~is_whole[found["row"], found["column"]]]


def seems_in_milligrams(level: np.ndarray | float, usual: np.ndarray | float) -> np.ndarray:
    """Of a day's mean, beside the usual one. Rain and wind never clean the air fiftyfold."""
    return np.asarray((level > 0) & (level < 1) & (level * _THOUSANDTH_OF_A_DAY < usual))


def _flagged(flag: str, rule: str, cells: Cells, around: np.ndarray, chosen: np.ndarray) -> pd.DataFrame:
    columns = {"row": cells[0][chosen], "column": cells[1][chosen], "around": around[chosen]}
    return pd.DataFrame(columns).assign(flag=flag, rule=rule)


def _cells(marked: np.ndarray) -> Cells:
    """Several times as quick as `np.nonzero`, where few are marked."""
    times, sites = np.divmod(np.flatnonzero(marked), marked.shape[1])
    return times, sites


def _codes(series: SiteSeries) -> pd.DataFrame:
    times, sites = cells = _cells(series.values > PEAK)
    is_code = stands_alone(series.values[cells], sites, series.days[times], times) & (series.variable == "pm25")
    return _flagged(FAULTY, CODE, cells, np.full(len(times), np.nan), is_code)


def _thousandths(series: SiteSeries) -> Iterator[pd.DataFrame]:
    """Readings in mg/m³: under 1, and about a thousandth of what the witnesses read, or the site itself did."""
    values = series.values
    is_ordinary = values >= 1
    cells = _cells((values > 0) & ~is_ordinary)
    own = values[cells]
    if series.pollutant.is_gas:  # which is often under 1, so only a day at a site that is usually well above can tell
        if series.period is DAYS:
            usual = _usual_levels(series, cells)
            is_fallen = seems_in_milligrams(own, usual) & (usual > series.pollutant.floor)
            yield _flagged(FAULTY, "thousandths", cells, usual, is_fallen)
        return
    testimony = series.testimony(cells)
    level = np.fmin.reduce(np.where(testimony.values >= 1, testimony.values, np.nan), axis=1)
    if series.period is HOURS:
        usual = series.latest_before(cells, is_ordinary)
        is_fallen = own * _THOUSANDTH < usual
    else:
        usual = _usual_levels(series, cells)
        is_fallen = seems_in_milligrams(own, usual) & ~(testimony.median >= 1)
    # A site that is usually at its floor dips under 1, whatever the others read.
    is_apart = (own * _THOUSANDTH < level) & ~(usual <= series.pollutant.floor)
    if series.period is DAYS:
        is_apart &= testimony.median >= 1
    yield _flagged(FAULTY, "thousandths", cells, np.where(is_apart, level, usual), is_apart | is_fallen)


def _usual_levels(series: SiteSeries, cells: Cells) -> np.ndarray:
    """The median of a site's ordinary days in the six weeks on each side."""
    sites, position = np.unique(cells[1], return_inverse=True)
    own = pd.DataFrame(series.values[:, sites])
    usual = own.where(own >= 1).rolling(2 * USUAL_DAYS + 1, center=True, min_periods=1).median()
    return usual.to_numpy()[cells[0], position]


def _stuck(series: SiteSeries) -> Iterator[pd.DataFrame]:
    """Runs of one value, while the air around changed plainly, or stood at under half or over twice that value.

    Only witnesses whose readings move can say so. Where most of the nearest repeat themselves too, as when a town's
    feed freezes, it takes several of those.
    """
    values = series.values
    cells, run_of = _runs(values, series.period.run)
    if not len(run_of):
        return
    equals_next = (values[1:] == values[:-1]) & (series.blocks[1:] == series.blocks[:-1])[:, None]
    repeats = np.zeros(values.shape, bool)
    repeats[1:] = equals_next
    repeats[:-1] |= equals_next
    nearest, sites = series.witnesses.with_sites(values, *cells)
    moving, _ = series.witnesses.with_sites(values, *cells, silent=repeats)
    readings = pd.DataFrame(
        {
            "run": run_of,
            "block": series.blocks[cells[0]],
            "around": moving.median,
            "cleanest": moving.lowest,
            "moving": moving.count,
            "repeating": (repeats[cells[0][:, None], sites] & ~np.isnan(nearest.km)).sum(axis=1),
            "witnesses": nearest.count,
        }
    )
    thrice = pd.concat(readings.assign(block=readings["block"] + shift) for shift in (-1, 0, 1))
    runs = thrice.groupby(["run", "block"]).agg(
        length=("run", "size"),
        lowest=("around", "min"),
        highest=("around", "max"),
        level=("around", "median"),
        cleanest=("cleanest", "median"),
        moving=("moving", "median"),
        repeating=("repeating", "sum"),
        witnesses=("witnesses", "sum"),
    )
    run = readings[["run", "block"]].join(runs, on=["run", "block"])
    own = values[cells]
    level = run["level"].to_numpy()
    is_coarse = series.pollutant.is_gas & (own < _COARSE_BELOW)
    is_long = run["length"].to_numpy() >= series.period.run * np.where(is_coarse, _LONGER_RUN, 1)
    is_lone = is_long & (2 * run["repeating"] <= run["witnesses"]).to_numpy()
    is_witnessed = is_lone | (is_long & (run["moving"].to_numpy() >= _SEVERAL))
    changed = (run["highest"] - run["lowest"]).to_numpy() >= np.maximum(_PLAIN_CHANGE, level / 2)
    low, high = np.minimum(own, level), np.maximum(own, level)
    is_apart = (high > 2 * low) & (high - low >= _PLAIN_CHANGE)
    # Above a winter's inversion a sound instrument sits at its floor for weeks. A dead one reads zero, or less.
    is_dead = (own <= 0) & (run["cleanest"].to_numpy() >= _PLAIN_CHANGE)
    above_floor = own > series.pollutant.floor
    is_contradicted = is_dead | (above_floor & (changed | is_apart))
    yield _flagged(FAULTY, "stuck", cells, level, is_witnessed & is_contradicted)
    if series.period is DAYS:
        yield _flagged(SUSPECT, "stuck", cells, level, is_lone & above_floor)


def _runs(values: np.ndarray, least: int) -> tuple[Cells, np.ndarray]:
    """The cells in runs of at least so many equal readings, which gaps do not break, and a number for each run."""
    by_site = np.ascontiguousarray(values.T).ravel()
    present = np.flatnonzero(~np.isnan(by_site))
    read = by_site[present]
    goes_on = np.r_[False, read[1:] == read[:-1], False]
    goes_on[np.searchsorted(present, np.arange(values.shape[1]) * len(values))] = False
    starts, ends = np.flatnonzero(goes_on[1:] != goes_on[:-1]).reshape(-1, 2).T
    is_long = ends - starts + 1 >= least
    lengths = (ends - starts + 1)[is_long]
    run_of = np.repeat(np.arange(len(lengths)), lengths)
    members = np.arange(len(run_of)) + np.repeat(starts[is_long] - (np.cumsum(lengths) - lengths), lengths)
    sites, times = np.divmod(present[members], len(values))
    return (times, sites), run_of


def _apart(series: SiteSeries) -> Iterator[pd.DataFrame]:
    """Readings that no witness comes near; and where all have fallen silent, those far from the last that had one."""
    values = series.values
    period = series.period
    cells = _unconfirmed(series)
    own = values[cells]
    testimony = series.testimony(cells)
    around = testimony.level
    in_town = testimony.near_count
    is_high = np.where(in_town, *(gap.parts(own, testimony.highest) for gap in (period.odd_in_town, period.odd_alone)))
    is_impossible = _is_impossible(own, testimony, period)
    if series.pm10 is not None:
        pm10 = series.pm10[cells]
        # PM10 that stands above the PM2.5 around is alive, and a witness at the site itself.
        is_impossible |= is_high & (pm10 > around) & period.impossible_beside_two.parts(own, pm10)
        is_impossible &= ~(pm10 > own)  # a second instrument saw it too
    yield _flagged(FAULTY, "spike", cells, around, is_impossible)
    yield _flagged(SUSPECT, "above_neighbours", cells, around, is_high)
    # Out of town, clean air beside a haze is common: a hill, a coast, the back of a front.
    is_low = (in_town >= 1) & (testimony.count >= 2) & period.odd_in_town.parts(testimony.lowest, own)
    yield _flagged(SUSPECT, "below_neighbours", cells, around, is_low)

    alone = cells[0][testimony.count == 0], cells[1][testimony.count == 0]
    is_witnessed = ~np.isnan(values)
    is_witnessed[alone] = False
    before = series.latest_before(alone, is_witnessed)
    jumped = period.odd_alone.parts(values[alone], before) | period.odd_alone.parts(before, values[alone])
    yield _flagged(SUSPECT, "alone", alone, before, jumped)


def _spikes(series: SiteSeries) -> Iterator[pd.DataFrame]:
    """Of a gas: readings far above their witnesses. Where it has plumes, even the highest may be air."""
    cells = _unconfirmed(series)
    own = series.values[cells]
    testimony = series.testimony(cells)
    is_odd = is_impossible = _is_impossible(own, testimony, series.period)
    if not series.pollutant.has_plumes:
        yield _flagged(FAULTY, "spike", cells, testimony.level, is_impossible)
        is_odd = (testimony.count >= 2) & series.period.odd_alone.parts(own, testimony.highest)
    yield _flagged(SUSPECT, "above_neighbours", cells, testimony.level, is_odd)


def _is_impossible(own: np.ndarray, testimony: Testimony, period: Period) -> np.ndarray:
    def is_above(gap: Gap) -> np.ndarray:
        return gap.parts(own, testimony.highest)

    beside_two = (testimony.near_count >= 2) & is_above(period.impossible_beside_two)
    beside_one = (testimony.near_count >= 1) & is_above(period.impossible_beside_one)
    return beside_two | ((testimony.count >= 2) & (beside_one | is_above(period.impossible_alone)))


def _zeros(series: SiteSeries) -> Iterator[pd.DataFrame]:
    """Zeros or less in a haze. They bear no witness for each other, since a town's whole feed can fail that way."""
    is_zero = series.values <= 0
    cells = _cells(is_zero)
    alive, _ = series.witnesses.with_sites(series.values, *cells, silent=is_zero)
    before = series.latest_before(cells, series.values > 0)
    # A site that was clean before may be above the haze.
    beside_haze = (alive.near_count >= 2) & ~(before < _DEAD_AMONG / 2)
    out_of_haze = (alive.count >= _SEVERAL) & (before >= _DEAD_AMONG)
    yield _flagged(FAULTY, "zero", cells, alive.level, (alive.lowest >= _DEAD_AMONG) & (beside_haze | out_of_haze))


def _unconfirmed(series: SiteSeries) -> Cells:
    """The readings that the nearest monitor does not agree with. The rest need no further look."""
    values = series.values
    gap = series.period.odd_in_town
    nearest = series.witnesses.nearest(values)
    apart = np.abs(values - nearest)
    cells = _cells(~(apart <= gap.margin) & ~np.isnan(values))
    own, other = values[cells], nearest[cells]
    is_unconfirmed = gap.parts(own, other) | gap.parts(other, own) | np.isnan(other)
    return cells[0][is_unconfirmed], cells[1][is_unconfirmed]


def _above_pm10(series: SiteSeries) -> Iterator[pd.DataFrame]:
    """Of days alone: in humid haze the two instruments' hours often cross."""
    if series.pm10 is not None and series.period is DAYS:
        cells = _cells(exceeds_pm10(series.values, series.pm10))
        yield _flagged(SUSPECT, "above_pm10", cells, series.pm10[cells], np.ones(len(cells[0]), bool))
