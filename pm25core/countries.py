"""Countries and time zones: their names, where they lie, and how many people they have. All of it works offline.

A country is its two-letter ISO code. The libraries are imported when they are needed, since each loads a table.
"""

import gettext
import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import numpy as np
from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.languages import get_official_languages

from pm25core.errors import UsageError, suggest
from pm25core.locales import LANGUAGES

# ISO has no code for Kosovo; geoBoundaries and WorldPop use this one.
_KOSOVO = {"XK": "XKX"}
# Outlines from different sources never quite agree.
_STRAY_SHARE = 0.02


def country_of(timezone: str) -> str | None:
    territory = get_global("zone_territories").get(get_global("zone_aliases").get(timezone, timezone), "")
    return territory if territory.isalpha() and territory != "ZZ" else None  # UTC has the world, or an unknown land


def country_name(country: str) -> str:
    return str(Locale("en").territories.get(country, country))


def three_letter_code(country: str) -> str:
    import pycountry

    return _KOSOVO.get(country) or pycountry.countries.lookup(country).alpha_3


def plain_name(name: str) -> str:
    """In lower-case Latin letters, without spaces or punctuation, so that `Ha Noi` is `Hà Nội`."""
    from anyascii import anyascii

    return re.sub(r"[^a-z0-9]", "", anyascii(name).lower())


def country_called(written: str) -> str:
    """By its code, or its name in English, Chinese or one of its own languages."""
    import pycountry

    wanted = plain_name(written)
    codes = [*(each.alpha_2 for each in pycountry.countries), *_KOSOVO]
    usual = {"uk": "GB", "turkey": "TR", "ivorycoast": "CI", "hongkong": "HK", "myanmar": "MM"}
    for each in pycountry.countries:
        usual |= {plain_name(name): each.alpha_2 for _, name in each}
    usual |= {plain_name(country_name(code)): code for code in codes}
    if wanted in usual:
        return usual[wanted]
    for code in codes:
        if wanted and wanted in (plain_name(each.territories.get(code, "")) for each in _locales_of(code)):
            return code
    hint = suggest(written, map(country_name, codes))
    raise UsageError(
        f"There is no country '{written}'. A place ends with its country, like Lombardia, Italy. {hint}".strip()
    )


def other_names(written: str, country: str, key: Callable[[str], str]) -> set[str]:
    """The ISO code and the names of the country's subdivisions that are called so, as Bayern is called Bavaria."""
    import pycountry

    languages = [name for each in _locales_of(country) for name in (each.language, f"{each.language}_{country}")]
    translations = [
        gettext.translation("iso3166-2", pycountry.LOCALES_DIR, [each], fallback=True) for each in languages
    ]
    found = set()
    for subdivision in pycountry.subdivisions.get(country_code=country) or ():
        names = {subdivision.code, subdivision.name, *(each.gettext(subdivision.name) for each in translations)}
        if key(written) in map(key, names):
            found |= names
    return found


def nearest_towns(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The country, longitude and latitude of the town that is nearest to each point, from GeoNames."""
    import reverse_geocode

    towns = reverse_geocode.search(np.column_stack([lat, (lon + 180) % 360 - 180]))
    countries, town_lon, town_lat = ([town[key] for town in towns] for key in ("country_code", "longitude", "latitude"))
    return np.array(countries), np.array(town_lon), np.array(town_lat)


def main_country(lon: np.ndarray, lat: np.ndarray, weights: np.ndarray | None = None) -> str:
    """The one that has most of these points, or of their weight."""
    countries, index = np.unique(nearest_towns(lon, lat)[0], return_inverse=True)
    return str(countries[np.bincount(index, weights).argmax()])


@cache
def known_population(country: str) -> int | None:
    """By Unicode's CLDR, which is a year or two behind."""
    from language_data.util import data_filename

    found = ElementTree.parse(data_filename("supplementalData.xml")).find(f".//territory[@type='{country}']")
    return None if found is None else int(found.attrib["population"])


def timezone_at(lon: np.ndarray, lat: np.ndarray, country: str, is_inside: bool = False) -> str:
    """The zone whose clock all these points keep; of several such, the country's own.

    Raises UsageError, with the choices, if they keep different clocks. Where they are known to lie inside the country,
    a neighbour's clock shows only that borders are drawn differently.
    """
    import tzfpy

    found = (tzfpy.get_tzs(*point) for point in zip((lon + 180) % 360 - 180, lat, strict=True))
    # Where zones overlap, as in Xinjiang, a point has both, the official one first. The open sea has none.
    on_land = [zones for each in found if (zones := [zone for zone in each if not zone.startswith("Etc/")])]
    own = list(get_global("territory_zones").get(country, ()))
    if is_inside:
        own_clocks = set(map(_clock, own))
        on_land = [zones for zones in on_land if not own_clocks.isdisjoint(map(_clock, zones))] or on_land
    counts = Counter(zone for zones in on_land for zone in zones)
    clocks = Counter(clock for zones in on_land for clock in dict.fromkeys(map(_clock, zones)))
    candidates = [zone for zone, _ in counts.most_common()] + own
    candidates.sort(key=lambda zone: country_of(zone) != country)
    named = {_clock(zone): zone for zone in reversed(candidates)}
    if not clocks:
        raise UsageError("The outlines lie in the open sea. Check them, or give --timezone, like Asia/Shanghai.")
    shares = {named[clock]: count / len(on_land) for clock, count in clocks.items()}
    if kept_by_all := [zone for zone, share in shares.items() if share >= 1 - _STRAY_SHARE]:
        return kept_by_all[0]
    choices = ", ".join(f"{zone} ({shares[zone]:.0%})" for zone in sorted(shares, key=shares.__getitem__, reverse=True))
    raise UsageError(f"The region spans time zones: {choices}. Give --timezone the one that its days follow.")


@cache
def _clock(zone: str) -> tuple[timedelta | None, ...]:
    """Its offsets from UTC in each week of the past year."""
    now = datetime.now(UTC)
    return tuple((now - timedelta(weeks=week)).astimezone(ZoneInfo(zone)).utcoffset() for week in range(53))


def _locales_of(country: str) -> list[Locale]:
    """The product's languages, and the country's own."""
    locales = []
    for language in (*LANGUAGES, *get_official_languages(country, de_facto=True)):
        try:
            locales.append(Locale.parse(language))
        except UnknownLocaleError:
            continue
    return locales
