"""AOD over any days: its mean, its departure from the usual, its effect on the maps, and each city's."""

from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.analysis.aerosol import ClearDays, partings
from pm25core.arrays import quotients
from pm25core.dates import month_end
from pm25core.grid import Grid
from pm25core.periods import Period, months_between
from pm25core.slots import Slot
from pm25core.store.mapfiles import MapImage, aerosol_raster, effect_raster, inputs_raster
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.causes.statistics import LEAST_USUAL_DAYS, SEASON_DAYS
from pm25core.topics.maps.spans import slots_in

LAYERS = ("aod", "aod_seen", "aod_anomaly", "satellite_effect")
LEAST_SEEN = 0.2  # of a city's land, for its day's AOD to be set beside its PM2.5


class Effect(NamedTuple):
    image: MapImage | None  # None if no map has one
    typical: float  # the mean size of the change to one map
    maps: int
    missing: int  # of those maps, the ones that used AOD and have not been made without it


def has_aod(snapshot: Snapshot) -> bool:
    return bool(_months(snapshot))


@cached_per_snapshot
def aerosol(snapshot: Snapshot, period: Period, slot: Slot | None = None) -> MapImage:
    """`aod`, a mean of clear days, and `aod_seen`, their share of the mapped days. With a `slot`, that one alone."""
    grid, inside = _frame(snapshot)
    parts = _by_month(snapshot, period, slot).values()
    clear = ClearDays(*np.sum([_nothing(snapshot), *parts], axis=0))
    days = sum(period.first <= day <= period.last for day in snapshot.days)
    bands = {"aod": clear.mean, "aod_seen": np.where(inside, clear.seen / max(days, 1), np.nan)}
    return MapImage(grid, {name: values.astype(np.float32) for name, values in bands.items()}, {"days": str(days)})


@cached_per_snapshot
def anomaly(snapshot: Snapshot, period: Period, slot: Slot | None = None) -> MapImage:
    """Each clear day less the usual: the other days of that month and its two neighbours, in every year."""
    own = _by_month(snapshot, period, None)
    departure, seen = _nothing(snapshot)
    for month, clear in _by_month(snapshot, period, slot).items():
        season = [each for each in _months(snapshot) if (each.month - month.month) % 12 in (0, 1, 11)]
        others = (np.subtract(_of_month(snapshot, each), own.get(each, 0)) for each in season)
        usual = ClearDays(*sum(others, np.array(_nothing(snapshot))))
        is_known = usual.seen >= LEAST_USUAL_DAYS
        departure += np.where(is_known, clear.total - clear.seen * usual.mean, 0)
        seen += clear.seen * is_known
    return MapImage(_frame(snapshot)[0], {"aod_anomaly": quotients(departure, seen).astype(np.float32)}, {})


@cached_per_snapshot
def effect(snapshot: Snapshot, period: Period, slot: Slot | None = None) -> Effect:
    """The mean over the maps for which it is known. A map that used no AOD counts as unchanged."""
    weights = {slot: 1.0} if slot else slots_in(snapshot, period)
    made = [each for each in weights if snapshot.raster_bands(effect_raster(each))]
    missing = {each for each in weights if "aod" in snapshot.covariates_of(each)} - set(made)
    if not made:
        return Effect(None, 0, len(weights), len(missing))
    known = sum(weight for each, weight in weights.items() if each not in missing)
    total = np.zeros((), np.float32)
    typical = 0.0
    for each in made:
        image = snapshot.raster(effect_raster(each))
        weighted = image.bands["satellite_effect"] * (weights[each] / known)
        total = total + weighted
        typical += float(np.nanmean(np.abs(weighted)))
    return Effect(MapImage(image.grid, {"satellite_effect": total}, {}), typical, len(weights), len(missing))


