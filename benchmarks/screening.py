"""What the quality step takes from real air, and catches of planted faults: `python -m benchmarks.screening`."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import duckdb
import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from benchmarks.report import command, data, write_table
from benchmarks.tables import china_stations
from pm25core.models.points import Plane
from pm25core.variables import NEAR_KM

_HEAVY = 250  # µg/m³
_HOUR = pd.Timedelta(hours=1)
_PLANTED_A_KIND = 100  # at most
# The hours that each lasts, and what it makes of the true readings.
FAULTS: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray | float]]] = {
    "4,999 for an hour": (1, lambda true: 4999),
    "985 for three hours": (3, lambda true: 985),
    "mg/m³ for eight hours": (8, lambda true: true / 1000),
    "stuck for 14 hours": (14, lambda true: true[0]),
    "zero for 14 hours": (14, lambda true: 0),
    "three times too high for a day": (24, lambda true: 3 * true),
}


def china() -> pd.DataFrame:
    folder = data("data/china-cnemc-2019")
    hours = pd.read_parquet(folder / "pm25_hourly_2019.parquet").astype({"station_id": "str", "pm25": float})
    hours["time"] = hours.pop("time_local") - _HOUR
    return hours.merge(china_stations(folder)[["station_id", "lon", "lat"]])


def camp_fire() -> pd.DataFrame:
    hours = pd.read_csv(data("data/california-camp-fire-2018/monitors_hourly.csv.gz"), parse_dates=["time"])
    hours["time"] = hours["time"].dt.tz_convert("America/Los_Angeles").dt.tz_localize(None)
    return hours.rename(columns={"longitude": "lon", "latitude": "lat"})[["station_id", "time", "pm25", "lon", "lat"]]


def delhi() -> pd.DataFrame:
    folder = data("data/delhi-fires-2025")
    hours = pd.read_csv(folder / "monitors_hourly.csv.gz").rename(columns={"PM25": "pm25", "PM10": "pm10"})
    hours["time"] = pd.to_datetime(hours["Local Time"]).dt.tz_localize(None).dt.floor("h")
    places = pd.read_csv(folder / "stations.csv")[["station_id", "lon", "lat"]].dropna()
    hours = hours[["station_id", "time", "pm25", "pm10"]].drop_duplicates(["station_id", "time"]).merge(places)
    return hours.dropna(subset="pm25").astype({"station_id": "str"})


def flagged(hours: pd.DataFrame) -> pd.DataFrame:
    """With the `flag` and `rule` that `pm25 ingest` gives each reading. One that it does not store is `dropped`."""
    box = shapely.box(hours["lon"].min() - 1, hours["lat"].min() - 1, hours["lon"].max() + 1, hours["lat"].max() + 1)
    with tempfile.TemporaryDirectory() as scratch:
        outline, table, folder = (Path(scratch, name) for name in ("box.geojson", "hours.parquet", "region"))
        gpd.GeoDataFrame({"name": ["All"]}, geometry=[box], crs=4326).to_file(outline)
        hours.drop(columns=["fault", "number", "in_town"], errors="ignore").to_parquet(table, index=False)
        options = "--name-field", "name", "--timezone", "UTC", "--resolution-km", 25
        command("init", folder, "--boundaries", outline, *options)
        command("ingest", folder, table)
        with duckdb.connect(folder / "pm25.duckdb", read_only=True) as db:
            db.register("hours", hours)
            return db.execute(
                """SELECT hours.*, if(value IS NULL, 'dropped', flag) AS flag, rule FROM hours
                   LEFT JOIN (FROM flagged_statements WHERE variable = 'pm25') USING (station_id, time)"""
            ).df()


def real_air(hours: pd.DataFrame) -> list[str]:
    hours = hours[hours["flag"] != "dropped"]
    faulty = hours[hours["flag"] == "faulty"]
    is_heavy = hours["pm25"] > _HEAVY
    return [
        f"{len(hours):,}",
        ", ".join(f"{count:,} {rule}" for rule, count in faulty["rule"].value_counts().items()) or "none",
        f"{(hours['flag'] == 'suspect').mean():.2%}",
        f"{(faulty['pm25'] > _HEAVY).sum():,} of {is_heavy.sum():,}",
        f"{hours.loc[hours['flag'] != 'faulty', 'pm25'].max():,.0f}",
    ]


def planted(hours: pd.DataFrame) -> pd.DataFrame:
    """Each `fault` at a random monitor and hour. No monitor has two within a week."""
    random = np.random.default_rng(0)
    hours = hours.sort_values(["station_id", "time"], ignore_index=True)
    places = hours.drop_duplicates("station_id").set_index("station_id")
    km = Plane(places).km(places)
    hours["in_town"] = hours["station_id"].map(pd.Series(KDTree(km).query(km, 2)[0][:, 1] < NEAR_KM, places.index))
    values = hours["pm25"].to_numpy(copy=True)
    number = np.full(len(hours), -1)
    fault = np.full(len(hours), None)
    stations, times = pd.factorize(hours["station_id"])[0], hours["time"].to_numpy()
    kinds = list(FAULTS) * min(_PLANTED_A_KIND, len(hours) // 2000)
    for start in random.permutation(len(hours) - 24):
        length, change = FAULTS[kinds[-1]]
        last = start + length - 1
        is_unbroken = stations[start] == stations[last] and times[last] - times[start] == (length - 1) * _HOUR
        if is_unbroken and values[start] > 0 and number[max(start - 168, 0) : start + 168].max() < 0:
            own = slice(start, last + 1)
            values[own], number[own], fault[own] = change(values[own]), len(kinds), kinds.pop()
        if not kinds:
            break
    return hours.assign(pm25=values, number=number, fault=fault)


def caught(hours: pd.DataFrame) -> list[str]:
    """For each kind, the faults that are mostly faulty; and in brackets, those that are mostly flagged at all."""
    rows = hours.dropna(subset="fault").assign(faulty=hours["flag"] == "faulty", marked=hours["flag"].notna())
    faults = rows.groupby(["fault", "number"])[["faulty", "marked"]].mean().ge(0.5).groupby("fault")
    shares, counts = faults.mean(), faults.size()
    return [f"{shares.at[name, 'faulty']:.0%} ({shares.at[name, 'marked']:.0%}) of {counts[name]}" for name in FAULTS]


def main() -> None:
    sets = {"China": china(), "Camp Fire": camp_fire(), "Delhi": delhi()}
    found = {name: flagged(hours) for name, hours in sets.items()}
    year = found.pop("China")
    nights = [("2019-02-04 18:00", "2019-02-05 12:00"), ("2019-02-19 18:00", "2019-02-20 12:00")]
    found["China, the nights of fireworks"] = pd.concat(year[year["time"].between(*night)] for night in nights)
    found["China, the Tarim basin's spring dust"] = year.query("lon < 87 and lat < 42.5 and 3 <= time.dt.month <= 5")
    found["China, all of 2019"] = year
    headings = ["", "hours", "faulty", "suspect", f"faulty, of those over {_HEAVY}", "highest kept"]
    write_table("accuracy.md", "screening", headings, [[name, *real_air(hours)] for name, hours in found.items()])

    faults = {name: flagged(planted(hours)) for name, hours in sets.items()}
    year = faults.pop("China")
    faults = {"China, in a town": year[year["in_town"]], "China, alone": year[~year["in_town"]]} | faults
    columns = [caught(hours) for hours in faults.values()]
    write_table("accuracy.md", "planted", ["", *faults], list(zip(FAULTS, *columns, strict=True)))


if __name__ == "__main__":
    main()
