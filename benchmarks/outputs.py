"""The time of zones, health, the network and what an office sends out: `python -m benchmarks.outputs`."""

import tempfile
import time
from pathlib import Path

from benchmarks.report import command, data, write_table
from benchmarks.tables import china_province
from pm25core.config import SETTINGS_FILE

_YEAR = "--from", "2019-01-01", "--to", "2019-12-31"


def seconds_of(*arguments: object) -> float:
    started = time.perf_counter()
    command(*arguments)
    return time.perf_counter() - started


def henan(folder: Path) -> None:
    """2019 at 2 km, with people, not yet mapped."""
    outlines = "--boundaries", data("data/boundaries/china_prefectures.geojson"), "--name-field", "city"
    command(
        "init", folder, *outlines, "--where", "province=河南省", "--timezone", "Asia/Shanghai", "--resolution-km", 2
    )
    days = china_province("河南省")[["station_id", "lon", "lat", "date", "pm25"]]
    days.to_csv(folder / "inbox/days.csv", index=False)
    command(
        "ingest", folder, data("formats/region-samples/population/china_2015_0p1deg.tif"), "--variable", "population"
    )
    settings = folder / SETTINGS_FILE
    settings.write_text(settings.read_text("utf-8").replace("\nmonths = 12", "\nmonths = 0"), "utf-8")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "henan"), Path(scratch, "out")
        henan(folder)
        counties = data("data/boundaries/henan-counties/henan_counties.geojson")
        seconds = {"the first `run`": seconds_of("run", folder, *_YEAR)}
        seconds["`zones`, 158 counties"] = seconds_of("zones", folder, "county", counties, "--name-field", "name")
        exports = {
            "`export cities`, by month": ("cities", *_YEAR, "--by", "month", ".csv"),
            "the same as GeoJSON": ("cities", *_YEAR, "--by", "month", ".geojson"),
            "`export health`, by county": ("health", "--year", 2019, "--level", "county", ".csv"),
            "`export network`, 30 sites": ("network", "--add", 30, ".csv"),
            "`export report --year`, HTML": ("report", "--year", 2019, ".html"),
            "the same in Word": ("report", "--year", 2019, ".docx"),
            "the same in Excel": ("report", "--year", 2019, ".xlsx"),
        }
        for name, (*options, suffix) in exports.items():
            seconds[name] = seconds_of("export", folder, *options, "--out", out.with_suffix(str(suffix)))
    plain = seconds["`export cities`, by month"]
    rows = [[name, f"{each:.1f}", f"{each / plain:.1f}"] for name, each in seconds.items()]
    write_table("speed.md", "outputs", ["Henan in 2019, at 2 km", "seconds", "times `export cities`"], rows)


if __name__ == "__main__":
    main()
