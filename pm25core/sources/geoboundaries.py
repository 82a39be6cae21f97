"""geoBoundaries (Runfola et al. 2020): the outlines of every country's provinces and districts, by level."""

from dataclasses import dataclass
from io import BytesIO

import geopandas as gpd
from pyogrio.errors import DataLayerError, DataSourceError

from pm25core.countries import country_name, three_letter_code
from pm25core.errors import SourceFailed
from pm25core.sources.web import Web

ADDRESS = "https://www.geoboundaries.org/api/current/gbOpen"
_UNSTATED = ("", "nan", "Unknown", "None")


@dataclass(frozen=True)
class Level:
    """One level of one country. 0 is the country itself; what the others mean differs by country."""

    number: int
    units: int
    kind: str  # what the country calls them; may be empty
    year: str
    source: str
    licence: str
    url: str

    @property
    def title(self) -> str:
        return f"level {self.number}" + (f" ({self.kind})" if self.kind and self.number else "")

    @property
    def credit(self) -> str:
        return f"Outlines: geoBoundaries (Runfola et al. 2020), from {self.source}, {self.year}; {self.licence}."


def levels_of(country: str, web: Web, address: str) -> list[Level]:
    """From the coarsest."""
    reply = web.get(f"{address.rstrip('/')}/{three_letter_code(country)}/ALL/")
    try:
        levels = sorted(map(_level, reply.json()), key=lambda level: level.number)
    except (LookupError, TypeError, ValueError, AttributeError):
        levels = []
    if not levels:
        raise SourceFailed(f"{reply.host} did not answer with the levels of {country_name(country)}.")
    return levels


def outlines_of(level: Level, web: Web) -> gpd.GeoDataFrame:
    """`name`, `id`, `code` (ISO 3166-2, or empty) and a valid `geometry`, in degrees."""
    reply = web.get(level.url)
    try:
        features = gpd.read_file(BytesIO(reply.content))
        columns = {"name": features["shapeName"], "id": features["shapeID"], "code": features.get("shapeISO", "")}
        outlines = gpd.GeoDataFrame(columns, geometry=features.make_valid())
    except (DataSourceError, DataLayerError, KeyError, AttributeError):
        raise SourceFailed(f"{reply.host} did not send the outlines of {level.title}.") from None
    names = outlines["name"].astype("str").str.strip().fillna(outlines["id"])
    return outlines.assign(name=names, code=outlines["code"].astype("str").fillna(""))[outlines.geometry.notna()]


def _level(fields: dict[str, str]) -> Level:
    def stated(name: str) -> str:
        text = " ".join(str(fields.get(name)).split())
        return "" if text in _UNSTATED else text

    return Level(
        number=int(fields["boundaryType"].removeprefix("ADM")),
        units=int(fields["admUnitCount"]),
        kind=stated("boundaryCanonical"),
        year=stated("boundaryYearRepresented"),
        source=stated("boundarySource") or "an unnamed source",
        licence=stated("boundaryLicense") or "no licence stated",
        # The simplified outlines are a tenth of the size, and still far finer than a map's cells.
        url=stated("simplifiedGeometryGeoJSON") or fields["gjDownloadURL"],
    )
