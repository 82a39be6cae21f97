"""The real station tables and regions that benchmarks and tests use."""

from pathlib import Path

import duckdb
import pandas as pd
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
