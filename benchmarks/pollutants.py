"""The other pollutants and the index against published figures, and their speed: `python -m benchmarks.pollutants`."""

import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import duckdb
import geopandas as gpd
import pandas as pd

from benchmarks.report import command, data, write_table
from pm25core.standards import load_standard

# From the Beijing environment bureau's yearly reports, as the press gave them; some are inferred from stated changes.
BEIJING = pd.DataFrame(
    {
        "pm25_mean": [85.9, 80.6, 73],
        "pm10_mean": [115.8, 101.5, 92],
        "so2_mean": [21.8, 13.5, 10],
        "no2_mean": [56.7, 50.0, 48],
        "co_p95": [3.2, 3.6, 3.2],
        "o3_p90": [197.2, 202.6, 199],
        "good_days": [172, 186, 198],
        "heavy_days": [47, 46, 39],
    },
    [2014, 2015, 2016],
)
UNITS = {"no2": "no2 (ug/m3)", "so2": "so2 (ug/m3)", "o3": "o3 (ug/m3)", "co": "co (mg/m3)"}
_HOURLY = {"PM2.5": "pm25", "PM10": "pm10", "NO2": "no2", "SO2": "so2", "CO": "co", "O3": "o3"}
_YEAR = ("--from", "2019-01-01", "--to", "2019-12-31")


def beijing_files(folder: Path, prefectures: Path, hours: Path) -> tuple[Path, Path]:
    """The city's outline, and its three years with Dingling as the control site that it is."""
    cities = gpd.read_file(prefectures)
    cities[cities["city"] == "北京市"].to_file(folder / "beijing.geojson")
    rows = pd.read_parquet(hours, columns=["station_id", "lon", "lat", "time", *_HOURLY.values()])
    rows = rows[rows["time"].dt.year.isin(BEIJING.index)].rename(columns=UNITS)
    rows["role"] = rows["station_id"].astype("str").map({"1002A": "background"}).fillna("official")
    rows.to_parquet(folder / "beijing.parquet", index=False)
    return folder / "beijing.geojson", folder / "beijing.parquet"


def network_hours(files: list[Path]) -> pd.DataFrame:
    """Each station's hour that has the network's own `AQI`, with `ours` from the same row's concentrations."""
    tables = (pd.read_csv(path).set_index(["date", "hour", "type"]).rename_axis(columns="station_id") for path in files)
    rows = pd.concat(table.stack().dropna().unstack("type") for table in tables).dropna(subset="AQI").reset_index()
    index = load_standard("cn").index_on(date(2019, 1, 1))
    assert index
    hourly = rows.rename(columns={name: f"{own}_hour" for name, own in _HOURLY.items()} | {"SO2_24h": "so2_day"})
    as_written = hourly.assign(pm25_hour=rows["PM2.5_24h"], pm10_hour=rows["PM10_24h"])
    eight_hours = index.of(rows.rename(columns={"O3_8h": "o3_8_hours"}), "day")["aqi"]
    by_the_text = pd.concat([index.of(as_written, "hour")["aqi"], eight_hours], axis="columns").max(axis="columns")
    return rows.assign(ours=index.of(hourly, "hour")["aqi"], by_the_text=by_the_text)


def _beijing(folder: Path) -> None:
    sources = data("data/boundaries/china_prefectures.geojson"), data("data/beijing-2013-2017/station_hours.parquet")
    outline, hours = beijing_files(folder, *sources)
    workspace = folder / "beijing"
    command("init", workspace, "--boundaries", outline, "--name-field", "city", "--resolution-km", 20, "--model", "idw")
    command("ingest", workspace, hours)
    command("run", workspace, "--from", "2016-12-31", "--to", "2016-12-31")
    span = "--from", "2014-01-01", "--to", "2016-12-31"
    command("export", workspace, "index", *span, "--by", "year", "--out", folder / "index.csv")
    ours = pd.read_csv(folder / "index.csv", index_col="period")[BEIJING.columns].round(1)
    rows = [
        [year, *(f"{ours.at[year, name]:g} ({BEIJING.at[year, name]:g})" for name in BEIJING)] for year in BEIJING.index
    ]
    headings = ["here (published)", "PM2.5", "PM10", "SO2", "NO2", "CO, P95", "ozone, P90", "good days", "heavy days"]
    write_table("accuracy.md", "beijing", headings, rows)


