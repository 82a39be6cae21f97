"""The region as stored: its grid, its cities, and the cells that each covers."""

import geopandas as gpd
import pandas as pd
import shapely
from scipy import sparse

from pm25core.grid import WGS84, Grid
from pm25core.store.database import Database, append, insert, set_meta, transaction, value

REGION_LATTICE = 0
OUTLINES = "outlines"  # in `meta`, once they have been replaced: their digest


def save_region(db: Database, grid: Grid, timezone: str, cities: pd.DataFrame, cells: pd.DataFrame) -> None:
    with transaction(db):
        set_meta(db, "timezone", timezone)
        insert(db, "lattices", lattice_id=REGION_LATTICE, definition=grid.to_json())
        append(db, "cities", cities)
        append(db, "city_cells", cells)


def load_lattice(db: Database, lattice_id: int = REGION_LATTICE) -> Grid:
    return Grid.from_json(value(db, "SELECT definition FROM lattices WHERE lattice_id = ?", [lattice_id]))


def lattice_id_of(db: Database, grid: Grid) -> int:
    known = value(db, "SELECT lattice_id FROM lattices WHERE definition = ?", [grid.to_json()])
    if known is None:
        known = value(db, "SELECT max(lattice_id) + 1 FROM lattices")
        insert(db, "lattices", lattice_id=known, definition=grid.to_json())
    return int(known)


def load_cities(db: Database) -> gpd.GeoDataFrame:
    return with_shapes(db.execute("SELECT * EXCLUDE (drawn_outline) FROM cities ORDER BY position").df())


def with_shapes(rows: pd.DataFrame) -> gpd.GeoDataFrame:
    """Stored rows, with a geometry for their `outline`."""
    return gpd.GeoDataFrame(rows, geometry=shapely.from_wkb(rows.pop("outline").map(bytes)), crs=WGS84)


def load_city_cells(db: Database, grid: Grid) -> sparse.csr_array:
    """(cities, grid cells): the share of each cell that lies in each city."""
    rows = db.execute("SELECT position, cell, share FROM city_cells").fetchnumpy()
    shape = (value(db, "SELECT count(*) FROM cities"), grid.size)
    return sparse.csr_array((rows["share"], (rows["position"], rows["cell"])), shape=shape)


def replace_outlines(db: Database, cities: pd.DataFrame, cells: pd.DataFrame, outlines: str) -> None:
    """Put new cities in place of the old, and drop all that was made for those. `outlines` is their digest."""
    for table in ("cities", "city_cells", "city_people", "maps", "city_estimates", "rasters"):
        db.execute(f"DELETE FROM {table}")
    append(db, "cities", cities)
    append(db, "city_cells", cells)
    set_meta(db, OUTLINES, outlines)


def enlarge_grid(db: Database, old: Grid, new: Grid) -> None:
    """Renumber the stored cells for a grid that holds the old one, and mark the files that were cut to that."""
    rows = round((new.coefficients[5] - old.coefficients[5]) / old.coefficients[0])
    columns = round((old.coefficients[2] - new.coefficients[2]) / old.coefficients[0])
    db.execute(
        """UPDATE layer_values SET cell = (cell // $old + $rows) * $new + cell % $old + $columns
           WHERE layer_id IN (SELECT layer_id FROM stored_layers WHERE lattice_id = $lattice)""",
        {"old": old.width, "new": new.width, "rows": rows, "columns": columns, "lattice": REGION_LATTICE},
    )
    db.execute("UPDATE lattices SET definition = ? WHERE lattice_id = ?", [new.to_json(), REGION_LATTICE])
    db.execute(
        """UPDATE files SET outgrown = true WHERE format IS NOT NULL
           AND NOT list_has_all(['readings', 'new stations', 'companion readings'], json_keys(contents))"""
    )
