"""The stations of one table: who and where each is."""

from itertools import compress, repeat
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.readers.shapes import ReadContext, StationList
from pm25core.readers.tables.columns import is_on_earth
from pm25core.readers.tables.numbers import distinct_degrees
from pm25core.readers.tables.spellings import categories_of, distinct_labels
from pm25core.reasons import Reason
from pm25core.sites import SAME_PLACE_DEGREES, Site, id_at, id_in, id_of_position, is_local_id
from pm25core.variables import name_key

_ROLES = {
    "official": ("official", "reference", "regulatory", "考核", "考核点", "评价点", "正式"),
    "background": ("background", "背景", "背景点", "对照点", "清洁对照点"),
    "sensor": ("sensor", "low_cost", "low_cost_sensor", "传感器", "微站", "微型站"),
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words}
_LABELS = ("station_id", "name", "city", "listed_role", "site_type", "site_area")


def placed_rows(
    columns: dict[str, pd.Series], context: ReadContext
) -> tuple[dict[str, pd.Series], pd.Categorical, StationList]:
    """The rows that name a station, the station of each, and the stations.

    A station with no possible position keeps its readings, and waits for a list that places it. An id that
    is used at places far apart, or in several cities, becomes one station a place.
    """
    codes, described = _descriptions(columns)
    if not described:
        raise RefusedFile(Reason("no_station_rows"))
    named = codes >= 0
    if not named.all():
        context.count(Reason("row_without_station"), (~named).sum())
        columns = {name: column[named] for name, column in columns.items()}
        codes = codes[named]
    described = _with_roles(_with_possible_positions(described, context))
    ids = [site.station_id for site in described]
    if len({each.casefold() for each in ids}) == len(ids):  # as in most files, where each id has one description
        stations = sorted(described)
    else:
        distinct = Site.table_of(described)
        stations = Site.each_of(_told_apart(distinct, np.argsort(-np.bincount(codes), kind="stable"), context))
        ids = distinct["station_id"].tolist()
    return columns, categories_of(codes, ids), StationList(stations)


def _descriptions(columns: dict[str, pd.Series]) -> tuple[np.ndarray, list[Site]]:
    """The distinct ways in which rows describe their stations, and each row's; −1 for a row that names none.

    Without a column of ids, names serve, and without those, positions.
    """
    said: dict[str, tuple[np.ndarray, list[Any]]] = {
        role: distinct_labels(columns[role]) for role in _LABELS if role in columns
    }
    for role in columns.keys() & {"lon", "lat"}:
        codes, degrees = distinct_degrees(columns[role])
        said[role] = codes, [np.nan if isnan(each) else each for each in degrees.tolist()]  # one NaN, equal in a tuple
    kinds, first_rows = _kinds([codes for codes, _ in said.values()])
    values = {role: [distinct[code] for code in codes[first_rows].tolist()] for role, (codes, distinct) in said.items()}
    ids = values.get("station_id") or values.get("name")
    ids = ids or list(map(id_of_position, values.get("lon", ()), values.get("lat", ())))
    others = (values.get(role) or repeat(missing) for role, missing in Site._field_defaults.items())
    numbers: dict[Site, int] = {}
    number_of = np.zeros(int(kinds.max(initial=0)) + 1, np.int32)
    number_of[kinds[first_rows]] = [
        numbers.setdefault(site, len(numbers)) if site.station_id else -1 for site in map(Site, ids, ids, *others)
    ]
    return number_of[kinds], list(numbers)


