"""A map as a GeoTIFF, a CF NetCDF file, or a picture for a report. Libraries that are slow to load wait for a click."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pm25core.present.freshness import provisional_days
from pm25core.present.layers import Colouring, Moment, edition_for, estimates, field_of, scale_for
from pm25core.present.scales import Classes, Scale
from pm25core.present.text import Text, unit_of
from pm25core.store.mapfiles import write_map
from pm25core.store.snapshot import MapImage, Snapshot, Source, remembered

_CONCENTRATION = {"units": "ug m-3"}
_ATTRIBUTES = {
    "pm25": _CONCENTRATION | {"standard_name": "mass_concentration_of_pm2p5_ambient_aerosol_particles_in_air"},
    "lower": _CONCENTRATION | {"long_name": "lower end of the 90% interval"},
    "upper": _CONCENTRATION | {"long_name": "upper end of the 90% interval"},
    "exceedance": {"units": "1", "long_name": "probability of exceeding the daily limit"},
    "share_of_days_over": {"units": "1", "long_name": "share of days over the daily limit in force"},
    "retrieval_share": {"units": "1", "long_name": "share of days with an AOD retrieval"},
    "source": {
        "flag_values": np.array(list(Source), np.float32),
        "flag_meanings": " ".join(source.name.lower() for source in Source),
    },
}


@remembered
def monitors_at(snapshot: Snapshot, moment: Moment) -> pd.DataFrame:
    """What the monitors measured at the same time as the map, the highest last."""
    if moment.slot and snapshot.by_overpass:
        rows = snapshot.overpass_readings(moment.slot)
    else:
        rows = snapshot.station_means(moment.period.first, moment.period.last)
        # Daily means do not belong on a mean of overpass hours.
        rows = rows[:0] if snapshot.by_overpass else rows
    return rows.join(snapshot.stations[["label", "lon", "lat"]], on="station_id")


def legend_title(snapshot: Snapshot, moment: Moment, layer: str, scale: Scale, text: Text) -> str:
    by_category = layer == "pm25" and isinstance(scale, Classes)
    return text.variable(layer) + (f" · {edition_for(snapshot, moment.period).title}" if by_category else "")


@dataclass(frozen=True)
class MapExport:
    snapshot: Snapshot
    moment: Moment
    text: Text
    layer: str = "pm25"
    colouring: Colouring = "fixed"

    def geotiff(self) -> bytes:
        if self.moment.slot and self._is_estimate:
            return self.snapshot.map_path(self.moment.slot).read_bytes()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "map.tif"
            write_map(path, self._image())
            return path.read_bytes()

    def netcdf(self) -> bytes:
        import rioxarray  # noqa: F401 (adds the `rio` accessor)
        import xarray as xr

        image, slot = self._image(), self.moment.slot
        east, _ = image.grid.centres(np.arange(image.grid.width))
        _, north = image.grid.centres(np.arange(image.grid.height) * image.grid.width)
        overpass = self.snapshot.maps.at[slot, "time"] if slot else pd.NaT
        dataset = xr.Dataset(
            {
                name: (("y", "x"), values, _ATTRIBUTES.get(name) or ({"units": unit_of(name)} if unit_of(name) else {}))
                for name, values in image.bands.items()
            },
            coords={
                "x": east,
                "y": north,
                "time": pd.Timestamp(self.moment.period.first) if pd.isna(overpass) else overpass,
            },
            attrs={"Conventions": "CF-1.8"} | {key: tag for key, tag in image.tags.items() if key.islower()},
        )
        dataset = dataset.rio.write_crs(image.grid.crs).rio.write_coordinate_system()
        return bytes(dataset.to_netcdf(engine="netcdf4"))

    def png(self) -> bytes:
        from pm25core.present.pictures import map_png

        snapshot, moment, text = self.snapshot, self.moment, self.text
        field = field_of(snapshot, moment, self.layer)
        scale = scale_for(snapshot, moment.period, [field], self.colouring, text)
        monitors = monitors_at(snapshot, moment)[: None if self.layer == "pm25" else 0]
        title = f"{snapshot.settings.region.name} · {moment.words(text)}"
        words = title, self._note(len(monitors)), legend_title(snapshot, moment, self.layer, scale, text)
        return map_png(snapshot, field, scale, monitors, words, text)

    @property
    def _is_estimate(self) -> bool:
        return self.layer in _ATTRIBUTES or self.layer == "uncertainty"

    def _note(self, monitors: int) -> str:
        snapshot, moment, text = self.snapshot, self.moment, self.text
        if self.layer != "pm25":
            return text.name("variable", self.layer)
        what = text("picture.overpass" if snapshot.by_overpass else "picture.daily" if moment.slot else "picture.mean")
        if moment.slot:
            caveat = "" if snapshot.maps.at[moment.slot, "monitors"] else text("picture.no_monitors")
        else:
            days = sum(moment.period.first <= day <= moment.period.last for day in snapshot.days)
            caveat = text("picture.days", days=days, of=moment.period.days)
        early = (
            text("picture.provisional") if provisional_days(snapshot, moment.period.first, moment.period.last) else ""
        )
        return text.sentences(early, what, caveat, text("picture.dots") if monitors else "")

    def _image(self) -> MapImage:
        if self._is_estimate:
            image = estimates(self.snapshot, self.moment)
        else:
            field = field_of(self.snapshot, self.moment, self.layer)
            image = MapImage(field.grid, {self.layer: field.values}, {"title": Text().variable(self.layer)})
        simulated, title = self.snapshot.settings.region.simulated, image.tags["title"]
        marked = f"SIMULATED DATA. {title}" if simulated and "SIMULATED" not in title else title
        return replace(image, tags=image.tags | {"title": marked, "simulated": json.dumps(simulated)})


MAP_FORMATS = {".tif": MapExport.geotiff, ".tiff": MapExport.geotiff, ".nc": MapExport.netcdf, ".png": MapExport.png}
