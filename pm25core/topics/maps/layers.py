"""What can be drawn for a map or a period, and on which scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from pm25core.analysis.exposure import source_density
from pm25core.periods import Period, months_between, period_of
from pm25core.present.archive import edition_for
from pm25core.present.maps import scales
from pm25core.present.maps.fields import UNDER_CLOUD, DrawnLayer, unreached
from pm25core.present.maps.overlay import SCREEN_SIDE
from pm25core.present.maps.scales import Classes, Ramp, Scale
from pm25core.present.text import UNIT, Text, number, percent, unit_of
from pm25core.slots import Slot
from pm25core.store.mapfiles import STATIC_RASTER, CellSource, MapImage, inputs_raster, model_raster, month_raster
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.maps.spans import span_mean
from pm25core.topics.satellite import figures as satellite

Colouring = Literal["fixed", "fitted", "categories"]
_OF_PM25 = ("pm25", "uncertainty", "exceedance", "share_of_days_over")
_SHARES = ("exceedance", "share_of_days_over", "retrieval_share", "aod_seen")
_DIFFERENCES = ("aod_anomaly", "satellite_effect")
_SOURCE_COLOURS = {
    CellSource.MONITORS_ONLY: "#E8DFC8",
    CellSource.MODEL_WITH_SATELLITE: "#2F83A8",
    CellSource.MODEL_WITHOUT_SATELLITE: "#B9D8E6",
}


@dataclass(frozen=True)
class MapTime:
    """One map, or without a `slot`, the mean of a period."""

    period: Period
    slot: Slot | None = None
    model: str | None = None  # another than the one that makes the published maps

    @classmethod
    def of_slot(cls, slot: Slot) -> "MapTime":
        return cls(period_of(slot.day, "day"), slot)

    @property
    def file_name(self) -> str:
        when = self.slot.file_name if self.slot else self.period.label.replace("/", "-").replace(" ", "_")
        return f"{when}_{self.model}" if self.model else when

    def words(self, text: Text) -> str:
        return text.slot(self.slot) if self.slot else text.period(self.period)


def mapped_months(snapshot: Snapshot, period: Period) -> list[date]:
    return [month for month in months_between(period.first, period.last) if snapshot.raster_bands(month_raster(month))]


def other_models(snapshot: Snapshot, slot: Slot) -> list[str]:
    models = sorted(set(snapshot.settings.comparison.mapped_models))
    return [model for model in models if snapshot.raster_bands(model_raster(model, slot))]


def estimates(snapshot: Snapshot, map_time: MapTime, longest_side: int | None = None) -> MapImage:
    if map_time.model and map_time.slot:
        return snapshot.raster(model_raster(map_time.model, map_time.slot))
    if map_time.slot:
        return snapshot.map_image(map_time.slot, longest_side)
    if map_time.period.by == "all":
        return span_mean(snapshot, map_time.period, longest_side)
    sums: dict[str, np.ndarray] = {}
    days = 0
    for month in mapped_months(snapshot, map_time.period):
        image = snapshot.raster(month_raster(month), longest_side)
        count = int(image.tags["days"])
        sums = {name: sums.get(name, 0) + count * values.astype(float) for name, values in image.bands.items()}
        days += count
    return MapImage(image.grid, {name: (total / days).astype(np.float32) for name, total in sums.items()}, {})


@cached_per_snapshot
def screen_estimates(snapshot: Snapshot, map_time: MapTime) -> MapImage:
    return estimates(snapshot, map_time, SCREEN_SIDE)


def layer_names(snapshot: Snapshot, map_time: MapTime) -> list[str]:
    """PM2.5 first, then how sure it is, what the satellite saw, the weather and the land."""
    bands = screen_estimates(snapshot, map_time).bands
    names = ["pm25", *(["uncertainty"] if "upper" in bands else [])]
    names += [name for name in ("exceedance", "share_of_days_over") if name in bands]
    inputs = snapshot.raster_bands(inputs_raster(map_time.slot)) if map_time.slot else []
    if uses_satellite(snapshot):
        names += ["aod", "source"] if map_time.slot else ["aod"] * satellite.has_aod(snapshot) + ["retrieval_share"]
    elif inputs:
        names.append("source")
    static = snapshot.raster_bands(STATIC_RASTER)
    names += [name for name in (*inputs, *static) if name not in ("aod", "wind_u", "wind_v")]
    if has_source_density(snapshot):
        names.append("source_density")
    return list(dict.fromkeys(names))


def has_source_density(snapshot: Snapshot) -> bool:
    return {"road_density", "factory_density"} <= set(snapshot.raster_bands(STATIC_RASTER))


@cached_per_snapshot
def uses_satellite(snapshot: Snapshot) -> bool:
    return bool((snapshot.table("coverage")["variable"] == "aod").any())


def field_of(snapshot: Snapshot, map_time: MapTime, layer: str) -> DrawnLayer:
    """All gaps where the map has no such layer, as AOD on a wholly cloudy day."""
    if layer in satellite.LAYERS and satellite.has_aod(snapshot):
        image = satellite.layer_image(snapshot, layer, map_time.period, map_time.slot)
        return DrawnLayer(layer, image.bands[layer], image.grid)
    if map_time.slot and layer in snapshot.raster_bands(inputs_raster(map_time.slot)):
        image = snapshot.raster(inputs_raster(map_time.slot))
        blows = {"wind_u", "wind_v"} <= image.bands.keys()
        wind = (image.bands["wind_u"], image.bands["wind_v"]) if blows else None
        return DrawnLayer(layer, image.bands[layer], image.grid, wind)
    if layer == "source_density" or layer in snapshot.raster_bands(STATIC_RASTER):
        image = snapshot.raster(STATIC_RASTER)
        if layer == "source_density":
            values = source_density(image.bands["road_density"], image.bands["factory_density"])
        else:
            values = image.bands[layer]
        return DrawnLayer(layer, values, image.grid, is_static=True)
    image = screen_estimates(snapshot, map_time)
    return DrawnLayer(layer, band_of(image, layer), image.grid, hatched=unreached(image) if layer in _OF_PM25 else None)


def band_of(image: MapImage, layer: str) -> np.ndarray:
    if layer == "uncertainty" and "upper" in image.bands:
        return (image.bands["upper"] - image.bands["lower"]) / 2
    return image.bands.get(layer, np.full(image.grid.shape, np.nan, np.float32))


@cached_per_snapshot
def monitors_at(snapshot: Snapshot, map_time: MapTime) -> pd.DataFrame:
    """What the monitors measured at the same time as the map, the highest last; and any `verdict` on each."""
    if map_time.slot and snapshot.by_overpass(map_time.period):
        rows = snapshot.overpass_readings(map_time.slot)
    else:
        rows = snapshot.station_means(map_time.period.first, map_time.period.last)
        # Daily means do not belong on a mean of overpass hours.
        rows = rows[:0] if snapshot.by_overpass(map_time.period) else rows
    verdicts = snapshot.table("reading_verdicts")
    of_map = verdicts[verdicts["slot"] == (map_time.slot.key if map_time.slot and not map_time.model else None)]
    rows = rows.join(of_map.set_index("station_id")["verdict"].astype(object), on="station_id")
    return rows.join(snapshot.stations_on(map_time.period.last)[["label", "lon", "lat", "city_id"]], on="station_id")


def scale_for(
    snapshot: Snapshot, period: Period, fields: Sequence[DrawnLayer], colouring: Colouring, text: Text
) -> Scale:
    """One scale for all the fields, so that they can be compared. Categories are for days alone."""
    layer = fields[0].layer
    edition = edition_for(snapshot, period)
    values = np.concatenate([field.values.ravel() for field in fields])
    if layer == "pm25":
        limits = {"day": edition.daily_limit, "year": edition.annual_limit}
        limit = None if snapshot.by_overpass(period) else limits.get(period.by)
        if colouring == "fitted":
            return scales.fitted(scales.POLLUTION, values, limit)
        if colouring == "categories" and period.by == "day":
            return scales.categories(edition, text.language)
        return scales.pm25_scale(snapshot, limit)
    if layer == "source":
        entries = tuple((_SOURCE_COLOURS[source], text(f"source.{source.name.lower()}"), "") for source in CellSource)
        return Classes(entries, lambda codes: np.nan_to_num(codes, nan=-1).astype(np.int16))
    if layer in _SHARES:
        stops = scales.BLUES if layer in ("retrieval_share", "aod_seen") else scales.POLLUTION
        return Ramp(stops, 0, 1, form=".0%", open_ended=False)
    if layer in _DIFFERENCES:
        return scales.about_zero(values)
    if layer == "source_density":
        return Ramp(scales.PURPLES, 0, 1, open_ended=False)
    stops = {"uncertainty": scales.PURPLES, "aod": scales.BROWNS}.get(layer, scales.BLUES[:-1])
    return scales.fitted(stops, values)


def legend_title(snapshot: Snapshot, map_time: MapTime, layer: str, scale: Scale, text: Text) -> str:
    by_category = layer == "pm25" and isinstance(scale, Classes)
    if layer == "aod" and not map_time.slot:
        return text("satellite.clear_aod")
    return text.variable(layer) + (f" · {edition_for(snapshot, map_time.period).title}" if by_category else "")


def value_words(layer: str, value: float, text: Text) -> str:
    if np.isnan(value):
        return text("map.no_retrieval" if layer in UNDER_CLOUD else "common.no_value")
    if layer == "source":
        return text(f"source.{CellSource(int(value)).name.lower()}")
    if layer in _SHARES:
        return percent(value)
    if layer in _DIFFERENCES:
        return f"{number(value, '+.2f')} {unit_of(layer)}".strip()
    if layer in ("pm25", "uncertainty"):
        return f"{'±' if layer == 'uncertainty' else ''}{value:.1f} {UNIT}"
    return f"{number(value, ',.0f' if abs(value) >= 100 else '.3g')} {unit_of(layer)}".strip()


def annual_exposure(snapshot: Snapshot, year: int, city_id: str | None = None) -> pd.DataFrame:
    """A city's, or the region's, shares above each `level`, the highest first, with the `people` they stand for."""
    rows = snapshot.table("annual_exposure")
    own = rows["city_id"].isna() if city_id is None else rows["city_id"] == city_id
    rows = rows[own & (rows["year"] == year)].sort_values("level", ascending=False)
    return rows.assign(people=rows["people_above"] * snapshot.residents(None if city_id is None else [city_id]))
