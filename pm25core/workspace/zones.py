"""A set of zones laid over a region: which part of each is mapped, and in which city that lies."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from pm25core.errors import UsageError
from pm25core.reasons import Reason
from pm25core.workspace.open import Workspace
from pm25core.workspace.outlines import city_cells, city_rows, projected_outlines

MOST_ZONES = 5000
# Of a zone's land. With less in the region, the map's mean would be of somewhere else.
_LEAST_MAPPED = 0.5
# Outlines that stray no further than this from a city's are within it.
_COVERED = 0.999


@dataclass(frozen=True)
class PlacedZones:
    rows: pd.DataFrame  # of the table `zones`
    cells: pd.DataFrame  # of `zone_cells`
    left_out: list[str]  # the names of those that lie mostly outside the region


def place_zones(workspace: Workspace, zones: gpd.GeoDataFrame) -> PlacedZones:
    """`zones` are as `read_cities` gives them."""
    crs = workspace.grid.crs
    near = _near_the_region(workspace, zones)
    projected = projected_outlines(near, crs)
    parts = _parts_in_cities(projected, workspace.cities, projected_outlines(workspace.cities, crs))
    mapped = (parts.area.groupby(parts["zone"]).sum() / projected.area).clip(upper=1)
    mapped = mapped[mapped >= _LEAST_MAPPED]
    if mapped.empty:
        raise UsageError(Reason("zones_outside"))
    if len(mapped) > MOST_ZONES:
        raise UsageError(Reason("zones_too_many", most=MOST_ZONES, count=len(mapped)))
    kept = zones.loc[mapped.index].assign(mapped_share=mapped)
    kept["inside"] = kept["inside"].where(kept["inside"].isin(kept["city_id"]))
    parts = parts[parts["zone"].isin(kept.index)].reset_index(drop=True)
    cells = city_cells(parts.geometry, workspace.grid)
    own = parts.iloc[cells["position"]]
    cells = cells.assign(position=kept.index.get_indexer(own["zone"]), city_position=own["city"].to_numpy())
    cells = cells[np.isin(cells["cell"], workspace.zones.cells)]
    rows = city_rows(kept, projected[kept.index])
    return PlacedZones(rows, cells, zones["city"].drop(kept.index).tolist())


def _near_the_region(workspace: Workspace, zones: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The region's projection makes nonsense of the far side of the world."""
    west, south, east, north = workspace.cities.total_bounds
    box = shapely.union_all([shapely.box(west + turn, south, east + turn, north) for turn in (-360, 0, 360)])
    return zones[zones.intersects(box)]


def _parts_in_cities(zones: gpd.GeoSeries, cities: pd.DataFrame, outlines: gpd.GeoSeries) -> gpd.GeoDataFrame:
    """Each `zone`'s part in each `city`, by position.

    A zone that a city covers is wholly that of the smallest such city. Any other is cut by the outermost cities.
    """
    zone, city = outlines.sindex.query(zones, predicate="intersects")
    whole = zones.to_numpy()[zone]
    shared = shapely.intersection(whole, outlines.to_numpy()[city])
    pairs = pd.DataFrame({"zone": zones.index[zone], "city": city, "city_area": outlines.area.to_numpy()[city]})
    is_covered = shapely.area(shared) >= _COVERED * shapely.area(whole)
    covered = pairs.assign(shape=whole)[is_covered].sort_values("city_area").drop_duplicates("zone")
    is_cut = ~pairs["zone"].isin(covered["zone"]) & cities["inside"].isna().to_numpy()[city]
    # Where outlines touch, an intersection also holds lines and points.
    cut = pairs.assign(shape=shapely.buffer(shared, 0))[is_cut & (shapely.area(shared) > 0)]
    parts = pd.concat([covered, cut]).sort_values(["zone", "city"])
    return gpd.GeoDataFrame(parts[["zone", "city"]], geometry=parts["shape"].to_numpy(), crs=zones.crs)
