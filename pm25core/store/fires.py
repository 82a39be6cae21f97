"""Satellites' fire detections, and the days on which they were looked for."""

from datetime import date

import pandas as pd

from pm25core.grid import WGS84, Grid, transformer
from pm25core.store.database import Database


def detection_digests(db: Database) -> pd.DataFrame:
    """By `day`: a `digest` of its detections, and whether any `is_untyped`. Rows never change within their file."""
    query = """SELECT day, sum(file_id) || ' ' || count(*) || ' ' || sum((lon * 1e5)::BIGINT + (lat * 1e5)::BIGINT)
                      AS digest, count(is_fixed) < count(*) AS is_untyped
               FROM fire_detections GROUP BY day ORDER BY day"""
    rows = db.execute(query).df()
    return rows.set_index(rows.pop("day").dt.date)


def load_detections(db: Database, grid: Grid, first: date, last: date) -> pd.DataFrame:
    """With `x_km` and `y_km` on the grid's plane, in an order that does not depend on the order of ingest."""
    query = """SELECT day, time, satellite, lon, lat, frp,
                      is_fixed IS NOT NULL AS is_typed, is_fixed IS TRUE AS is_fixed
               FROM fire_detections WHERE day BETWEEN ? AND ? ORDER BY ALL"""
    return _placed(db.execute(query, [first, last]).df(), grid)


def known_fixed_sources(db: Database, grid: Grid) -> pd.DataFrame:
    """The places, to 100 m, that any file has marked as such."""
    query = (
        "SELECT DISTINCT round(lon, 3) AS lon, round(lat, 3) AS lat FROM fire_detections WHERE is_fixed ORDER BY ALL"
    )
    return _placed(db.execute(query).df(), grid)


def load_fire_days(db: Database) -> pd.DataFrame:
    return db.execute("FROM fire_days ORDER BY day").df()


def load_fires(db: Database, first: date, last: date) -> pd.DataFrame:
    """As they are published."""
    return db.execute("FROM fires WHERE day BETWEEN ? AND ? ORDER BY ALL", [first, last]).df()


def _placed(rows: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    east, north = transformer(WGS84, grid.crs).transform(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    return rows.assign(x_km=east / 1000, y_km=north / 1000)
