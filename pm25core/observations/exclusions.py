"""Exclusions: days of real air, such as dust or wildfire, that figures leave out on request. No map changes."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import date, datetime

import pandas as pd

from pm25core.observations.city_means import remaining_means
from pm25core.store.database import Database, value
from pm25core.store.rows import records

# The settings' days in a row become one span.
_IN_FORCE = """
    in_force AS (
        SELECT number, first_day, last_day, city_ids, station_ids, reason FROM exclusions WHERE undone_at IS NULL
        UNION ALL SELECT NULL, min(day), max(day), [], [], NULL FROM (
            SELECT day, day - row_number() OVER (ORDER BY day)::INTEGER AS run
            FROM (SELECT DISTINCT unnest($days::DATE[]) AS day)
        ) GROUP BY run
    )"""
# A town within an excluded city is excluded with it.
_OF_CITIES = """
    of_cities(city_id, since, until) AS (
        SELECT city_id, first_day, last_day FROM in_force, cities
        WHERE list_contains(city_ids, city_id) OR len(city_ids) + len(station_ids) = 0
        UNION SELECT cities.city_id, since, until FROM of_cities JOIN cities ON inside = of_cities.city_id
    )"""
# A station stands for its whole site, whichever feed's id names that today.
_OF_STATIONS = """
    of_stations(station_id, since, until) AS (
        SELECT coalesce(site_id, station_id), first_day, last_day
        FROM (SELECT unnest(station_ids) AS station_id, first_day, last_day FROM in_force)
        LEFT JOIN twins USING (station_id)
        UNION SELECT station_id, greatest(since, first_day), least(until, last_day)
        FROM of_cities JOIN site_spans USING (city_id)
        UNION SELECT station_id, in_force.first_day, in_force.last_day FROM in_force, site_spans
        WHERE len(city_ids) + len(station_ids) = 0
    )"""
_QUERIES = {
    "exclusions": "FROM in_force ORDER BY first_day, number",
    "excluded_estimates": "SELECT DISTINCT city_id, day FROM of_cities JOIN maps ON day BETWEEN since AND until",
    "excluded_station_days": """SELECT DISTINCT station_id, day FROM counted_days JOIN of_stations USING (station_id)
                                WHERE day BETWEEN since AND until""",
}


@dataclass(frozen=True)
class Exclusion:
    """Of the whole region, unless it names cities or stations."""

    number: int
    first_day: date
    last_day: date
    city_ids: list[str]
    station_ids: list[str]
    reason: str
    made_at: datetime
    undone_at: datetime | None = None


def load_exclusions(db: Database) -> list[Exclusion]:
    """All that were ever made, in order."""
    return [Exclusion(**row) for row in records(db, "FROM exclusions ORDER BY number")]


def save_exclusion(db: Database, exclusion: Exclusion) -> None:
    """A new one, or one that is undone. The caller opens the transaction."""
    db.execute("DELETE FROM exclusions WHERE number = ?", [exclusion.number])
    db.execute("INSERT INTO exclusions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", astuple(exclusion))


def has_readings(db: Database, exclusion: Exclusion) -> bool:
    """Whether any monitor has a valid day within its span."""
    query = "SELECT EXISTS (FROM valid_days SEMI JOIN site_spans USING (station_id) WHERE day BETWEEN ? AND ?)"
    return bool(value(db, query, [exclusion.first_day, exclusion.last_day]))


def published_tables(db: Database, listed_days: Sequence[date]) -> dict[str, pd.DataFrame]:
    """The rows of published/exclusions.sql, by table. `listed_days` are those of the settings."""
    if not (listed_days or load_exclusions(db)):
        return {}
    common = f"WITH RECURSIVE {_IN_FORCE}, {_OF_CITIES}, {_OF_STATIONS}"
    tables = {
        name: db.execute(f"{common} {query}", {"days": list(listed_days)}).df() for name, query in _QUERIES.items()
    }
    return tables | {"remaining_city_monitors": remaining_means(db, tables["excluded_station_days"])}
