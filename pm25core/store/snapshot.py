"""What was last published, read-only. Pages and exports see a workspace through this alone."""

import glob
import inspect
import io
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import cached_property, lru_cache, partial, wraps
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import duckdb
import numpy as np
import pandas as pd
import shapely

from pm25core.clock import local_time
from pm25core.columns import CITY_DAYS
from pm25core.companions import POLLUTANTS
from pm25core.config import Settings
from pm25core.errors import DamagedHours, OtherFormat, Pm25Error, UsageError, suggest
from pm25core.grid import Grid
from pm25core.reasons import KRIGED_ALONE
from pm25core.slots import Slot
from pm25core.standards import Standard
from pm25core.store.hour_files import is_whole
from pm25core.store.layout import DUCKDB_SETTINGS, FORMAT, POINTER, PUBLISHED
from pm25core.store.mapfiles import MapImage, RasterName, read_map
from pm25core.store.records import ComparisonRecord, MapRecord, Score, TuningRecord
from pm25core.store.rows import comparison_record, map_record, records, tuning_record
from pm25core.variables import VARIABLES

REGION = ""  # the `city_id` of rows that describe the whole region
# Outlines from different sources never quite agree, so a smaller share of land in a gap goes without saying.
SMALLEST_GAP = 0.05
# Of a span of days: whether it holds the latest measured day up to one, so that days to come say nothing of a year.
_AS_OF = "(SELECT coalesce(max(day), $1) FROM station_days WHERE day <= $1) BETWEEN first_day AND last_day"
_LABEL = "if(name <> station_id, name || ' (' || station_id || ')', station_id) AS label"
_NO_HOURS = """SELECT '' AS station_id, '' AS variable, NULL::DATE AS day, NULL::TIMESTAMP AS time,
                      NULL::DOUBLE AS value, '' AS flag, '' AS rule, true AS counts LIMIT 0"""
Function = TypeVar("Function", bound=Callable[..., Any])


class Days(Protocol):
    @property
    def first(self) -> date: ...

    @property
    def last(self) -> date: ...


def current_snapshot_path(folder: Path) -> Path | None:
    pointer = folder / POINTER
    if not pointer.is_file():
        return None
    path = folder / PUBLISHED / pointer.read_text(encoding="utf-8").strip()
    return path if path.is_file() else None


def open_snapshot(folder: Path) -> "Snapshot | None":
    path = current_snapshot_path(folder)
    return Snapshot(folder, path) if path else None


def set_called(names: Iterable[str], written: str) -> str:
    """The name that a person means, whatever its letter case and spacing; empty if none."""
    wanted = " ".join(written.split()).casefold()
    return next((name for name in names if name.casefold() == wanted), "")


def zone_schema(number: int) -> str:
    return f"zones_{number}"


def city_labels(cities: pd.DataFrame) -> pd.Series:
    """Their names, with what tells cities of one name apart: the parent, or else the id too."""
    labels = cities["city"].copy()
    parent_and_id = (cities["parent"].astype("str") + ", ").fillna("") + cities["city_id"]
    for detail in (cities["parent"].astype("str"), parent_and_id):
        is_shared = labels.duplicated(keep=False) & detail.notna()
        labels[is_shared] = cities["city"] + " (" + detail + ")"
    return labels


def city_called(cities: pd.DataFrame, written: str) -> str:
    """The id of the one that a person means. A name comes before an id, since ids are often mere numbers."""
    labels = city_labels(cities)
    wanted = written.strip().casefold()
    searches = (names.str.casefold() == wanted for names in (labels, cities["city"], cities["city_id"]))
    found = next((each for each in searches if each.any()), None)
    if found is None:
        raise UsageError(f"There is no city '{written}'. {suggest(written, labels.tolist())}")
    if found.sum() > 1:
        raise UsageError(f"'{written}' fits several cities: {'; '.join(labels[found])}. Give one of these names.")
    return str(cities.loc[found, "city_id"].item())


def cached_per_snapshot(function: Function) -> Function:
    """Keep the latest results of a function of a snapshot for as long as that lives. Callers must not change them."""
    signature = inspect.signature(function)

    @wraps(function)
    def recall(snapshot: "Snapshot", *arguments: Any, **options: Any) -> Any:
        if function not in snapshot.memory:
            snapshot.memory[function] = lru_cache(maxsize=16)(partial(function, snapshot))
        # Bound, so that a call is known again whether it names an argument, or leaves it to its default.
        call = signature.bind(snapshot, *arguments, **options)
        call.apply_defaults()
        return snapshot.memory[function](*call.args[1:], **call.kwargs)

    return cast(Function, recall)


