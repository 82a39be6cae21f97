"""Making a workspace from a boundary file."""

import shutil
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from pm25core.clock import utc_now
from pm25core.config import SETTINGS_FILE, Settings, parse_settings, write_settings
from pm25core.countries import country_of, main_country, timezone_at
from pm25core.errors import UsageError
from pm25core.grid import Grid, covering_grid, equal_area_crs
from pm25core.models import PRESETS
from pm25core.observations.days import follow_standard
from pm25core.sources import history_days, without_account
from pm25core.standards import is_own_file, standard_for
from pm25core.store.database import create_database
from pm25core.store.layout import DATABASE, INBOX, replacing
from pm25core.store.region import save_region
from pm25core.workspace.checks import check_models
from pm25core.workspace.outlines import MARGIN_KM, city_cells, city_rows, even_points, projected_outlines

_RESOLUTIONS_KM = (1, 2, 3, 5, 10, 20)
_DEFAULT_CELLS = 100_000


def check_is_free(folder: Path) -> None:
    if (folder / SETTINGS_FILE).exists() or (folder / DATABASE).exists():
        raise UsageError(f"{folder} is a workspace already. Edit its {SETTINGS_FILE}, or choose another folder.")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Choose a folder for the workspace.")


def create_workspace(
    folder: Path,
    cities: gpd.GeoDataFrame,
    region: dict[str, Any],
    model: dict[str, Any],
    live: bool = False,
    country: str | None = None,
    **tables: Any,
) -> tuple[Settings, Grid]:
    """Make a workspace. `region`, `model` and other `tables` hold what was chosen; the rest follow from the cities."""
    check_is_free(folder)
    crs = equal_area_crs(*shapely.get_coordinates(cities.geometry).T)
    projected = projected_outlines(cities, crs)
    area_km2 = projected.area / 1e6
    fitting = (step for step in _RESOLUTIONS_KM if area_km2.sum() / step**2 <= _DEFAULT_CELLS)
    timezone, country = _timezone_and_country(projected, region.get("timezone"), country)
    defaults = {
        "name": folder.resolve().name,
        "timezone": timezone,
        "standard": standard_for(country),
        "resolution_km": next(fitting, _RESOLUTIONS_KM[-1]),
    }
    chosen = {"region": defaults | region, "model": model} | tables
    if live:
        chosen["sources"] = {"use": without_account(country), "start_days": history_days(utc_now().date())}
    if preset := PRESETS.get(model.get("name", "")):
        chosen |= {
            "model": {"target": preset.target} | model,
            "inputs": {"weather_interpolation": preset.interpolation},
        }
    settings = parse_settings(chosen, origin="pm25 init")
    check_models(settings)
    grid = covering_grid(crs, projected.total_bounds, settings.region.resolution_km, MARGIN_KM)
    (folder / INBOX).mkdir(parents=True, exist_ok=True)
    with replacing(folder / DATABASE) as scratch, create_database(scratch) as db:
        save_region(db, grid, settings.region.timezone, city_rows(cities, projected), city_cells(projected, grid))
        follow_standard(db, settings.standard, settings.region.timezone)
    if is_own_file(settings.region.standard):
        given = Path(settings.region.standard)
        kept = folder / "standard.toml"
        if given.resolve() != kept.resolve():
            shutil.copyfile(given, kept)
        settings = settings.model_copy(update={"region": settings.region.model_copy(update={"standard": kept.name})})
    write_settings(folder, settings)
    return settings, grid


def _timezone_and_country(projected: gpd.GeoSeries, zone: str | None, known: str | None) -> tuple[str, str]:
    """The outlines say whatever a given zone and a known country do not."""
    if zone and (country := known or country_of(zone)):
        return zone, country
    lon, lat = even_points(projected)
    country = known or main_country(lon, lat)
    return zone or timezone_at(lon, lat, country, is_inside=bool(known)), country
