"""What flagging every reading costs, beside version 0.2.0: `python -m benchmarks.one_path CHECKOUT`."""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.report import ROOT, data, write_table
from benchmarks.waiting.timing import Version, install

_ROUNDS = 7
_EIGHT = pd.Timestamp("2019-01-31 08:00")
_YEAR = "data/china-cnemc-2019/pm25_hourly_2019.parquet"


def prepared(version: Version, name: str, *options: object) -> Path:
    folder = version.workspaces / name
    outlines = "--boundaries", data("data/boundaries/china_prefectures.geojson"), "--name-field", "city"
    version.pm25("init", folder, *outlines, "--timezone", "Asia/Shanghai", *options)
    settings = folder / "region.toml"
    settings.write_text(settings.read_text(encoding="utf-8").replace("\nmonths = 12", "\nmonths = 0"), encoding="utf-8")
    version.pm25("ingest", folder, data("data/china-cnemc-2019/station.csv"))
    return folder


def one_round(version: Version, hour: Path) -> dict[str, float]:
    china, henan = (
        shutil.copytree(version.workspaces / name, version.workspaces / "round" / name) for name in ("china", "henan")
    )
    shutil.copy(hour, henan / "inbox")
    seconds = {
        "China: `ingest` of a year of hours": version.pm25("ingest", china, data(_YEAR), "--hour-ending").seconds,
        "Henan: `now`, with one new hour": version.pm25("now", henan).seconds,
        "Henan: `run`, with that hour": version.pm25("run", henan).seconds,
    }
    shutil.rmtree(china.parent)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help="A checkout of commit f76afad.")
    checkouts = {"released": parser.parse_args().released, "now": ROOT}
    hours = pd.read_parquet(data(_YEAR), filters=[("time_local", "<=", _EIGHT)]).rename(columns={"time_local": "time"})
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        hours[hours["time"] < _EIGHT].to_parquet(scratch / "january.parquet", index=False)
        hours[hours["time"] == _EIGHT].to_csv(scratch / "hour.csv", index=False)
        versions = [
            Version(install(checkout, scratch / label), scratch / f"{label} workspaces", label == "released")
            for label, checkout in checkouts.items()
        ]
        for version in versions:
            prepared(version, "china", "--resolution-km", 25)
            henan = prepared(version, "henan", "--where", "province=河南省")
            version.pm25("ingest", henan, scratch / "january.parquet")
            version.pm25("run", henan)
        for _ in range(_ROUNDS):
            for version in versions:
                for work, taken in one_round(version, scratch / "hour.csv").items():
                    seconds[work, version.is_released].append(taken)
    rows = []
    for work in dict.fromkeys(work for work, _ in seconds):
        before, after = (median(seconds[work, is_released]) for is_released in (True, False))
        rows.append([work, f"{before:.1f}", f"{after:.1f}", f"{before / after:.2f}×"])
    write_table("speed.md", "one_path", ["seconds on the clock", "0.2.0", "now", "faster by"], rows)


if __name__ == "__main__":
    main()
