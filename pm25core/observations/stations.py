"""Stations, as the deliveries describe them."""

from collections.abc import Collection

import pandas as pd

from pm25core.companions import COMPANIONS
from pm25core.observations.record.closing import closed_through
from pm25core.store.database import Database, append, delete_meta, registered, value

DESCRIPTION = ["name", "city", "lon", "lat", "listed_role", "site_type", "site_area"]
SETTLED_FOR = "stations_settled_for"  # in `meta`: the settings by which roles and twins stand; absent after a change
_SAID = "(FROM delivered_stations LEFT JOIN deliveries USING (file_id))"


def load_stations(db: Database) -> pd.DataFrame:
    return db.execute("FROM stations ORDER BY station_id").df()


def load_reference_stations(db: Database) -> pd.DataFrame:
    """Those on the grid that have had PM2.5, and are not low-cost sensors."""
    return db.execute("FROM reference_stations WHERE feed IS NOT NULL ORDER BY station_id").df()


def load_reporting_stations(db: Database) -> pd.DataFrame:
    """Those, the best feed first; and after them the ones that have had only other pollutants, with their `feed`."""
    return db.execute(
        f"""SELECT station_id, x_km, y_km, coalesce(own.feed, other.feed) AS feed
            FROM reference_stations own LEFT JOIN (
                SELECT station_id, min(feed) AS feed FROM delivered_values WHERE variable IN {tuple(COMPANIONS)}
                AND station_id IN (SELECT station_id FROM reference_stations WHERE feed IS NULL) GROUP BY ALL
            ) other USING (station_id) WHERE coalesce(own.feed, other.feed) IS NOT NULL
            ORDER BY own.feed NULLS LAST, other.feed, station_id"""
    ).df()


