"""Who lives with which annual mean: the land and people above the limit and the WHO's levels, and people by level."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd

from pm25core.analysis.exposure import Exposure, people_by_level
from pm25core.fingerprint import Fingerprint, digest
from pm25core.pipeline.driver import Step
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.levels import level_of
from pm25core.pipeline.match.population import population_rasters
from pm25core.store import summaries, zones
from pm25core.store.database import Database, append
from pm25core.store.mapfiles import read_map
from pm25core.store.records import RasterRecord
from pm25core.store.zones import CITIES
from pm25core.topics.targets.projection import annual_levels
from pm25core.workspace.open import Workspace

_METHOD = 1
_BANDS = ("pm25", "beyond_reach")
_STEP = Step("annual exposure", ("annual_exposure",), "year", int, lambda year: date(year, 12, 31))


def _year_end(key: str) -> date:
    return date(int(zones.when_of(key)), 12, 31)


_OF_ZONES = Step("zones' annual exposure", ("zone_annual_exposure",), "key", str, _year_end)
_OF_PEOPLE = Step("annual people", ("annual_people",), "key", str, _year_end)


def refresh_annual_exposure(workspace: Workspace, catalogue: Catalogue) -> None:
    """From the monthly means, which must be up to date."""
    db = workspace.db
    months = defaultdict(list)
    for (kind, key), raster in sorted(summaries.load_rasters(db).items()):
        if kind == "month":
            months[date.fromisoformat(f"{key}-01").year].append(raster)
    of_years = {
        year: Fingerprint.of(
            "annual exposure",
            _METHOD,
            months=[raster.path for raster in rasters],
            population=[layer.digest for layer in population_rasters(catalogue)],
            levels=_levels(workspace, year),
        ).key
        for year, rasters in months.items()
    }
    level = cache(partial(level_of, workspace, catalogue))
    annual_mean = lru_cache(maxsize=2)(lambda year: _annual_mean(workspace, months[year]))

    def shares_above(number: int, year: int) -> pd.DataFrame:
        own = level(number)
        exposure = Exposure(own.land, own.people)
        rows = [
            exposure.shares(annual_mean(year)["pm25"] > each).assign(city_id=[*own.ids, None], level=each)
            for each in _levels(workspace, year)
        ]
        return pd.concat(rows)

    def people(number: int, year: int) -> pd.DataFrame:
        rows = people_by_level(level(number).people, **annual_mean(year))
        return rows.assign(city_id=np.take(level(number).ids, rows.pop("place")))

    def has_people(number: int) -> bool:
        return bool(population_rasters(catalogue)) or zones.has_people(db, number)

    for year in _STEP.clear_stale(db, of_years):
        with _STEP.replacing(db, [year], of_years):
            append(db, "annual_exposure", shares_above(CITIES, year).assign(year=year, fingerprint=of_years[year]))
    sets = {each.number: each.digest for each in zones.load_zone_sets(db)}
    _refresh(db, _OF_ZONES, sets, of_years, lambda *own: shares_above(*own).dropna(subset="city_id"))
    # A year that is closed before its people are known gets them later.
    peopled = {number: each for number, each in ({CITIES: ""} | sets).items() if has_people(number)}
    _refresh(db, _OF_PEOPLE, peopled, of_years, people)


def _refresh(
    db: Database, step: Step[str], sets: dict[int, str], years: dict[int, str], rows: Callable[[int, int], pd.DataFrame]
) -> None:
    """`sets` and `years` have digests, and `rows` gives those of a set in a year."""
    subjects = {zones.key_of(number, year): (number, year) for year in years for number in sets}
    wanted = {key: digest([sets[number], years[year]]) for key, (number, year) in subjects.items()}
    for key in step.clear_stale(db, wanted):
        number, year = subjects[key]
        with step.replacing(db, [key], wanted):
            append(db, step.tables[0], rows(number, year).assign(key=key, zone_set=number, year=year))


def _levels(workspace: Workspace, year: int) -> list[float]:
    return annual_levels(workspace.settings.standard.edition_on(date(year, 12, 31)).annual_limit)


def _annual_mean(workspace: Workspace, months: list[RasterRecord]) -> dict[str, np.ndarray]:
    """The `_BANDS` at the region's cells, each of the months that have it. Each day counts once."""
    totals = np.zeros((len(_BANDS), len(workspace.zones.cells)))
    days = np.zeros((len(_BANDS), 1))
    for raster in months:
        image = read_map(workspace.folder / raster.path, bands=_BANDS)
        for name, values in image.bands.items():
            totals[_BANDS.index(name)] += int(image.tags["days"]) * values[workspace.frame.inside]
            days[_BANDS.index(name)] += int(image.tags["days"])
    return dict(zip(_BANDS, totals / np.where(days, days, np.nan), strict=True))
