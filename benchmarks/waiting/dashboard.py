"""Page changes and steps on the map, in each region."""

from benchmarks.pages import page_times
from benchmarks.waiting import regions
from benchmarks.waiting.bench import Bench
from benchmarks.waiting.tables import renew_pages


def pages(bench: Bench) -> None:
    for recipe in (regions.beijing, regions.po_valley, regions.china):
        region = recipe(bench.scratch)
        region.build(bench.now)
        renew_pages(region.name, page_times(region.workspace(bench.now), bench.now.code))
