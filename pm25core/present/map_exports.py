"""A map as a GeoTIFF, a CF NetCDF file, or a picture for a report."""

import io

import geopandas as gpd
import numpy as np
import pandas as pd
import rioxarray  # noqa: F401 (adds the `rio` accessor)
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pm25core.grid import WGS84
from pm25core.present.colours import category_colours, legend_entries
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, Source

_CONCENTRATION = {"units": "ug m-3"}
_ATTRIBUTES = {
    "pm25": _CONCENTRATION | {"standard_name": "mass_concentration_of_pm2p5_ambient_aerosol_particles_in_air"},
    "lower": _CONCENTRATION | {"long_name": "lower end of the 90% interval"},
    "upper": _CONCENTRATION | {"long_name": "upper end of the 90% interval"},
    "source": {
        "flag_values": np.array(list(Source), np.float32),
        "flag_meanings": " ".join(source.name.lower() for source in Source),
    },
}


def geotiff_bytes(snapshot: Snapshot, slot: str, text: Text) -> bytes:
    return snapshot.map_path(slot).read_bytes()


def netcdf_bytes(snapshot: Snapshot, slot: str, text: Text) -> bytes:
    image, about = snapshot.map_image(slot), snapshot.maps.loc[slot]
    east, _ = image.grid.centres(np.arange(image.grid.width))
    _, north = image.grid.centres(np.arange(image.grid.height) * image.grid.width)
    dataset = xr.Dataset(
        {name: (("y", "x"), values, _ATTRIBUTES.get(name)) for name, values in image.bands.items()},
        coords={"x": east, "y": north, "time": about["day"] if pd.isna(about["time"]) else about["time"]},
        attrs={"Conventions": "CF-1.8"} | {key: tag for key, tag in image.tags.items() if key.islower()},
    )
    dataset = dataset.rio.write_crs(image.grid.crs).rio.write_coordinate_system()
    return bytes(dataset.to_netcdf(engine="netcdf4"))


def png_bytes(snapshot: Snapshot, slot: str, text: Text) -> bytes:
    image, day = snapshot.map_image(slot, longest_side=2000), snapshot.maps.at[slot, "day"]
    region, edition = snapshot.settings.region, snapshot.settings.standard.edition_on(day.date())
    (west, east), (north, south) = image.grid.coordinates(
        np.array([0, image.grid.height]), np.array([0, image.grid.width])
    )
    figure = Figure(figsize=(9, 7), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.imshow(
        category_colours(image.bands["pm25"], edition), extent=(west, east, south, north), interpolation="nearest"
    )
    outlines = gpd.GeoSeries(snapshot.cities["outline"], crs=WGS84).to_crs(image.grid.crs)
    outlines.boundary.plot(ax=axes, color="#33404D", linewidth=0.4)
    axes.set_axis_off()
    simulated = f"\n{text('common.simulated')}" if region.simulated else ""
    axes.set_title(
        text("map.picture_title", region=region.name, day=f"{text.day(day)} {slot[11:]}") + simulated, parse_math=False
    )
    patches = [
        Patch(color=colour, label=f"{name} ({span})") for colour, name, span in legend_entries(edition, text.language)
    ]
    figure.legend(handles=patches, loc="outside lower center", ncols=3, frameon=False, title=f"µg/m³, {edition.title}")
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return stream.getvalue()


MAP_FORMATS = {".tif": geotiff_bytes, ".tiff": geotiff_bytes, ".nc": netcdf_bytes, ".png": png_bytes}