class Snapshot:
    """One publication. It never changes, so anything read from it may be kept.

    `by_zones` gives the same publication with a set of zones in place of the cities, so every topic serves both.
    """

    def __init__(self, folder: Path, path: Path) -> None:
        self.folder = folder
        self.zone_set = ""  # the name of the zones that stand for the cities, if any do
        self._by_cities: Snapshot | None = None
        self.name = path.name
        self.memory: dict[object, Callable[..., Any]] = {}
        try:
            self._db = duckdb.connect(path, read_only=True, config=dict(DUCKDB_SETTINGS))
            self.facts: dict[str, str] = dict(self._db.execute("SELECT key, value FROM meta").fetchall())
        except duckdb.Error as error:
            raise Pm25Error(f"The publication cannot be read; `pm25 run` replaces a damaged one. {error}") from None
        if (found := int(self.facts["schema_version"])) != FORMAT:
            raise OtherFormat(found, FORMAT)

    @cached_property
    def zone_sets(self) -> dict[str, int]:
        """Their numbers, by name."""
        return {row["name"]: row["zone_set"] for row in self._records("FROM main.zone_sets")}

    @property
    def by_cities(self) -> "Snapshot":
        """The region's own figures always come from this."""
        return self._by_cities or self

    @cached_per_snapshot
    def by_zones(self, name: str) -> "Snapshot":
        zoned = Snapshot(self.folder, self.folder / PUBLISHED / self.name)
        zoned.zone_set = name
        zoned._by_cities = self.by_cities
        return zoned

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate_json(self.facts["settings"])

    @cached_property
    def standard(self) -> Standard:
        """As it stood at publication, whatever has become of its file."""
        return Standard.model_validate_json(self.facts["standard"])

    def by_overpass(self, span: Days) -> bool:
        """Whether any of these days' maps are of overpasses. A closed day's stay as they were made."""
        first, last = (np.datetime64(day) for day in (span.first, span.last))
        days, are_overpasses = self._map_kinds
        own = are_overpasses[np.searchsorted(days, first) : np.searchsorted(days, last, side="right")]
        return bool(own.any()) if len(own) else self.settings.model.target == "overpass"

    @cached_property
    def _map_kinds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.maps["day"].to_numpy("datetime64[D]"), self.maps["time"].notna().to_numpy()

    @property
    def published_at(self) -> datetime:
        return datetime.fromisoformat(self.facts["published_at"])

    @cached_property
    def published_on(self) -> date:
        """In the region."""
        return local_time(self.published_at, self.settings.region.timezone).date()

    @cached_property
    def grid(self) -> Grid:
        return Grid.from_json(self._query("SELECT definition FROM lattices")["definition"].item())

    @cached_property
    def cities(self) -> pd.DataFrame:
        """With `outline` as shapes in degrees, and a `label` that tells cities of one name apart."""
        cities = self._query("FROM cities LEFT JOIN city_people USING (city_id) ORDER BY position")
        cities["outline"] = shapely.from_wkb(cities["outline"].map(bytes))
        return cities.assign(label=city_labels(cities))

    @cached_property
    def city_labels(self) -> dict[str, str]:
        return dict(zip(self.cities["city_id"], self.cities["label"], strict=True))

    def residents(self, city_ids: Collection[str] | None = None) -> float:
        """Of these cities, or of all; NaN if unknown. A town within one of them is not counted again."""
        cities = self.by_cities.cities if city_ids is None else self.cities[self.cities["city_id"].isin(city_ids)]
        return float(cities.loc[~cities["inside"].isin(cities["city_id"]), "people"].sum(min_count=1))

    @cached_property
    def monitored_cities(self) -> set[str]:
        """Those with a measured mean on any day."""
        return set(self._query("SELECT DISTINCT city_id FROM city_monitors")["city_id"])

    @cached_property
    def most_polluted(self) -> list[str]:
        """The cities by their mean estimate over the archive, the highest first."""
        query = "SELECT city_id FROM city_estimates GROUP BY city_id ORDER BY avg(estimate_mean) DESC, city_id"
        return list(self._query(query)["city_id"])

    @cached_property
    def leads_with_monitors(self) -> bool:
        """Whether measured means come first, and estimates beside them."""
        chosen = self.settings.region.basis
        if chosen == "auto":
            return 2 * len(self.monitored_cities) > len(self.cities)
        return chosen == "monitor" and bool(self.monitored_cities)

    @cached_property
    def closed_through(self) -> date | None:
        closings = self.table("closings")
        return closings["through"].max().date() if len(closings) else None

    @cached_property
    def southern(self) -> bool:
        _, south, _, north = shapely.total_bounds(self.cities["outline"].to_numpy())
        return bool(south + north < 0)

    @cached_property
    def stations(self) -> pd.DataFrame:
        """Indexed by id, with a `label` that tells them apart."""
        return self._query(f"SELECT *, {_LABEL} FROM stations ORDER BY station_id").set_index("station_id")

    @cached_property
    def sites(self) -> pd.DataFrame:
        """The same with those that measure only other pollutants."""
        sites = self.sites_on(date.max)
        measuring = self._query("SELECT DISTINCT station_id FROM monitor_days")["station_id"]
        return sites[sites["feed"].notna() | sites.index.isin(measuring)]

    def stations_on(self, day: date) -> pd.DataFrame:
        """`stations` as they stood for a day, which for a closed one may be otherwise."""
        return self.sites_on(day, with_pm25=True)

    @cached_per_snapshot
    def sites_on(self, day: date, with_pm25: bool = False) -> pd.DataFrame:
        query = f"""SELECT *, {_LABEL} FROM site_spans WHERE feed IS NOT NULL OR NOT $2 QUALIFY row_number() OVER (
                        PARTITION BY station_id ORDER BY {_AS_OF} DESC, last_day DESC) = 1
                    ORDER BY station_id"""
        return self._query(query, [day, with_pm25]).set_index("station_id")

    @cached_per_snapshot
    def members_on(self, day: date, pollutant: str = "pm25") -> pd.DataFrame:
        """Each `station_id` that counts in a `city_id`'s measured mean."""
        query = f"SELECT station_id, city_id FROM site_members WHERE (has_pm25 OR $2 <> 'pm25') AND {_AS_OF}"
        return self._query(query, [day, pollutant])

    @cached_property
    def days_measured(self) -> dict[str, list[date]]:
        """For each pollutant of which a site in the region has a valid day, those days in order.

        One whose daily value is its highest eight hours needs that on some day.
        """
        rows = self._query(
            """SELECT variable, day FROM monitor_days
               SEMI JOIN (FROM site_spans WHERE city_id IS NOT NULL) USING (station_id)
               WHERE coalesce(figure_day, figure_8_hours) IS NOT NULL GROUP BY variable, day
               QUALIFY NOT list_contains(?, variable) OR sum(count(figure_8_hours)) OVER (PARTITION BY variable) > 0
               ORDER BY day""",
            [[name for name, each in POLLUTANTS.items() if each.daily_figure == "8_hours"]],
        )
        days = {name: list(own.dt.date) for name, own in rows.groupby("variable")["day"]}
        return {name: days[name] for name in POLLUTANTS if name in days}

    @cached_property
    def maps(self) -> pd.DataFrame:
        """The records of `map_of` as a table, in order, indexed by the slot's key."""
        return self._query("FROM maps ORDER BY slot").set_index("slot")

    @cached_property
    def slots(self) -> list[Slot]:
        """Those with a map, in order."""
        return [Slot.parse(key) for key in self.maps.index]

    @cached_property
    def days(self) -> list[date]:
        """Those with a map, in order."""
        return list(self.maps["day"].drop_duplicates().dt.date)

    @cached_property
    def ranked_days(self) -> list[date]:
        """Those with a map or with a city's measured mean, in order."""
        return list(self._query("SELECT day FROM maps UNION SELECT day FROM city_monitors ORDER BY day")["day"].dt.date)

    @cached_property
    def last_day(self) -> date:
        """The latest of `ranked_days`; without any, the day of publication."""
        return self.ranked_days[-1] if self.ranked_days else self.published_on

    @cached_property
    def provisional(self) -> dict[date, list[str]]:
        """The kinds of input that each provisional day awaits."""
        rows = self._query("SELECT day, list(awaiting ORDER BY awaiting) FROM provisional GROUP BY day ORDER BY day")
        return {day.date(): list(kinds) for day, kinds in rows.itertuples(index=False)}

    @cached_property
    def rasters(self) -> pd.DataFrame:
        return self._query("FROM rasters").set_index(["kind", "key"]).sort_index()

    @cached_property
    def hour_files(self) -> pd.DataFrame:
        """Each `month` that has hours, and its `path`."""
        return self._query("FROM hour_files")

    @cached_property
    def held_out(self) -> pd.DataFrame:
        return self._query("FROM held_out ORDER BY slot, station_id")

    @cached_property
    def scores(self) -> list[Score]:
        """For each scheme, the leading one first: the maps' score, then the baseline's on the same rows."""
        return list(json.loads(self.facts["scores"]))

    @cached_property
    def maps_fail_their_score(self) -> bool:
        """Whether, at monitors that were left out, they did worse than the mean of all readings would have."""
        return bool(self.scores and (self.scores[0]["r2"] or 0) < 0)

    @cached_property
    def comparison(self) -> ComparisonRecord | None:
        return next(map(comparison_record, self._records("FROM comparison")), None)

    @cached_property
    def study(self) -> dict[str, pd.DataFrame]:
        """The papers' tables by name, as `validation.study` makes them. Empty until a comparison has made them."""
        rows = self._records("FROM study_tables")
        return {row["name"]: pd.read_parquet(io.BytesIO(row["parquet"])) for row in rows}

    @cached_per_snapshot
    def table(self, name: str) -> pd.DataFrame:
        """A small published table, whole."""
        return self._query(f"FROM {name}")

    def rows_between(self, name: str, first: date, last: date, city_id: str | None = None) -> pd.DataFrame:
        """Some days of a published table: all its rows, or one city's."""
        if city_id is None:
            return self._query(f"FROM {name} WHERE day BETWEEN ? AND ? ORDER BY day", [first, last])
        return self._query(
            f"FROM {name} WHERE day BETWEEN ? AND ? AND city_id = ? ORDER BY day", [first, last, city_id]
        )

    def marked_if_simulated(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(simulated=True) if self.settings.region.simulated else table

    def is_closed(self, span: Days) -> bool:
        return span.last <= (self.closed_through or date.min)

    def has_maps(self, span: Days) -> bool:
        return any(span.first <= day <= span.last for day in self.days)

    def slots_on(self, day: date) -> list[Slot]:
        return [slot for slot in self.slots if slot.day == day]

    @cached_per_snapshot
    def map_of(self, slot: Slot) -> MapRecord:
        (row,) = self._records("FROM maps WHERE slot = ?", [str(slot)])
        return map_record(row)

    def covariates_of(self, slot: Slot) -> list[str]:
        return list(json.loads(self.maps.at[slot.key, "covariates"]))

    def is_of_monitors_alone(self, slot: Slot) -> bool:
        """Whether a map had no covariate with local detail, as weather and fires have none, or found them no help."""
        kinds = {VARIABLES[name].kind if name in VARIABLES else "" for name in self.covariates_of(slot)}
        return kinds <= {"weather", "fires"} or KRIGED_ALONE.stored in json.loads(self.maps.at[slot.key, "fallbacks"])

    def map_path(self, slot: Slot) -> Path:
        return self.folder / self.maps.at[str(slot), "path"]

    def map_image(self, slot: Slot, longest_side: int | None = None, bands: Sequence[str] | None = None) -> MapImage:
        return read_map(self.map_path(slot), longest_side, bands)

    def raster_bands(self, name: RasterName) -> list[str]:
        """None at all if there is no such raster."""
        return list(self.rasters.at[name, "bands"]) if name in self.rasters.index else []

    def raster(self, name: RasterName, longest_side: int | None = None, bands: Sequence[str] | None = None) -> MapImage:
        return read_map(self.folder / self.rasters.at[name, "path"], longest_side, bands)

    def station_days(self, first: date, last: date, station_id: str) -> pd.DataFrame:
        """Valid daily means."""
        return self._query(
            "FROM station_days WHERE day BETWEEN ? AND ? AND station_id = ? ORDER BY day", [first, last, station_id]
        )

    def monitor_days(
        self, first: date, last: date, city_id: str | None = None, pollutant: str = "pm25"
    ) -> pd.DataFrame:
        """Each station's `mean`, figures, `hours` and `status` by day, valid or not: all, or those in a city's mean.

        Its name, place, role and type are those that it had for that day.
        """
        return self._query(
            """SELECT own.* EXCLUDE (variable), name, lon, lat, role, site_type, city_id
               FROM monitor_days own JOIN site_spans USING (station_id)
               WHERE variable = $pollutant AND day BETWEEN $first AND $last AND day BETWEEN first_day AND last_day
                 AND ($city::VARCHAR IS NULL
                   OR (station_id, first_day) IN (SELECT station_id, first_day FROM site_members WHERE city_id = $city))
               ORDER BY day, station_id""",
            {"first": first, "last": last, "city": city_id, "pollutant": pollutant},
        )

    @contextmanager
    def cursor(self, hours_of: Days | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
        """For `analysis.pollutants` to read. With a span, its hours are in two views, named as the database's."""
        with self._db.cursor() as cursor:  # one each, because browser sessions share the snapshot across threads
            if self.zone_set:
                cursor.execute(f"SET search_path = '{zone_schema(self.by_cities.zone_sets[self.zone_set])},main'")
            if hours_of:
                cursor.execute(f"CREATE TEMPORARY VIEW flagged_statements AS {self._hours(hours_of)}")
                cursor.execute("CREATE TEMPORARY VIEW counted_readings AS FROM flagged_statements WHERE counts")
            yield cursor

    def _hours(self, span: Days) -> str:
        files = self.hour_files
        names = files.loc[files["month"].dt.date.between(span.first.replace(day=1), span.last), "path"]
        paths = [self.folder / name for name in names]
        if not all(map(is_whole, paths)):
            raise DamagedHours
        if not paths:
            return _NO_HOURS
        # A name is read as a pattern, in which a folder's own brackets or stars must stand for themselves.
        return f"FROM read_parquet({duckdb.ConstantExpression([glob.escape(str(path)) for path in paths])})"

    @cached_per_snapshot
    def measured_means(self, first: date, last: date) -> pd.DataFrame:
        """Each city's `monitor_mean` over a span, and its `suspect_days`, indexed by `city_id`."""
        return self._query(
            """SELECT city_id, avg(monitor_mean) AS monitor_mean, count(*) FILTER (suspect_monitors > 0) AS suspect_days
               FROM city_monitors WHERE day BETWEEN ? AND ? GROUP BY city_id ORDER BY city_id""",
            [first, last],
        ).set_index("city_id")

    def station_means(self, first: date, last: date) -> pd.DataFrame:
        return self._query(
            """SELECT station_id, avg(pm25) AS pm25, count(*) AS days FROM station_days
               WHERE day BETWEEN ? AND ? GROUP BY ALL ORDER BY pm25, station_id""",
            [first, last],
        )

    def overpass_readings(self, slot: Slot) -> pd.DataFrame:
        return self._query("SELECT station_id, pm25 FROM overpass_readings WHERE slot = ? ORDER BY pm25", [slot.key])

    @cached_per_snapshot
    def slot_figures(self, slot: Slot) -> pd.DataFrame:
        """One map's figures for each city and the region, indexed by `city_id`."""
        rows = self._query(
            f"FROM ({self._estimates(False)} UNION ALL BY NAME {self._estimates(True)}) WHERE slot = ?", [slot.key]
        )
        return rows.set_index("city_id")

    def city_days(self, first: date, last: date, city_id: str | None = None) -> pd.DataFrame:
        """`CITY_DAYS` of each city, or one, or REGION, by day. Overpasses are averaged."""
        if city_id == REGION and self.zone_set:
            return self.by_cities.city_days(first, last, REGION)
        monitors = "FROM city_monitors"
        if city_id == REGION:
            monitors = f"""SELECT '' AS city_id, day, avg(monitor_mean) AS monitor_mean,
                                  sum(monitors)::INTEGER AS monitors, sum(suspect_monitors)::INTEGER AS suspect_monitors
                           {monitors} SEMI JOIN (FROM cities WHERE inside IS NULL) USING (city_id) GROUP BY day"""
        wanted = "day BETWEEN $first AND $last AND ($city::VARCHAR IS NULL OR city_id = $city)"
        rows = self._query(
            f"""FROM (SELECT city_id, day, avg(COLUMNS(* EXCLUDE (slot, city_id, day)))
                      FROM ({self._estimates(city_id == REGION)}) WHERE {wanted} GROUP BY city_id, day)
                LEFT JOIN (SELECT day, (max(monitors) > 0)::DOUBLE AS monitored FROM maps GROUP BY day) USING (day)
                FULL JOIN (FROM ({monitors}) WHERE {wanted}) USING (city_id, day) ORDER BY day, city_id""",
            {"first": first, "last": last, "city": city_id},
        )
        return CITY_DAYS.checked(rows)

    def fires_near(self, place: np.ndarray, km: float, first: date, last: date) -> pd.DataFrame:
        """The rows of `fires` within so far of a place on the grid's plane, which is in kilometres."""
        query = "FROM fires WHERE day BETWEEN ? AND ? AND (x_km - ?) ** 2 + (y_km - ?) ** 2 <= ?"
        return self._query(query, [first, last, *place.tolist(), km**2])

    def daily_means_by_position(self) -> pd.DataFrame:
        """`estimate_mean` and `monitor_mean` on every mapped day, by the city's `position` in `cities`."""
        daily = "(SELECT day, city_id, avg(estimate_mean) AS estimate_mean FROM city_estimates GROUP BY ALL)"
        return self._query(
            f"""SELECT day, place AS position, estimate_mean, monitor_mean, suspect_monitors
                FROM {daily if self._map_kinds[1].any() else "city_estimates"}
                LEFT JOIN city_monitors USING (city_id, day)
                JOIN (SELECT city_id, row_number() OVER (ORDER BY position) - 1 AS place FROM cities) USING (city_id)"""
        )

    def files_behind(self, slot: Slot) -> pd.DataFrame:
        """Those within a map's reach when it was made. `role`: static, day, window (of the fit) or tuning."""
        return self._query(
            """SELECT CASE WHEN first_day IS NULL THEN 'static' WHEN day BETWEEN first_day AND last_day THEN 'day'
                           WHEN first_day <= window_last AND last_day >= window_first THEN 'window'
                           ELSE 'tuning' END AS role, name, sha256, options, taken_at
               FROM files, (FROM revisions WHERE slot = ? ORDER BY revision DESC LIMIT 1) latest
               WHERE format IS NOT NULL AND file_id <= last_file_id AND NOT misread AND file_id NOT IN (
                         SELECT unnest(file_ids) FROM withdrawals own
                         WHERE own.made_at <= latest.made_at AND coalesce(undone_at > latest.made_at, true))
                     AND coalesce(first_day <= reach_last AND last_day >= reach_first, contents <> '{}')
               ORDER BY file_id""",
            [slot.key],
        )

    def comparison_predictions(self, model: str, scheme: str) -> pd.DataFrame:
        return self._query("FROM comparison_predictions WHERE model = ? AND cv = ?", [model, scheme])

    def tuning(self, slot: Slot) -> TuningRecord:
        (row,) = self._records("FROM tunings WHERE fingerprint = ?", [self.map_of(slot).tuning])
        return tuning_record(row)

    def _estimates(self, of_region: bool) -> str:
        """A query for a row a slot and place, with the share of its land in category 1, 2, ... as `area_share_N`."""
        count = max(len(edition.categories) for edition in self.standard.editions)
        levels = ", ".join(f"coalesce(levels[{level}], 0) AS area_share_{level}" for level in range(1, count + 1))
        figures = f"satellite_share, COLUMNS('_sd$'), population_mean, area_above, people_above, {levels}"
        if of_region:
            return f"""SELECT slot, day, '' AS city_id, mean AS estimate_mean, {figures},
                              NULL::DOUBLE AS beyond_reach_share
                       FROM maps LEFT JOIN (FROM exposure WHERE city_id IS NULL) USING (slot, day)"""
        return f"""SELECT slot, day, city_id, estimate_mean, beyond_reach_share, {figures}
                   FROM city_estimates LEFT JOIN exposure USING (slot, day, city_id)"""

    def _query(self, query: str, parameters: Any = None) -> pd.DataFrame:
        with self.cursor() as cursor:
            return cursor.execute(query, parameters).df()

    def _records(self, query: str, parameters: Any = None) -> list[dict[str, Any]]:
        with self.cursor() as cursor:
            return records(cursor, query, parameters)
