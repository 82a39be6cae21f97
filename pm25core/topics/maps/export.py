"""A map as a GeoTIFF, a CF NetCDF file, or a picture for a report. Libraries that are slow to load wait for a click."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pm25core.present.archive import edition_for
from pm25core.present.freshness import provisional_words
from pm25core.present.maps.fields import UNDER_CLOUD, DrawnLayer
from pm25core.present.marks import failing_maps_words
from pm25core.present.text import Text, unit_of
from pm25core.store.mapfiles import CellSource, MapImage, encode_map
from pm25core.store.snapshot import Snapshot
from pm25core.topics.fires.figures import fire_marks
from pm25core.topics.maps.headline import headline
from pm25core.topics.maps.layers import (
    Colouring,
    MapTime,
    band_of,
    estimates,
    field_of,
    legend_title,
    monitors_at,
    scale_for,
)
from pm25core.topics.maps.spans import span_mean
from pm25core.topics.question import Question
from pm25core.topics.rankings.figures import region_in
from pm25core.topics.satellite import figures as satellite

_CONCENTRATION = {"units": "ug m-3"}
_ATTRIBUTES = {
    "pm25": _CONCENTRATION | {"standard_name": "mass_concentration_of_pm2p5_ambient_aerosol_particles_in_air"},
    "lower": _CONCENTRATION | {"long_name": "lower end of the 90% interval"},
    "upper": _CONCENTRATION | {"long_name": "upper end of the 90% interval"},
    "uncertainty": _CONCENTRATION | {"long_name": "half the width of the 90% interval"},
    "exceedance": {"units": "1", "long_name": "probability of exceeding the daily limit"},
    "share_of_days_over": {"units": "1", "long_name": "share of days over the daily limit in force"},
    "retrieval_share": {"units": "1", "long_name": "share of days with an AOD retrieval"},
    "beyond_reach": {"units": "1", "long_name": "share of the maps in which the cell is beyond the monitors' reach"},
    "source": {
        "flag_values": np.array(list(CellSource), np.float32),
        "flag_meanings": " ".join(source.name.lower() for source in CellSource),
    },
}


@dataclass(frozen=True)
class MapExport:
    snapshot: Snapshot
    map_time: MapTime
    text: Text
    layer: str = "pm25"
    colouring: Colouring = "fixed"
    beside: MapTime | None = None  # the other half of a view, with which it shares a scale
    with_fires: bool = True  # in a picture

    def geotiff(self) -> bytes:
        if (
            self.map_time.slot
            and self.layer == "pm25"
            and not (self.map_time.model or self._provisional or self._failing)
        ):
            return self.snapshot.map_path(self.map_time.slot).read_bytes()
        return encode_map(self._image())

    def netcdf(self) -> bytes:
        import rioxarray  # noqa: F401 (adds the `rio` accessor)
        import xarray as xr

        image = self._image()
        slot = self.map_time.slot
        east, _ = image.grid.centres(np.arange(image.grid.width))
        _, north = image.grid.centres(np.arange(image.grid.height) * image.grid.width)
        overpass = self.snapshot.map_of(slot).time_utc if slot else None
        dataset = xr.Dataset(
            {
                name: (("y", "x"), values, _ATTRIBUTES.get(name) or ({"units": unit_of(name)} if unit_of(name) else {}))
                for name, values in image.bands.items()
            },
            coords={
                "x": east,
                "y": north,
                "time": pd.Timestamp(overpass or self.map_time.period.first),
            },
            attrs={"Conventions": "CF-1.8"} | {key: tag for key, tag in image.tags.items() if key.islower()},
        )
        dataset = dataset.rio.write_crs(image.grid.crs).rio.write_coordinate_system()
        return bytes(dataset.to_netcdf(engine="netcdf4"))

    def png(self) -> bytes:
        from pm25core.present.exports.pictures import map_png

        snapshot = self.snapshot
        map_time = self.map_time
        text = self.text.under(edition_for(snapshot, map_time.period))
        field = replace(self._field, fires=fire_marks(snapshot, map_time.period)) if self.with_fires else self._field
        fields = [field, field_of(snapshot, self.beside, self.layer)] if self.beside else [field]
        scale = scale_for(snapshot, map_time.period, fields, self.colouring, text)
        monitors = monitors_at(snapshot, map_time)[: None if self.layer == "pm25" else 0]
        title = f"{snapshot.settings.region.name} · {map_time.words(text)}"
        title += f" · {text.name('model', map_time.model)}" if map_time.model else ""
        words = title, self._note(len(monitors)), legend_title(snapshot, map_time, self.layer, scale, text)
        return map_png(snapshot, field, scale, monitors, words, headline(snapshot, map_time, text).worst, text)

    @property
    def _is_estimate(self) -> bool:
        return self.layer in _ATTRIBUTES

    @cached_property
    def _field(self) -> DrawnLayer:
        return field_of(self.snapshot, self.map_time, self.layer)

    @cached_property
    def _provisional(self) -> str:
        """What it still waits for, in English like the rest of a file's metadata; empty if nothing."""
        words = provisional_words(self.snapshot, self.map_time.period.first, self.map_time.period.last, Text())
        return words if words and not self._field.is_static else ""

    @cached_property
    def _failing(self) -> str:
        """Empty unless the maps fail their score. A closed day's file stays as it was reported."""
        is_closed = self.snapshot.is_closed(self.map_time.period)
        return failing_maps_words(self.snapshot, Text()) if self._is_estimate and not is_closed else ""

    def _note(self, monitors: int) -> str:
        snapshot = self.snapshot
        map_time = self.map_time
        text = self.text.under(edition_for(snapshot, map_time.period))
        early = text("picture.provisional") if self._provisional else ""
        caveat = ""
        if self._is_estimate and map_time.slot is None:
            days = sum(map_time.period.first <= day <= map_time.period.last for day in snapshot.days)
            caveat = text("picture.days", days=days, of=map_time.period.days)
            if not region_in(snapshot, Question(map_time.period))["complete"]:
                caveat = text.sentences(caveat, text("complete.estimate"))
        elif self._is_estimate and map_time.slot and not snapshot.map_of(map_time.slot).monitors:
            caveat = text("picture.no_monitors")
        elif self.layer in satellite.LAYERS and satellite.has_aod(snapshot):
            caveat = self._satellite_caveat(text)
        if self.layer != "pm25":
            return " · ".join(filter(None, [text.name("variable", self.layer), text.sentences(early, caveat)]))
        what = text(
            "picture.overpass"
            if snapshot.by_overpass(map_time.period)
            else "picture.daily"
            if map_time.slot
            else "picture.mean"
        )
        return text.sentences(early, what, caveat, text("picture.dots") if monitors else "")

    def _satellite_caveat(self, text: Text) -> str:
        when = self.map_time.period, self.map_time.slot
        if self.layer == "satellite_effect":
            *_, maps, missing = satellite.effect(self.snapshot, *when)
            return (
                text("satellite.effect_partial", known=maps - missing, maps=maps)
                if missing
                else text("satellite.effect_short")
            )
        return text("satellite.clear_days_short") if self.layer in UNDER_CLOUD and not self.map_time.slot else ""

    def _image(self) -> MapImage:
        map_time = self.map_time
        title = {"title": Text().variable(self.layer)}
        if self._is_estimate:
            image = estimates(self.snapshot, map_time) if map_time.slot else span_mean(self.snapshot, map_time.period)
            image = replace(image, tags=title | image.tags | ({"model": map_time.model} if map_time.model else {}))
            if self.layer != "pm25":
                unitless = {key: tag for key, tag in image.tags.items() if key != "units"}
                image = MapImage(image.grid, {self.layer: band_of(image, self.layer)}, unitless | title)
        elif self.layer in satellite.LAYERS and satellite.has_aod(self.snapshot):
            image = satellite.layer_image(self.snapshot, self.layer, map_time.period, map_time.slot)
            about = {"period": map_time.period.label, "comment": self._satellite_caveat(Text())}
            image = replace(image, tags=image.tags | title | about)
        else:
            image = MapImage(self._field.grid, {self.layer: self._field.values}, title)
        simulated = self.snapshot.settings.region.simulated
        tags = image.tags | {"simulated": json.dumps(simulated)}
        if simulated and "SIMULATED" not in tags["title"]:
            tags["title"] = f"SIMULATED DATA. {tags['title']}"
        if self._provisional:
            tags |= {"title": f"PROVISIONAL. {tags['title']}", "provisional": self._provisional}
        if self._failing:
            tags |= {"title": f"FAILS ITS SCORE. {tags['title']}", "fails_score": self._failing}
        return replace(image, tags=tags)


MAP_FORMATS = {".tif": MapExport.geotiff, ".tiff": MapExport.geotiff, ".nc": MapExport.netcdf, ".png": MapExport.png}
