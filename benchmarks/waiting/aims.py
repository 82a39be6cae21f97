"""The longest waits: a first year, the first day of a month, the demo, and a comparison of models."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.report import ROOT
from benchmarks.waiting import regions, simulated
from benchmarks.waiting.bench import Bench
from benchmarks.waiting.kept import built
from benchmarks.waiting.regions import Region
from benchmarks.waiting.tables import renew_aim, renew_timed_aim
from benchmarks.waiting.timing import Timing, Version, in_all


def province(bench: Bench) -> None:
    shanxi = regions.shanxi(bench.scratch)
    _first_year(bench, "province", shanxi)
    released, now = (_megabytes(shanxi.workspace(version)) for version in bench.versions)
    renew_aim("disk", f"{released:.0f} MB", f"{now:.0f} MB", released / now)


def province_with_aod(bench: Bench) -> None:
    _first_year(bench, "province_with_aod", simulated.shanxi_with_grids(bench.scratch))


def china(bench: Bench) -> None:
    region = regions.china(bench.scratch)
    _first_year(bench, "china", region)

    def next_day(version: Version) -> Timing:
        with bench.folder(copy_of=region.workspace(version)) as folder:
            region.next_day.to_csv(folder / "inbox" / "next_day.csv", index=False)
            return version.pm25("run", folder)

    _side_by_side(bench, "new_month", next_day)


def demo(bench: Bench) -> None:
    def to_its_end(version: Version) -> Timing:
        with bench.folder() as folder:
            return version.pm25("demo", folder / "demo", "--no-serve")

    _side_by_side(bench, "demo", to_its_end)


def compare(bench: Bench) -> None:
    command = "compare", ROOT / "data/samples/bth_2015.csv.gz", "--cv", "station,city"
    _side_by_side(bench, "compare", lambda version: version.pm25(*command))


def ingest(bench: Bench) -> None:
    beijing = regions.beijing(bench.scratch)
    renew_timed_aim("ingest", *(beijing.build(version)["ingest"] for version in bench.versions))


def _first_year(bench: Bench, aim: str, region: Region) -> None:
    renew_timed_aim(aim, *(in_all(list(region.build(version).values())) for version in bench.versions))


def _side_by_side(bench: Bench, aim: str, work: Callable[[Version], Timing]) -> None:
    def kept(version: Version) -> Timing:
        return built(version.workspaces / aim, lambda: {aim: work(version)})[aim]

    renew_timed_aim(aim, *map(kept, bench.versions))


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