def _network() -> None:
    hours = network_hours(sorted(data("data/china-cnemc-2019/raw").glob("*.csv")))
    rows = [
        [label, f"{(hours[name] == hours['AQI']).sum():,} of {len(hours):,}"]
        for label, name in (("this product", "ours"), ("the text of HJ 633-2012", "by_the_text"))
    ]
    write_table("accuracy.md", "network-index", ["hourly index by", "equal to the published"], rows)


def _seconds(*arguments: object) -> float:
    started = time.monotonic()
    command(*arguments)
    return time.monotonic() - started


def _national_year(folder: Path, has_others: bool) -> dict[str, float]:
    """China's real hours of PM2.5; the other five are made up from them."""
    folder.mkdir()
    made_up = """, round(1.6 * pm25 + hash(time_local, 1) % 20) AS pm10,
                 10 + hash(station_id, time_local) % 60 AS "no2 (ug/m3)",
                 3 + hash(time_local, station_id) % 20 AS "so2 (ug/m3)", round(0.4 + pm25 / 80, 1) AS "co (mg/m3)",
                 round(70 + 50 * sin((hour(time_local) - 9) * pi() / 12) + hash(pm25) % 9) AS "o3 (ug/m3)" """
    hours = data("data/china-cnemc-2019/pm25_hourly_2019.parquet")
    workspace = folder / "china"
    outlines = data("data/boundaries/china_prefectures.geojson")
    command(
        "init",
        workspace,
        "--boundaries",
        outlines,
        "--name-field",
        "city",
        "--timezone",
        "Asia/Shanghai",
        "--resolution-km",
        50,
        "--model",
        "idw",
    )
    for month in range(1, 13):
        duckdb.execute(
            f"""COPY (SELECT station_id, time_local AS time, pm25 {made_up * has_others} FROM '{hours}'
                      WHERE month(time_local) = {month}) TO '{folder}/hours_{month}.parquet'"""
        )
    files = data("data/china-cnemc-2019/station.csv"), *sorted(folder.glob("hours_*"))
    last_day = "--from", "2019-12-31", "--to", "2019-12-31"
    pollutant = ("--pollutant", "o3" if has_others else "pm25")
    table = ("--out", folder / "out.csv")
    steps = {
        "`ingest`": ("ingest", workspace, *files),
        "the first `run`, of one map": ("run", workspace, *last_day),
        "`run`, with nothing new": ("run", workspace, *last_day),
        "`export cities --by month`": ("export", workspace, "cities", *_YEAR, "--by", "month", *pollutant, *table),
        "`export stations --by year`": ("export", workspace, "stations", *_YEAR, "--by", "year", *pollutant, *table),
        "`export index --by month`": ("export", workspace, "index", *_YEAR, "--by", "month", *table),
        "`export index --by hour`, a month": (
            "export",
            workspace,
            "index",
            "--from",
            "2019-01-01",
            "--to",
            "2019-01-31",
            "--by",
            "hour",
            *table,
        ),
    }
    return {label: _seconds(*arguments) for label, arguments in steps.items()}


def _speed(folder: Path) -> None:
    alone, six = (_national_year(folder / str(has_others), has_others) for has_others in (False, True))
    rows = [[label, f"{alone[label]:.1f}", f"{six[label]:.1f}", f"{six[label] / alone[label]:.1f}×"] for label in six]
    write_table("speed.md", "pollutants", ["seconds", "PM2.5 alone", "six pollutants", "ratio"], rows)


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if "accuracy" in parts:
            _beijing(Path(scratch))
            _network()
        if "speed" in parts:
            _speed(Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:] or ["accuracy", "speed"])
