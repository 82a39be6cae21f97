"""Settings of the download services. Credentials are not among them."""

import re
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator

from pm25core.config.section import Section
from pm25core.errors import suggest

SOURCE_NAMES = (
    "viirs",
    "gfs",
    "gefs",
    "airnow",
    "eea",
    "earthdata",
    "era5",
    "open_meteo",
    "openaq",
    "aeronet",
    "feeds",
    "land",
    "fires",
)
# Short names in NASA's catalogue, with no version: NASA retires each in time.
EARTHDATA_PRODUCTS = {
    "maiac": ("MCD19A2",),
    "mod04": ("MOD04_L2", "MYD04_L2"),
    "mod04_3k": ("MOD04_3K", "MYD04_3K"),
    "viirs": ("AERDB_L2_VIIRS_NOAA20",),
    "ndvi": ("MOD13A2",),
    "sara": ("MOD02HKM", "MOD03", "MOD09GA", "MYD02HKM", "MYD03", "MYD09GA"),
}
ENVIRONMENT_VARIABLE = re.compile(r"\$\{(\w+)\}")


class SourceSettings(Section):
    use: list[str] = Field(
        [],
        description='Where each day\'s data come from. With no account: "viirs", "gfs", "gefs", "airnow", "eea", '
        '"aeronet", "fires", "land" (elevation and population), and "open_meteo" (non-commercial use only). '
        'With one: "earthdata", "era5", "openaq". Your own: "feeds" (below). '
        "`pm25 doctor` checks them.",
    )
    start_days: int = Field(14, ge=1, le=3660, description="How many past days a source fetches when first used.")
    keep_days: int = Field(
        14, ge=1, description="Downloads are deleted this long after they came; their values stay in the database."
    )
    timeout_seconds: float = Field(60, gt=0, description="How long a service may stay silent.")
    feeds: list[str] = Field(
        [],
        description='Addresses with a date in them: "https://example.org/pm25_{date:%Y%m%d}.csv?key=${FEED_KEY}". '
        "${NAME} is read from the environment.",
    )
    earthdata_products: list[str] = Field(
        ["viirs"], description=f'Any of {", ".join(EARTHDATA_PRODUCTS)}, or "SHORT_NAME/VERSION".'
    )
    viirs_url: str = Field(
        "https://noaa-nesdis-{satellite}-pds.s3.amazonaws.com", description="NOAA's buckets; n20 and n21 are filled in."
    )
    gfs_url: str = Field("https://noaa-gfs-bdp-pds.s3.amazonaws.com", description="NOAA's GFS bucket.")
    gefs_url: str = Field("https://noaa-gefs-pds.s3.amazonaws.com", description="NOAA's GEFS bucket.")
    airnow_url: str = Field("https://files.airnowtech.org/airnow", description="AirNow's hourly files.")
    eea_url: str = Field(
        "https://eeadmz1-downloads-api-appservice.azurewebsites.net", description="The EEA's download service."
    )
    eea_stations_url: str = Field(
        "https://discomap.eea.europa.eu/App/AQViewer/download?fqn=Airquality_Dissem.b2g.measurements&f=csv",
        description="The EEA's list of sampling points.",
    )
    earthdata_url: str = Field("https://cmr.earthdata.nasa.gov", description="NASA's catalogue.")
    earthdata_login_url: str = Field("https://urs.earthdata.nasa.gov", description="Earthdata Login.")
    era5_url: str = Field("https://cds.climate.copernicus.eu/api", description="The Climate Data Store.")
    open_meteo_url: str = Field("https://api.open-meteo.com/v1/forecast", description="Open-Meteo, for recent days.")
    open_meteo_archive_url: str = Field(
        "https://archive-api.open-meteo.com/v1/archive", description="Open-Meteo, for older days."
    )
    openaq_url: str = Field("https://api.openaq.org/v3", description="OpenAQ's API.")
    aeronet_url: str = Field(
        "https://aeronet.gsfc.nasa.gov/cgi-bin/print_web_data_v3", description="AERONET's web service."
    )
    elevation_url: str = Field(
        "https://copernicus-dem-90m.s3.amazonaws.com", description="The bucket of the Copernicus DEM at 90 m."
    )
    population_url: str = Field(
        "https://data.worldpop.org/GIS/Population/Global_2015_2030/R2025A", description="WorldPop's release R2025A."
    )
    fires_url: str = Field("https://firms.modaps.eosdis.nasa.gov/data", description="NASA FIRMS's files.")

    @field_validator("use", "feeds", "earthdata_products", mode="before")
    @classmethod
    def _one_as_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("use")
    @classmethod
    def _known_sources(cls, given: list[str]) -> list[str]:
        names = [re.sub(r"[- ]", "_", name.strip().lower()) for name in given]
        for name in names:
            if name not in SOURCE_NAMES:
                raise ValueError(f"there is no source '{name}'. {suggest(name, SOURCE_NAMES)}")
        return list(dict.fromkeys(names))

    @field_validator("earthdata_products")
    @classmethod
    def _known_products(cls, given: list[str]) -> list[str]:
        for name in given:
            if name.lower() not in EARTHDATA_PRODUCTS and not re.fullmatch(r"[\w.-]+/[\w.-]+", name):
                raise ValueError(f"there is no product '{name}'. {suggest(name, EARTHDATA_PRODUCTS)}")
        return given

    @field_validator("feeds")
    @classmethod
    def _dated_addresses(cls, templates: list[str]) -> list[str]:
        # An address may hold a secret, so these messages give its number and not its text.
        for number, template in enumerate(templates, start=1):
            plain = ENVIRONMENT_VARIABLE.sub("", template)
            try:
                days = {plain.format(date=day) for day in (date(2020, 1, 1), date(2020, 1, 2))}
            except (LookupError, ValueError, AttributeError):
                days = set()
            if len(days) < 2:
                raise ValueError(f"address {number} needs a date, written like {{date:%Y%m%d}}, and no other braces.")
            check_address(plain, f"address {number}")
        return templates

    @field_validator("*")
    @classmethod
    def _web_address(cls, value: Any, field: ValidationInfo) -> Any:
        if not str(field.field_name).endswith("_url"):
            return value
        check_address(value, "the address")
        return value.rstrip("/")


def check_address(address: str, what: str) -> None:
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"{what} must start with https:// or http:// and a host.")
    if "@" in parts.netloc:
        raise ValueError(f"{what} holds a user name or password. Put those in ~/.netrc instead.")