def _kinds(each_code: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A number from 0 for each combination of codes, and the first row that has each."""
    kinds = each_code[0].astype(np.int32) + 1
    for codes in each_code[1:]:
        kinds = pd.factorize(kinds.astype(np.int64) * (int(codes.max(initial=0)) + 2) + codes)[0]
    # Only the first row of each run of one kind is looked at, which counts on a year of hourly readings.
    starts = np.flatnonzero(np.r_[len(kinds) > 0, kinds[1:] != kinds[:-1]])
    return kinds, starts[~pd.Index(kinds[starts]).duplicated()]


def _with_possible_positions(sites: list[Site], context: ReadContext) -> list[Site]:
    written_lon = np.array([site.lon for site in sites])
    written_lat = np.array([site.lat for site in sites])
    is_written = ~(np.isnan(written_lon) & np.isnan(written_lat))
    if not is_written.any():
        return sites
    swapped = _are_swapped(written_lon, written_lat, context)
    lon = np.where(swapped, written_lat, written_lon)
    lat = np.where(swapped, written_lon, written_lat)
    possible = is_on_earth(lon, lat) & ((lon != 0) | (lat != 0))
    if not possible.any():
        first = sites[is_written.argmax()]
        raise RefusedFile(Reason("no_possible_coordinates", station=first.station_id, lon=first.lon, lat=first.lat))
    impossible = is_written & ~possible
    for code, chosen in (("swapped_coordinates", swapped), ("impossible_coordinates", impossible)):
        context.count(Reason(code), len({site.station_id for site in compress(sites, chosen)}))
    mended = list(sites)
    for at in np.flatnonzero(impossible):
        mended[at] = sites[at]._replace(lon=np.nan, lat=np.nan)
    for at in np.flatnonzero(possible & (swapped | (lon > 180))):
        mended[at] = sites[at]._replace(lon=float(lon[at] - 360 * (lon[at] > 180)), lat=float(lat[at]))
    return mended


def _are_swapped(lon: np.ndarray, lat: np.ndarray, context: ReadContext) -> np.ndarray:
    """A position that is in the region only when its two numbers change places was typed the wrong way round."""
    if context.region is None:
        return np.zeros(len(lon), bool)
    as_written, turned = context.region.locate(np.array([lon, lat]), np.array([lat, lon]))
    return (as_written < 0) & (turned >= 0)


def _with_roles(sites: list[Site]) -> list[Site]:
    for site in sites:
        if site.listed_role and name_key(site.listed_role) not in _ROLE_OF:
            raise RefusedFile(Reason("unknown_role", text=site.listed_role))
    return [
        site._replace(listed_role=_ROLE_OF[name_key(site.listed_role)]) if site.listed_role else site for site in sites
    ]


def _told_apart(distinct: pd.DataFrame, order: np.ndarray, context: ReadContext) -> pd.DataFrame:
    """The stations, from descriptions that share ids. Gives each its station's id; `order` has the commonest first."""
    distinct["station_id"] = _in_one_case(distinct["station_id"].iloc[order], context)
    distinct["given_id"] = distinct["station_id"]
    distinct["station_id"] = _by_city(distinct.iloc[order], context)
    commonest_first = distinct.iloc[order]
    usual = commonest_first.groupby("station_id")[["lon", "lat"]].transform("first").sort_index()
    moved = ((distinct[["lon", "lat"]] - usual).abs() > SAME_PLACE_DEGREES).any(axis="columns")
    places = [id_at(*row) for row in distinct.loc[moved, ["station_id", "lon", "lat"]].itertuples(index=False)]
    distinct.loc[moved, "station_id"] = pd.Series(places, distinct.index[moved], dtype="str")
    context.count(Reason("id_at_another_place"), len(set(places)))
    return distinct.loc[commonest_first.index].groupby("station_id", as_index=False).first()


def _in_one_case(ids: pd.Series, context: ReadContext) -> pd.Series:
    """Ids that differ only in letter case, all spelled like the first of them."""
    joined = ids.groupby(ids.str.casefold()).transform("first")
    context.count(Reason("id_in_another_case"), ids.nunique() - joined.nunique())
    return joined


def _by_city(stations: pd.DataFrame, context: ReadContext) -> pd.Series:
    """The ids, with the city added where only that tells stations of one name or short number apart."""
    ids = stations["station_id"]
    places = stations[["lon", "lat"]]
    offset = (places - places.groupby(ids).transform("first")).abs().max(axis="columns")
    # Neither on one spot, nor so far apart that their positions will tell them apart.
    undecided = (offset != 0) & ~(offset > SAME_PLACE_DEGREES)
    city = stations["city"].str.casefold()
    elsewhere = undecided & city.notna() & (city != city.groupby(ids).transform("first"))
    others = stations.assign(city=stations["city"].groupby(city, dropna=False).transform("first"))[elsewhere]
    renamed = {
        row.Index: id_in(row.station_id, row.city)
        for row in others.itertuples()
        if is_local_id(row.station_id, row.name)
    }
    context.count(Reason("id_at_another_place"), len(set(renamed.values())))
    return pd.Series(renamed, dtype="str").reindex(ids.index).fillna(ids)