def under_site_ids(db: Database, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of closed days keep their `station_id`, though a better feed may since have given the site another."""
    site_of = dict(db.execute("SELECT station_id, site_id FROM twins WHERE station_id <> site_id").fetchall())
    return rows.assign(station_id=rows["station_id"].map(site_of).fillna(rows["station_id"])) if site_of else rows


def load_monitors(db: Database) -> pd.DataFrame:
    """The same, with each site once, and a `label` that tells them apart."""
    return db.execute(
        """SELECT station_id, if(name <> station_id, name || ' (' || station_id || ')', station_id) AS label, city,
                  lon, lat, x_km, y_km, cell, city_id IS NULL AS is_outside FROM monitors ORDER BY station_id"""
    ).df()


def load_indirect_stations(db: Database) -> pd.DataFrame:
    """The sensors on the grid, and the stations there that have had PM10 and no PM2.5."""
    return db.execute(
        """FROM stations WHERE cell IS NOT NULL AND if(role = 'sensor', feed IS NOT NULL, feed IS NULL
               AND station_id IN (SELECT station_id FROM counted_days WHERE variable = 'pm10'))
           ORDER BY station_id"""
    ).df()


def last_positions(db: Database) -> dict[str, tuple[float, float]]:
    """Of the stations that only withdrawn deliveries have placed. An undo would put them back there."""
    if not value(db, "SELECT 1 FROM withdrawals WHERE kind = 'file' LIMIT 1"):
        return {}
    rows = db.execute(
        """SELECT station_id, arg_max(lon, file_id), arg_max(lat, file_id) FROM delivered_stations
           SEMI JOIN (FROM stations WHERE lon IS NULL) USING (station_id)
           WHERE lon IS NOT NULL AND file_id IS NOT NULL GROUP BY station_id"""
    )
    return {station_id: (lon, lat) for station_id, lon, lat in rows.fetchall()}


def namesakes_of(db: Database, station_id: str) -> list[str]:
    """The other stations that files call by the same id."""
    query = """SELECT station_id FROM stations WHERE station_id <> $1
               AND given_id = (SELECT given_id FROM stations WHERE station_id = $1) ORDER BY station_id"""
    return [other for (other,) in db.execute(query, [station_id]).fetchall()]


def placing_paths(db: Database, station_ids: Collection[str]) -> dict[str, list[str]]:
    """For each station, the paths of the deliveries in force that have placed it, the latest last."""
    rows = db.execute(
        f"""SELECT station_id, list(coalesce(path, '') ORDER BY file_id NULLS FIRST) FROM {_SAID}
            WHERE void IS NULL AND coalesce(lon::VARCHAR, city) IS NOT NULL
              AND station_id IN (SELECT unnest(?::VARCHAR[])) GROUP BY ALL""",
        [list(station_ids)],
    )
    return dict(rows.fetchall())


def latest_placed(db: Database, station_ids: list[str]) -> str:
    query = """SELECT station_id FROM delivered_stations WHERE station_id IN (SELECT unnest(?))
               ORDER BY rowid DESC LIMIT 1"""
    return str(value(db, query, [station_ids]) or station_ids[0])


def record_descriptions(db: Database, described: pd.DataFrame) -> None:
    """What each `file_id` says of its stations."""
    append(db, "delivered_stations", described[["station_id", *DESCRIPTION, "file_id"]])


def save_stations(db: Database, located: pd.DataFrame) -> None:
    """Add stations, or replace all but the role of those that are there."""
    columns = ", ".join(f"{name} = excluded.{name}" for name in located.columns.drop("station_id"))
    with registered(db, "located", located):
        db.execute(f"INSERT INTO stations BY NAME FROM located ON CONFLICT DO UPDATE SET {columns}")
    delete_meta(db, SETTLED_FOR)


def described_stations(db: Database) -> pd.DataFrame:
    """Every station's ids, description and feed, worked out afresh from the deliveries in force."""
    latest = ", ".join(f"arg_max({name}, (coalesce(arrival, 0), said)) AS {name}" for name in DESCRIPTION)
    return db.execute(
        f"""SELECT * FROM (SELECT station_id, given_id FROM stations)
            LEFT JOIN (SELECT station_id, {latest} FROM (
                SELECT *, own.rowid AS said FROM delivered_stations own LEFT JOIN deliveries USING (file_id)
            ) WHERE void IS NULL GROUP BY station_id) USING (station_id)
            LEFT JOIN (SELECT station_id, min(feed) AS feed FROM delivered_readings JOIN deliveries USING (file_id)
                       WHERE void IS NULL OR day <= ? GROUP BY station_id) USING (station_id)""",
        [closed_through(db)],
    ).df()


def set_roles(db: Database, changed: pd.DataFrame) -> None:
    """From `station_id` and `role`."""
    if len(changed):
        with registered(db, "changed", changed):
            db.execute(
                "UPDATE stations SET role = changed.role FROM changed WHERE stations.station_id = changed.station_id"
            )


def save_twins(db: Database, sites: dict[str, str]) -> set[str]:
    """Record the site of each station that shares one. Returns the stations whose site has changed."""
    before = dict(db.execute("FROM twins").fetchall())
    changed = {station_id for station_id, _ in before.items() ^ sites.items()}
    if changed:
        db.execute("DELETE FROM twins")
        append(db, "twins", pd.DataFrame({"station_id": list(sites), "site_id": list(sites.values())}))
    return changed


def take_changed(db: Database) -> list[str]:
    """The sites that a station has joined, left or moved with, or whose role has changed, since this was last asked."""
    as_they_stand = """(SELECT station_id, coalesce(site_id, station_id) AS site_id, x_km, y_km, role
                        FROM stations LEFT JOIN twins USING (station_id))"""
    changed = db.execute(
        f"""SELECT DISTINCT site_id FROM (
                ({as_they_stand} EXCEPT FROM settled_stations) UNION ALL (FROM settled_stations EXCEPT {as_they_stand})
            )"""
    ).fetchall()
    if changed:
        db.execute(f"DELETE FROM settled_stations; INSERT INTO settled_stations {as_they_stand}")
    return [site_id for (site_id,) in changed]


def delivered_values(
    db: Database, station_ids: Collection[str], first: object, last: object, variable: str = "pm25"
) -> pd.DataFrame:
    """Every `value` ever delivered for these stations and days, in order, with its file's `path` and `void`."""
    return db.execute(
        """SELECT station_id, day, time AS time_utc, value, feed, path, void
           FROM delivered_values JOIN deliveries USING (file_id)
           WHERE day BETWEEN ? AND ? AND variable = ? AND value IS NOT NULL
             AND station_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY day, time, file_id""",
        [first, last, variable, list(station_ids)],
    ).df()


def report_side_by_side(db: Database, station_ids: Collection[str]) -> bool:
    """Whether any two of these stations have readings of one day, or any has none at all."""
    most, reporting = db.execute(
        """SELECT max(len(ids)), len(list_distinct(flatten(list(ids)))) FROM (
               SELECT list(DISTINCT station_id) AS ids FROM delivered_readings
               WHERE station_id IN (SELECT unnest(?)) GROUP BY day)""",
        [list(station_ids)],
    ).fetchall()[0]
    return reporting != len(station_ids) or most > 1
