"""What was last published, read-only. Pages and exports see a workspace through this alone."""

import json
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import shapely

from pm25core.config import Settings
from pm25core.grid import Grid
from pm25core.store.layout import DEMO_FOLDER, DUCKDB_SETTINGS, POINTER, PUBLISHED, STATUS
from pm25core.store.mapfiles import MapImage, Source, read_map

__all__ = ["DEMO_FOLDER", "MapImage", "Snapshot", "Source", "current_snapshot_path", "open_snapshot", "read_status"]


def current_snapshot_path(folder: Path) -> Path | None:
    pointer = folder / POINTER
    if not pointer.is_file():
        return None
    path = folder / PUBLISHED / pointer.read_text(encoding="utf-8").strip()
    return path if path.is_file() else None


def open_snapshot(folder: Path) -> "Snapshot | None":
    path = current_snapshot_path(folder)
    return Snapshot(folder, path) if path else None


def read_status(folder: Path) -> dict[str, Any]:
    """What the last writer left: what is stored, and how the last run ended."""
    path = folder / STATUS
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


class Snapshot:
    """One publication. It never changes, so anything read from it may be cached under its `name`."""

    def __init__(self, folder: Path, path: Path) -> None:
        self.folder, self.name = folder, path.name
        self._db = duckdb.connect(path, read_only=True, config=dict(DUCKDB_SETTINGS))

    @cached_property
    def facts(self) -> dict[str, str]:
        return dict(self._query("SELECT key, value FROM meta").itertuples(index=False))

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate_json(self.facts["settings"])

    @property
    def published_at(self) -> datetime:
        return datetime.fromisoformat(self.facts["published_at"])

    @cached_property
    def grid(self) -> Grid:
        return Grid.from_json(self._query("SELECT definition FROM lattices").iat[0, 0])

    @cached_property
    def cities(self) -> pd.DataFrame:
        """With `outline` as shapes in degrees, and a `label` that tells cities of one name apart."""
        cities = self._query("FROM cities ORDER BY position")
        cities["outline"] = shapely.from_wkb(cities["outline"].map(bytes))
        cities["label"] = cities["city"]
        for detail in ("parent", "city_id"):
            shared = cities["label"].duplicated(keep=False) & cities[detail].notna()
            cities.loc[shared, "label"] = cities["city"] + " (" + cities[detail].astype("str") + ")"
        return cities

    @cached_property
    def stations(self) -> pd.DataFrame:
        return self._query("FROM stations ORDER BY station_id")

    @cached_property
    def maps(self) -> pd.DataFrame:
        """One row a slot, in order, indexed by the slot's key."""
        return self._query("FROM maps ORDER BY slot").set_index("slot")

    @cached_property
    def held_out(self) -> pd.DataFrame:
        return self._query("FROM held_out ORDER BY slot, station_id")

    @cached_property
    def scores(self) -> list[dict[str, Any]]:
        """The held-out score of the maps, then that of the monitors-only baseline on the same rows."""
        return list(json.loads(self.facts["scores"]))

    def table(self, name: str) -> pd.DataFrame:
        """A small published table, whole."""
        return self._query(f"FROM {name}")

    def slots_on(self, day: date) -> list[str]:
        return list(self.maps.index[self.maps["day"] == pd.Timestamp(day)])

    def map_path(self, slot: str) -> Path:
        return self.folder / self.maps.at[slot, "path"]

    def map_image(self, slot: str, longest_side: int | None = None) -> MapImage:
        return read_map(self.map_path(slot), longest_side)

    def station_days(self, first: date, last: date) -> pd.DataFrame:
        """Valid daily means, with each station's name and place."""
        return self._query(
            "FROM station_days JOIN stations USING (station_id) WHERE day BETWEEN ? AND ? ORDER BY day, station_id",
            [first, last],
        )

    def city_days(self, first: date, last: date) -> pd.DataFrame:
        """Each city's estimate and monitor mean by day; either may be missing. Overpasses are averaged."""
        return self._query(
            """FROM (SELECT city_id, day, avg(COLUMNS(* EXCLUDE (slot, city_id, day))) FROM city_estimates
                     WHERE day BETWEEN $first AND $last GROUP BY city_id, day)
               FULL JOIN (FROM city_monitors WHERE day BETWEEN $first AND $last) USING (city_id, day)
               ORDER BY day, city_id""",
            {"first": first, "last": last},
        )

    def tuning(self, slot: str) -> dict[str, Any]:
        """How the model behind a map was tuned, with its diagnostic `tables` as DataFrames."""
        row = self._query("FROM tunings WHERE fingerprint = ?", [self.maps.at[slot, "tuning"]]).iloc[0].to_dict()
        for key in ("covariates", "parameters", "fallbacks", "tables"):
            row[key] = json.loads(row[key]) if isinstance(row[key], str) else None
        return row | {"tables": {name: pd.DataFrame(rows) for name, rows in row["tables"].items()}}

    def _query(self, query: str, parameters: Any = None) -> pd.DataFrame:
        # A cursor each, because browser sessions share the snapshot across threads.
        with self._db.cursor() as cursor:
            return cursor.execute(query, parameters).df()
