"""June 2004 around Atlanta, from real MODIS AOD and EPA monitors. LICENSE says whose the files are."""

import shutil
from datetime import date
from pathlib import Path

from pm25core.config import SETTINGS_FILE, load_settings
from pm25core.errors import UsageError
from pm25core.readers.boundaries import BoundaryFields, read_cities
from pm25core.store.layout import INBOX, replacing
from pm25core.workspace.create import create_workspace

_FILES = Path(__file__).parent
_CREDIT = (
    "Data: US EPA monitors, MODIS AOD, NLDAS weather and CMAQ, compiled by Wyatt Madden and co-authors in "
    "ensembleDownscaleR (MIT licence). Outlines and population: US Census Bureau."
)
_REGION = {
    "name": "Around Atlanta",
    "timezone": "America/New_York",
    "resolution_km": 4,
    "first_day": date(2004, 6, 1),  # the readings before it tune the model, and give the year before
    "opening_day": date(2004, 6, 11),  # the month's clearest, and one on which the three-day samplers ran
    "credit": _CREDIT,
}


def prepare_atlanta(folder: Path) -> None:
    """Make the workspace and fill its inbox, unless that is done."""
    if not (folder / SETTINGS_FILE).exists():
        counties = read_cities(
            _FILES / "counties.geojson", BoundaryFields("NAME", "GEOID", "STNAME", "population_2010")
        )
        create_workspace(folder, counties, _REGION, {}, comparison={"months": 1})
    elif load_settings(folder).region.credit != _CREDIT:
        raise UsageError(f"{folder} holds another workspace. Give the demo another folder.")
    for shipped in (_FILES / "inputs").rglob("*.*"):
        if not (path := folder / INBOX / shipped.relative_to(_FILES / "inputs")).exists():
            with replacing(path) as scratch:
                shutil.copyfile(shipped, scratch)
