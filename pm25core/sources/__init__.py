"""Download services. A source only puts files in the inbox; a new one is a module and a line in `SOURCES`."""

from datetime import date

from pm25core.config.sources import SourceSettings
from pm25core.sources import eea
from pm25core.sources.aeronet import Aeronet
from pm25core.sources.airnow import AirNow
from pm25core.sources.base import Source
from pm25core.sources.earthdata import Earthdata
from pm25core.sources.era5 import Era5
from pm25core.sources.feeds import Feeds
from pm25core.sources.fires import Fires
from pm25core.sources.gefs import Gefs
from pm25core.sources.gfs import Gfs
from pm25core.sources.land import Land
from pm25core.sources.open_meteo import OpenMeteo
from pm25core.sources.openaq import OpenAq
from pm25core.sources.viirs import Viirs

SOURCES: dict[str, type[Source]] = {
    "viirs": Viirs,
    "gfs": Gfs,
    "gefs": Gefs,
    "airnow": AirNow,
    "eea": eea.Eea,
    "earthdata": Earthdata,
    "era5": Era5,
    "open_meteo": OpenMeteo,
    "openaq": OpenAq,
    "aeronet": Aeronet,
    "feeds": Feeds,
    "land": Land,
    "fires": Fires,
}
_AIRNOW_COUNTRIES = ("US", "CA", "MX", "PR", "VI")
_LEAST_HISTORY_DAYS = 400  # the outlook learns the seasons from a year and a month


def without_account(country: str | None) -> list[str]:
    """The sources of `pm25 init --live`."""
    monitors = ["airnow"] * (country in _AIRNOW_COUNTRIES) + ["eea"] * (country in eea.COUNTRIES)
    return ["viirs", "gfs", *monitors, "land", "fires"]


def bringing_monitors(names: list[str]) -> list[str]:
    return [name for name in names if SOURCES[name].brings == "monitors"]


def history_days(today: date) -> int:
    """How far back a live workspace starts: far enough for the outlook, and to compare any day with last year's."""
    return max((today - date(today.year - 1, 1, 1)).days, _LEAST_HISTORY_DAYS)


def history_sizes(settings: SourceSettings) -> dict[str, tuple[int, float]]:
    """By source, the days that it fetches when it is first used, and about how many megabytes they are."""
    kinds = {name: SOURCES[name] for name in settings.use if SOURCES[name].has_days}
    days = {name: min(settings.start_days, kind.kept_days) for name, kind in kinds.items()}
    return {name: (days[name], days[name] * kind.megabytes_a_day) for name, kind in kinds.items()}
