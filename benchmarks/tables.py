"""The real station tables and regions that benchmarks and tests use."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import geopandas as gpd
import pandas as pd
import shapely
import xarray as xr

from benchmarks.report import ROOT, data
from pm25core.models.points import Plane
from pm25core.readers.ground.whole_table import read_station_table
from pm25core.readers.shapes import ReadContext
from pm25core.validation.preparing import choose_covariates

BTH = ROOT / "data/samples/bth_2015.csv.gz"
# For `pm25 init`, with the counties of the US Southeast as its boundaries.
ATLANTA = ("--name-field=NAME", "--timezone=America/New_York", "--bbox=-87,31.6,-81.4,36.2", "--resolution-km=4")
_FILES = {
    "atlanta": "data/us-southeast-2004/station_days.csv",
    "china": "data/china-national-2017/pm25_data.csv",
}


def station_table(name: str) -> tuple[pd.DataFrame, list[str]]:
    """With the covariates that `pm25 compare` would choose."""
    if name == "india":
        return _india(), ["aod"]
    path = BTH if name == "bth" else data(_FILES[name])
    table, offered = read_station_table(path, ReadContext())
    return table, choose_covariates(table, offered)[0]


def projected(name: str, covariates: list[str]) -> pd.DataFrame:
    """With kilometres for degrees and standardised covariates, so that a peer gets the very same numbers."""
    table, _ = station_table(name)
    table[["x_km", "y_km"]] = Plane(table).km(table)
    table[covariates] = (table[covariates] - table[covariates].mean()) / table[covariates].std(ddof=0)
    return table.drop(columns=["lon", "lat"]).rename(columns={"time_local": "time"})


def _india() -> pd.DataFrame:
    """The measured series, with the AOD of the nearest INSAT cell."""
    table, _ = read_station_table(data("data/india-insat-2024/pm25_measured_daily.csv"), ReadContext())
    with xr.open_dataset(data("data/india-insat-2024/aod_insat3d.nc")) as series:
        days = series["AOD"].resample(time="D").mean().reindex(time=table["time_local"].unique())
    at = {axis: xr.DataArray(table[name].to_numpy()) for axis, name in (("longitude", "lon"), ("latitude", "lat"))}
    return table.assign(
        aod=days.sel(at, method="nearest").sel(time=xr.DataArray(table["time_local"].to_numpy())).to_numpy()
    )


def po_valley(year: int) -> pd.DataFrame:
    """With the rows that have PM10 alone."""
    table = pd.read_csv(data("data/italy-po-valley-2019/station_days.csv.gz"), parse_dates=["date"])
    return table[table["date"].dt.year == year].reset_index(drop=True)


def china_days(folder: Path, first: str = "2019-01-01", last: str = "2019-12-31") -> pd.DataFrame:
    """Daily means of at least 20 hours, with the level that six hours reached. A stamp ends its hour."""
    hours = duckdb.read_parquet(str(folder / "pm25_hourly_2019.parquet"))
    days = hours.query(
        "hours",
        f"""SELECT station_id, (time_local - INTERVAL 1 HOUR)::DATE AS date, avg(pm25) AS pm25,
                   if(list_unique(max(pm25, 6)) >= 3, max(pm25, 6)[6], NULL) AS sustained_pm25
            FROM hours WHERE date BETWEEN '{first}' AND '{last}' GROUP BY ALL HAVING count(*) >= 20 ORDER BY 2, 1""",
    ).df()
    return days.merge(china_stations(folder))


def china_stations(folder: Path) -> pd.DataFrame:
    """Those with a position."""
    listed = pd.read_csv(folder / "station.csv", header=0, names=["station_id", "name", "city", "lon", "lat"])
    listed[["lon", "lat"]] = listed[["lon", "lat"]].apply(pd.to_numeric, errors="coerce")
    return listed.dropna().drop_duplicates("station_id")


def china_province(name: str) -> pd.DataFrame:
    """The days of 2019 at the monitors within a province, which is named in Chinese."""
    days = china_days(data("data/china-cnemc-2019"))
    prefectures = gpd.read_file(data("data/boundaries/china_prefectures.geojson"))
    outline = prefectures[prefectures["province"] == name].union_all()
    return days[shapely.contains_xy(outline, days["lon"], days["lat"])].reset_index(drop=True)


def thailand() -> pd.DataFrame:
    return pd.read_csv(data("data/thailand-fires-2019/station_days.csv"), parse_dates=["date"])


def beijing_hours() -> pd.DataFrame:
    return pd.read_parquet(data("data/beijing-2013-2017/station_hours.parquet"))


def camp_fire_hours() -> pd.DataFrame:
    """In Pacific Standard Time."""
    hours = pd.read_csv(data("data/california-camp-fire-2018/monitors_hourly.csv.gz"), parse_dates=["time"])
    hours["time"] = hours["time"].dt.tz_localize(None) - pd.Timedelta(hours=8)
    return hours.rename(columns={"longitude": "lon", "latitude": "lat"})


def daily_means(hours: pd.DataFrame, covariates: Sequence[str] = ()) -> pd.DataFrame:
    """Of the days with at least 18 hours of PM2.5."""
    days = hours.groupby(["station_id", hours["time"].dt.floor("D").rename("date")], observed=True)
    return days[["lon", "lat", "pm25", *covariates]].mean()[days["pm25"].count() >= 18].round(6).reset_index()
