"""The stored sets of zones: their outlines, and the cells that each zone shares with each city."""

from typing import NamedTuple

import geopandas as gpd
import pandas as pd

from pm25core.store.database import Database, append, insert, value
from pm25core.store.region import with_shapes

CITIES = 0  # in place of a set's number
_OF_OUTLINES = ("zone_sets", "zones", "zone_people", "zone_cells", "zone_sites", "closed_zone_monitors")
_OF_MAPS = ("zone_estimates", "zone_exposure", "zone_annual_exposure", "annual_people")


class ZoneSet(NamedTuple):
    number: int
    name: str
    digest: str  # of its outlines and their fields


def load_zone_sets(db: Database) -> list[ZoneSet]:
    return [ZoneSet(*row) for row in db.execute("FROM zone_sets ORDER BY zone_set").fetchall()]


def load_zones(db: Database, number: int) -> gpd.GeoDataFrame:
    """As `region.load_cities`."""
    query = "SELECT * EXCLUDE (zone_set, drawn_outline) FROM zones WHERE zone_set = ? ORDER BY position"
    return with_shapes(db.execute(query, [number]).df())


def load_zone_cells(db: Database, number: int) -> pd.DataFrame:
    return db.execute("SELECT * EXCLUDE (zone_set) FROM zone_cells WHERE zone_set = ?", [number]).df()


def has_people(db: Database, number: int) -> bool:
    """Whether any of a set's were known when its figures were last made."""
    of_set = "city_people" if number == CITIES else f"zone_people WHERE zone_set = {number}"
    return bool(value(db, f"SELECT count(people) FROM {of_set}"))


def rename_zone_set(db: Database, number: int, name: str) -> None:
    db.execute("UPDATE zone_sets SET name = ? WHERE zone_set = ?", [name, number])


def save_zone_set(db: Database, zone_set: ZoneSet, zones: pd.DataFrame, cells: pd.DataFrame) -> None:
    """In place of any set of that number. The caller opens the transaction."""
    drop_zone_set(db, zone_set.number)
    insert(db, "zone_sets", zone_set=zone_set.number, name=zone_set.name, digest=zone_set.digest)
    append(db, "zones", zones.assign(zone_set=zone_set.number))
    append(db, "zone_cells", cells.assign(zone_set=zone_set.number))


def replace_rows(db: Database, table: str, number: int, rows: pd.DataFrame) -> None:
    """One set's rows of a table. The caller opens the transaction."""
    db.execute(f"DELETE FROM {table} WHERE zone_set = ?", [number])
    append(db, table, rows.assign(zone_set=number))


def drop_zone_set(db: Database, number: int) -> None:
    """With all that was worked out for it, closed or not. The caller opens the transaction."""
    db.execute("DELETE FROM made WHERE starts_with(key, ?)", [key_of(number, "")])
    for table in (*_OF_OUTLINES, *_OF_MAPS):
        db.execute(f"DELETE FROM {table} WHERE zone_set = ?", [number])


def key_of(number: int, when: object) -> str:
    """Of a set's results for a slot or a year."""
    return f"set {number} {when}"


def when_of(key: str) -> str:
    return key.split(" ", 2)[2]
