"""What fires add to the outlook and the map, and how well fixed sources are told: `python -m benchmarks.fires`."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.report import command, data, write_table
from benchmarks.tables import po_valley, thailand
from pm25core import readers
from pm25core.analysis.fires import KM, are_counted, are_persistent, counted, nearby_counts
from pm25core.models.forecast.panel import Rows
from pm25core.models.points import Plane
from pm25core.readers.shapes import Fires, ReadContext
from pm25core.readers.tables.timing import local_days
from pm25core.validation.replay import replay, replay_skill


def detections(paths: Iterable[Path], timezone: str, stations: pd.DataFrame) -> pd.DataFrame:
    """As the table `fires` has them, on the plane of a station table."""
    pieces = (piece for path in paths for piece in readers.read(path, ReadContext()))
    rows = pd.concat([piece.table for piece in pieces if isinstance(piece, Fires)], ignore_index=True)
    rows[KM] = Plane(stations.drop_duplicates("station_id").sort_values("station_id")).km(rows)
    return rows.assign(time=rows["time_utc"], day=local_days(rows["time_utc"], timezone), is_typed=True).astype(
        {"is_fixed": bool}
    )


def thai_case() -> tuple[pd.DataFrame, pd.DataFrame]:
    table = thailand()
    return table, detections(sorted(data("data/thailand-fires-2019/firms").glob("*.csv")), "Asia/Bangkok", table)


def po_case() -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.concat([po_valley(2019), po_valley(2020)]).dropna(subset="pm25")
    return table, detections(sorted(data("formats/fire-samples/italy").glob("*.csv")), "Europe/Rome", table)


def outlook_errors(table: pd.DataFrame, fires: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The RMSE at monitors one to three days ahead, without fires and with them."""
    rows = Rows(table, [])
    panel = rows.panel(rows.today - 1)
    fires = counted(fires.assign(is_counted=are_counted(fires))[fires["day"].isin(panel.dates)])
    nearby = nearby_counts(fires, panel.dates[0].date(), len(panel), panel.km).astype(float)
    with threadpool_limits(1):
        without, given = (
            replay_skill(replay(each))["rmse"].to_numpy() for each in (panel, replace(panel, fires=nearby))
        )
    return without, given


def persistence(fires: pd.DataFrame) -> list[str]:
    """How the rule does where it is not shown `type`."""
    is_fixed = fires["is_fixed"].to_numpy(bool)
    is_found = are_persistent(fires)
    return [f"{is_found[own].mean():.1%} of {own.sum():,}" for own in (is_fixed, ~is_fixed)]


def national_year(count: int = 1_200_000) -> list[list[str]]:
    """Made-up detections over China, half of them in one burning region, as a yearly VIIRS file."""
    random = np.random.default_rng(0)
    spread = random.uniform([76, 20], [132, 50], (count // 2, 2))
    lon, lat = np.vstack([spread, random.normal([104, 24], 2.5, (count // 2, 2))]).round(5).T
    days = np.datetime64("2019-01-01") + random.integers(0, 365, count)
    rows = pd.DataFrame({"latitude": lat, "longitude": lon, "acq_date": days, "acq_time": 530, "satellite": "N20"})
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch, "china"), Path(scratch, "viirs-jpss1_2019_China.csv")
        rows.assign(frp=random.gamma(1, 5, count).round(2), type=0).sort_values("acq_date").to_csv(path, index=False)
        outlines = "--boundaries", data("data/boundaries/china_prefectures.geojson"), "--name-field", "city"
        command("init", folder, *outlines, "--id-field", "city_code", "--timezone", "Asia/Shanghai")
        year = "--from", "2019-01-01", "--to", "2019-12-31", "--out", folder / "fires.csv"
        seconds = {
            "`pandas.read_csv`": timeit(lambda: pd.read_csv(path), number=1),
            "`ingest`": timeit(lambda: command("ingest", folder, path), number=1),
            "`run`": timeit(lambda: command("run", folder), number=1),
            "`export fires`": timeit(lambda: command("export", folder, "fires", *year), number=1),
        }
    return [[name, f"{each:.1f}", f"{each / seconds['`pandas.read_csv`']:.0f}×"] for name, each in seconds.items()]


def main() -> None:
    write_table("speed.md", "fires", ["", "seconds", "to reading the file"], national_year())
    cases = {"Northern Thailand, 2019–2021": thai_case(), "Po valley, 2019–2020": po_case()}
    rows = []
    for label, case in cases.items():
        pairs = zip(*outlook_errors(*case), strict=True)
        rows.append([label, *(f"{without:.2f} → {given:.2f} ({given / without - 1:+.1%})" for without, given in pairs)])
    write_table("accuracy.md", "fire-outlook", ["", "1 day ahead", "2 days", "3 days"], rows)
    thai, italian = (fires for _, fires in cases.values())
    rows = [
        ["Northern Thailand", *persistence(thai)],
        ["Italy from 44° N", *persistence(italian[italian["lat"] >= 44])],
    ]
    write_table("accuracy.md", "fixed-sources", ["", "fixed sources set aside", "vegetation fires set aside"], rows)


if __name__ == "__main__":
    main()
