"""From a place's name to its cities. geoBoundaries names no parents, so they are found from the outlines."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial

import geopandas as gpd
import pandas as pd
import shapely

from pm25core.countries import country_called, country_name, other_names, plain_name
from pm25core.errors import SourceFailed, UsageError
from pm25core.readers.boundaries import BoundaryFields, cities_of
from pm25core.sources.geoboundaries import Level, levels_of, outlines_of
from pm25core.sources.web import Web

_TIMEOUT_SECONDS = 60
_MOST_UNITS = 20_000  # of a level; India has 650,000 villages
_MOST_CHOICES = 15
_PLAINLY_INSIDE = 0.75  # of a unit's area
# Words for the kind of a place, which people and geoBoundaries write or leave out at will.
_KIND = re.compile(
    r"\b(?:(?:province|provincia|region|regione|state|district|county|department|prefecture|municipality|governorate"
    r"|oblast|city)(?: (?:of|de|di))?|autonomous|sheng|shi|zizhiqu)\b|[省市]$",
    re.I,
)


@dataclass(frozen=True)
class Place:
    name: str
    country: str
    cities: gpd.GeoDataFrame  # as `read_cities` gives them
    level: Level  # the cities'
    notes: list[str]  # what was chosen, and what else there is


def find_place(written: str, number: int | None, bbox: tuple[float, ...] | None, address: str) -> Place:
    """`written` runs from the place to its country, like `Lombardia, Italy`. `number` is the cities' level."""
    *names, last = [part.strip() for part in re.split("[,，]", written) if part.strip()] or [""]
    country = country_called(last)
    try:
        with closing(Web(_TIMEOUT_SECONDS, attempts=2)) as web:
            levels = levels_of(country, web, address)
            return _Country(country, levels, cache(partial(outlines_of, web=web))).place(names, number, bbox)
    except SourceFailed as failure:
        raise SourceFailed(
            f"The outlines could not be fetched: {failure} Name a mirror with --boundaries-url; or download a GeoJSON "
            "file from https://www.geoboundaries.org, and give --boundaries FILE --name-field shapeName for --place."
        ) from None


@dataclass(frozen=True)
class _Country:
    code: str
    levels: list[Level]
    outlines: Callable[[Level], gpd.GeoDataFrame]

    def place(self, names: list[str], number: int | None, bbox: tuple[float, ...] | None) -> Place:
        usable = [level for level in self.levels if level.units <= _MOST_UNITS]
        if number is not None and number not in [level.number for level in usable]:
            raise UsageError(f"--level {number} cannot be used for {country_name(self.code)}. {_offer(usable)}")
        name, own, units = country_name(self.code), None, None
        for written in reversed(names):
            below = [level for level in usable if level.number > (own.number if own else 0)]
            own, units = self._find(written, below, name, partial(self._within, own, units))
            name = units["name"].iloc[0]
        own_number = own.number if own else 0
        choices = [level for level in usable if level.number >= own_number]
        if number is None:
            level = next((each for each in choices if each.number > own_number), choices[-1])
        elif number < own_number:
            raise UsageError(f"{name} is of level {own_number}, so --level cannot be less. {_offer(choices)}")
        else:
            level = next(each for each in choices if each.number == number)
        features = self._within(own, units, level)
        if features.empty:
            raise UsageError(f"No unit of {level.title} lies in {name}. {_offer(choices)}")
        between = [each for each in choices if own_number < each.number < level.number]
        parents = self._names_above(features, between[-1]) if between else None
        cities = cities_of(_joined(features.assign(parent=parents)), BoundaryFields("name", "id", "parent"), name, bbox)
        notes = [f"It is of level {own_number}. Its cities are the units of {level.title} in it."]
        if units is not None and (astride := _astride(features, units)):
            notes.append(f"The levels' borders disagree. Check that these belong to it: {', '.join(astride)}.")
        if others := [each for each in choices if each.number > own_number and each != level]:
            notes.append(_offer(others))
        if self.code == "CN":
            notes.append("geoBoundaries has no prefectures of China. To rank those, give --boundaries a file of them.")
        return Place(name, self.code, cities, level, notes)

    def _find(
        self, written: str, levels: list[Level], inside: str, units_of: Callable[[Level], gpd.GeoDataFrame]
    ) -> tuple[Level, gpd.GeoDataFrame]:
        """The place of that name in the coarsest level that has one. It may be in several parts.

        A name that says its kind, as Jilin City does, goes to its exact namesake in any level.
        """
        seen: list[list[str]] = []
        best = None
        for level in levels:
            try:
                units = units_of(level)
            except SourceFailed:
                if not seen:
                    raise
                break  # the names that were seen say more than this failure
            seen.append(units["name"].unique().tolist())
            if (is_exact := units["name"].str.casefold() == written.casefold()).any():
                best = level, units[is_exact]
                break
            if not best:
                best = next(((level, units[each]) for each in self._matches(units, written) if each.any()), None)
            if best and not _KIND.search(written):
                break
        if not best:
            raise UsageError(f"geoBoundaries has no '{written}' in {inside}. {_hint(written, seen)}".strip())
        self._check_is_one(written, best[1], best[0])
        return best

    def _matches(self, units: gpd.GeoDataFrame, written: str) -> Iterator[pd.Series]:
        """From the strictest test to the loosest. In Latin letters, 陕西 and 山西 are both Shanxi."""
        bare = units["name"].map(_bare)

        def known_as(key: Callable[[str], str]) -> pd.Series:
            others = other_names(written, self.code, key)
            is_named_so = bare.isin({_bare(name) for name in others if _is_latin(name)})
            return is_named_so if is_named_so.any() else units["code"].isin(others)

        if not _is_latin(written):
            yield known_as(lambda name: _KIND.sub("", name).strip().casefold())
        yield units["name"].map(plain_name) == plain_name(written)
        yield bare == _bare(written)
        yield known_as(plain_name)

    def _check_is_one(self, written: str, found: gpd.GeoDataFrame, level: Level) -> None:
        if len(found) == 1:
            return
        above = [each for each in self.levels if 0 < each.number < level.number]
        parts = found["name"] + (", " + self._names_above(found, above[-1]) if above else "")
        if len(choices := sorted(set(parts))) > 1:
            lines = (f'\n  --place "{each}, {country_name(self.code)}"' for each in choices)
            raise UsageError(f"Several places are called '{written}'. Choose one:{''.join(lines)}")

    def _within(self, own: Level | None, units: gpd.GeoDataFrame | None, level: Level) -> gpd.GeoDataFrame:
        """The units of a level that belong to these, which are of the level `own`; with None, all of the country's."""
        if units is None or own is None:
            return self.outlines(level)
        if level == own:
            return units
        west, south, east, north = units.total_bounds
        near = self.outlines(level).cx[west - 1 : east + 1, south - 1 : north + 1]
        return near[_parents(near, self.outlines(own)).isin(units.index)]

    def _names_above(self, units: gpd.GeoDataFrame, level: Level) -> pd.Series:
        return _parents(units, self.outlines(level)).map(self.outlines(level)["name"])