def layer_image(snapshot: Snapshot, layer: str, period: Period, slot: Slot | None) -> MapImage:
    """One of `LAYERS`, as its first band. All gaps where there is nothing to show."""
    if layer == "aod_anomaly":
        return anomaly(snapshot, period, slot)
    if layer == "satellite_effect" and (image := effect(snapshot, period, slot).image):
        return image
    image = aerosol(snapshot, period, slot)
    bands = {layer: image.bands.get(layer, np.full(image.grid.shape, np.nan, np.float32))}
    return MapImage(image.grid, bands | (dict(image.bands) if layer == "aod" and not slot else {}), image.tags)


@cached_per_snapshot
def city_days(snapshot: Snapshot, period: Period, city_id: str) -> pd.DataFrame:
    """By `day`, of a city or REGION: its `aod`, the share `seen`, its PM2.5 means, and any `parting` of the two."""
    first, last = period.first - timedelta(SEASON_DAYS), period.last + timedelta(SEASON_DAYS)
    means = snapshot.city_days(first, last, city_id).set_index("day")[["monitor_mean", "estimate_mean", "monitors"]]
    days = means.join(snapshot.rows_between("city_aod", first, last, city_id).set_index("day")[["aod", "seen"]])
    # An estimate rests on the AOD, so only a measurement can part from it, and not that of a few of the monitors.
    measured = days["monitor_mean"].where(2 * days["monitors"].fillna(0) >= days["monitors"].astype(float).median())
    days["parting"] = partings(days["aod"].where(days["seen"] >= LEAST_SEEN), measured)
    return days[pd.Timestamp(period.first) : pd.Timestamp(period.last)]


@cached_per_snapshot
def city_means(snapshot: Snapshot, period: Period) -> pd.DataFrame:
    """By `city_id`, with REGION: the mean `aod` of what was seen, and that `share` of its land and days."""
    rows = snapshot.rows_between("city_aod", period.first, period.last)
    sums = rows.assign(total=rows["aod"] * rows["seen"]).groupby("city_id")[["total", "seen"]].sum()
    days = sum(period.first <= day <= period.last for day in snapshot.days)
    return pd.DataFrame({"aod": sums["total"] / sums["seen"], "share": sums["seen"] / max(days, 1)})


@cached_per_snapshot
def _by_month(snapshot: Snapshot, period: Period, slot: Slot | None) -> dict[date, ClearDays]:
    """The period's own days. Only a part of a month is read day by day."""
    parts = {}
    for month in set(months_between(period.first, period.last)) & set(_months(snapshot)):
        if period.first <= month and month_end(month) <= period.last:
            parts[month] = _of_month(snapshot, month)
            continue
        slots = [slot] if slot else list(slots_in(snapshot, period.within(month, month_end(month))))
        seen = [each for each in slots if "aod" in snapshot.raster_bands(inputs_raster(each))]
        days = (
            [snapshot.raster(inputs_raster(each), bands=["aod"]).bands["aod"] for each in own]
            for _, own in groupby(seen, lambda each: each.day)
        )
        parts[month] = ClearDays.of(days, _frame(snapshot)[0].shape)
    return dict(sorted(parts.items()))


@cached_per_snapshot
def _of_month(snapshot: Snapshot, month: date) -> ClearDays:
    bands = snapshot.raster(aerosol_raster(month)).bands
    return ClearDays(*(np.nan_to_num(bands[name]).astype(float) for name in ClearDays._fields))


def _nothing(snapshot: Snapshot) -> ClearDays:
    return ClearDays.of([], _frame(snapshot)[0].shape)


@cached_per_snapshot
def _months(snapshot: Snapshot) -> list[date]:
    months = months_between(snapshot.days[0], snapshot.days[-1]) if snapshot.days else []
    return [month for month in months if snapshot.raster_bands(aerosol_raster(month))]


@cached_per_snapshot
def _frame(snapshot: Snapshot) -> tuple[Grid, np.ndarray]:
    """The rasters' grid, and which of its cells are the region's."""
    image = snapshot.raster(aerosol_raster(_months(snapshot)[0]))
    return image.grid, np.isfinite(image.bands["seen"])
