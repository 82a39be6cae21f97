"""Weather at points: stations, the places of a service, or monitors whose tables bring it."""

from datetime import date

import pandas as pd

from pm25core.store.database import Database, rows_digest
from pm25core.variables import MONTHLY_MEAN, VARIABLES

OF_MONITORS = "monitors"  # the source of the weather that their tables bring
_WEATHER = ", ".join(f"'{name}'" for name, variable in VARIABLES.items() if variable.kind == "weather")
# Monitors' tables can hold years of hours, so only their daily means are used, and only where there is nothing else.
_PLACED = f"""(
    SELECT '{OF_MONITORS}' AS source, station_id, day, NULL::TIMESTAMP AS time, variable, value,
           {MONTHLY_MEAN + 1} AS standing, lon, lat
    FROM (SELECT * REPLACE (round(value, 4)::FLOAT AS value) FROM valid_days WHERE variable IN ({_WEATHER}))
    JOIN stations USING (station_id)
    UNION ALL
    SELECT source, station_id, day, time, variable, value, standing,
           coalesce(own.lon, listed.lon, alike.lon) AS lon, coalesce(own.lat, listed.lat, alike.lat) AS lat
    FROM weather_readings own LEFT JOIN stations listed USING (station_id) LEFT JOIN (
        SELECT lower(station_id) AS any_case, min(lon) AS lon, min(lat) AS lat FROM stations
        GROUP BY ALL HAVING count(*) = 1
    ) alike ON any_case = lower(own.station_id))"""


def point_weather_digests(db: Database) -> dict[tuple[str, date], str]:
    """For each source and day, of the values that have a position."""
    rows = db.execute(
        f"""SELECT source, day, {rows_digest("lon", "lat", "time", "variable", "value")} FROM {_PLACED}
            WHERE lon IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    ).fetchall()
    return {(source, day): digest for source, day, digest in rows}


def load_point_weather(db: Database, source: str, first: date, last: date) -> pd.DataFrame:
    """Stations at one place are averaged."""
    return db.execute(
        f"""SELECT day, variable, time, lon, lat, avg(value) AS value, min(standing) AS priority FROM {_PLACED}
            WHERE source = ? AND day BETWEEN ? AND ? AND lon IS NOT NULL GROUP BY ALL ORDER BY ALL""",
        [source, first, last],
    ).df()