def _parents(units: gpd.GeoDataFrame, above: gpd.GeoDataFrame) -> pd.Series:
    """For each unit, the index of the one above that holds most of it; for an island that none holds, the nearest.

    Levels come from different sources and years, so their borders do not meet.
    """
    shapes, outer = units.geometry.to_numpy(), above.geometry.to_numpy()
    unit, parent = above.sindex.nearest(shapes)
    pairs = pd.DataFrame({"unit": units.index[unit], "parent": above.index[parent], "shared": 0.0})
    is_contested = pairs["unit"].duplicated(keep=False).to_numpy()
    shared = shapely.intersection(shapes[unit[is_contested]], outer[parent[is_contested]])
    pairs.loc[is_contested, "shared"] = shapely.area(shared)
    return pairs.sort_values("shared").groupby("unit")["parent"].last().reindex(units.index)


def _astride(features: gpd.GeoDataFrame, place: gpd.GeoDataFrame) -> list[str]:
    """The names of those with much of their land outside the place."""
    shapes = features.geometry.to_numpy()
    inside = shapely.area(shapely.intersection(shapes, place.union_all())) / shapely.area(shapes)
    return sorted(set(features["name"][inside < _PLAINLY_INSIDE]) - set(features["name"][inside >= _PLAINLY_INSIDE]))


def _joined(features: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A unit's islands may be features of their own. They have its name and parent, and lie beside it."""
    groups = pd.Series(features.index, features.index)
    namesakes = features[features.duplicated(["name", "parent"], keep=False)]
    for _, alike in namesakes.groupby(["name", "parent"], dropna=False):
        shapes = alike.geometry.to_numpy()
        largest = shapely.area(shapes).argmax()
        groups[alike.index[shapely.dwithin(shapes, shapes[largest], 0.1)]] = alike.index[largest]
    return features.dissolve(groups.to_numpy()) if groups.duplicated().any() else features


def _is_latin(name: str) -> bool:
    return all("LATIN" in unicodedata.name(letter, "") for letter in name if letter.isalpha())


def _bare(name: str) -> str:
    return plain_name(_KIND.sub("", name)) or plain_name(name)


def _hint(written: str, levels: list[list[str]]) -> str:
    """The names that are like it; else those of the coarsest levels."""
    by_bare = {_bare(name): name for names in reversed(levels) for name in names}
    close = [by_bare[each] for each in get_close_matches(_bare(written), by_bare, 5, 0.7)]
    close += [name for bare, name in by_bare.items() if _bare(written) in bare and name not in close]
    if close:
        return f"Did you mean one of these? {'; '.join(close[:_MOST_CHOICES])}."
    few = [name for names in levels if len(names) <= 100 for name in sorted(names)]
    return f"It has: {'; '.join(few)}." if few else ""


def _offer(levels: list[Level]) -> str:
    choices = (f"{each.title.replace('level', '--level', 1)} has {each.units:,}" for each in levels)
    return f"In the whole country, {', '.join(choices)}."
