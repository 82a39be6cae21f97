"""Real regions, from their files to a workspace that has had its first run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from benchmarks.report import data
from benchmarks.waiting.bench import change_setting
from benchmarks.waiting.kept import Steps, built
from benchmarks.waiting.timing import Version, in_all

PREFECTURES = "data/boundaries/china_prefectures.geojson"
CHINA_STATIONS = "data/china-cnemc-2019/station.csv"
CHINA_HOURS = "data/china-cnemc-2019/pm25_hourly_2019.parquet"
BEIJING_HOURS = "data/beijing-2013-2017/station_hours.parquet"
_EUROPE_EQUAL_AREA = 3035


@dataclass(frozen=True)
class Region:
    name: str
    timezone: str
    outlines: Path  # with each one's name in `city`
    readings: Path
    first_day: date  # of the maps
    last_day: date
    next_day: pd.DataFrame  # the readings that come after
    place: tuple[float, float]  # inside it
    stations: Path | None = None
    init_options: tuple[object, ...] = ()
    grids: Path | None = None  # a folder of AOD and weather
    read_options: tuple[object, ...] = ()
    run_options: tuple[object, ...] = ()
    compared_months: int | None = None  # in place of the default

    def workspace(self, version: Version) -> Path:
        return version.workspaces / self.name

    def build(self, version: Version) -> Steps:
        """The timings of `init`, `ingest` and the first `run`."""
        folder = self.workspace(version)
        outlines = "--boundaries", self.outlines, "--name-field", "city"

        def steps() -> Steps:
            init = version.pm25("init", folder, *outlines, "--timezone", self.timezone, *self.init_options)
            if self.compared_months:
                change_setting(folder, "comparison", "months", self.compared_months)
            others = [version.pm25("ingest", folder, path) for path in (self.stations, self.grids) if path]
            ingest = version.pm25("ingest", folder, self.readings, *self.read_options)
            run = version.pm25("run", folder, *self.run_options)
            return {"init": init, "ingest": in_all([*others, ingest]), "run": run}

        return built(folder, steps)


Recipe = Callable[[Path], Region]  # given a folder for the files that it writes


def beijing(scratch: Path) -> Region:
    """Four years of hours, with weather, at 12 stations. The last 60 days are mapped and compared, at 1 km."""
    first = date(2016, 12, 23)
    last = date(2017, 2, 20)
    prefectures = gpd.read_file(data(PREFECTURES))
    prefectures[prefectures["city"] == "北京市"].to_file(scratch / "beijing.geojson")
    hours = pd.read_parquet(data(BEIJING_HOURS))
    days_later = (hours["time"] - pd.Timestamp(last)).dt.days
    hours[days_later <= 0].to_parquet(scratch / "beijing.parquet", index=False)
    return Region(
        "Beijing",
        "Asia/Shanghai",
        scratch / "beijing.geojson",
        scratch / "beijing.parquet",
        first,
        last,
        next_day=hours[days_later == 1],
        place=(116.4, 39.9),
        run_options=("--from", first),
        compared_months=2,
    )


def po_valley(scratch: Path) -> Region:
    """Two years of days at 163 stations. The last 60 are mapped and compared, at 2 km."""
    first = date(2020, 10, 22)
    last = date(2020, 12, 20)
    days = pd.read_csv(data("data/italy-po-valley-2019/station_days.csv.gz"), parse_dates=["date"])
    _stand_in_provinces(days).to_file(scratch / "po.geojson")
    days_later = (days["date"] - pd.Timestamp(last)).dt.days
    days[days_later <= 0].to_csv(scratch / "po.csv", index=False)
    return Region(
        "Po valley",
        "Europe/Rome",
        scratch / "po.geojson",
        scratch / "po.csv",
        first,
        last,
        next_day=days[days_later == 1],
        place=(9.19, 45.46),
        run_options=("--from", first),
        compared_months=2,
    )


def china(_: Path) -> Region:
    """A year of hours at 1,508 stations, mapped whole at 25 km. The day after it repeats its last."""
    hours = pd.read_parquet(data(CHINA_HOURS), filters=[("time_local", ">", pd.Timestamp("2019-12-31"))])
    starts = hours.pop("time_local") - pd.Timedelta(hours=1)
    return Region(
        "China",
        "Asia/Shanghai",
        data(PREFECTURES),
        data(CHINA_HOURS),
        date(2019, 1, 1),
        date(2019, 12, 31),
        next_day=hours.assign(time=starts + pd.Timedelta(days=1)),
        place=(116.4, 39.9),
        stations=data(CHINA_STATIONS),
        init_options=("--resolution-km", 25),
        read_options=("--hour-ending",),
    )


def shanxi(scratch: Path) -> Region:
    """One province of that year, at the default 2 km."""
    return replace(china(scratch), name="Shanxi", place=(112.55, 37.87), init_options=("--where", "province=山西省"))


def _stand_in_provinces(days: pd.DataFrame) -> gpd.GeoDataFrame:
    """The data come without outlines, so a province is the land that is nearest to its stations."""
    stations = days.drop_duplicates(["lon", "lat"])
    points = gpd.points_from_xy(stations["lon"], stations["lat"], crs=4326).to_crs(_EUROPE_EQUAL_AREA)
    network = shapely.multipoints(points)
    valley = network.convex_hull.buffer(10_000)
    cells = shapely.get_parts(shapely.voronoi_polygons(network, extend_to=valley, ordered=True))
    land = gpd.GeoDataFrame({"city": stations["city"].to_numpy()}, geometry=cells, crs=_EUROPE_EQUAL_AREA)
    return land.clip(valley).dissolve("city").to_crs(4326).reset_index()
