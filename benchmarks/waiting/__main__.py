"""python -m benchmarks.waiting --released CHECKOUT [PART...] [--keep FOLDER]"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.report import ROOT
from benchmarks.waiting import aims, commands, dashboard, growth, national, regions
from benchmarks.waiting.bench import Bench
from benchmarks.waiting.timing import Version, install

_PARTS: dict[str, Callable[[Bench], None]] = {
    "province": aims.province,
    "province-aod": aims.province_with_aod,
    "china-year": aims.china,
    "demo": aims.demo,
    "compare": aims.compare,
    "beijing-ingest": aims.ingest,
    "national": national.daily_run,
    "beijing": partial(commands.on_region, regions.beijing),
    "po": partial(commands.on_region, regions.po_valley),
    "china": partial(commands.on_region, regions.china),
    "pages": dashboard.pages,
    "ingest": growth.ingest,
    "archive": growth.archive,
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(_PARTS)}; by default all.")
    parser.add_argument("--released", type=Path, required=True, help="A checkout of commit f76afad.")
    parser.add_argument(
        "--keep",
        type=Path,
        help="Keep workspaces here, with the times of their first runs, and use those that it holds. "
        "After a change to the code, delete its folder `now`.",
    )
    given = parser.parse_args()
    if unknown := set(given.parts) - set(_PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        kept = (given.keep or scratch / "kept").resolve()
        released = Version(install(given.released, scratch / "released"), kept / "released")
        now = Version(install(ROOT, scratch / "now"), kept / "now")
        for part in given.parts or _PARTS:
            _PARTS[part](Bench(released, now, scratch))


main()
