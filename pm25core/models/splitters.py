"""Deterministic folds for held-out scores. They do not depend on PM2.5 or on the order of the rows.

The instruments of one site always share a fold, since each would give the other's reading away.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pm25core.errors import UsageError
from pm25core.models.base import one_of
from pm25core.models.points import Plane, clock_days

FOLDS = 10
MOST_CITY_FOLDS = 20
NEVER_HELD_OUT = -1
# Instruments this near each other are one site.
SITE_KM = 0.2
# The schemes by which a workspace scores its maps. Their folds depend on the region, and not on a table alone.
DISTANCE = "distance"
SITE = "site"


def _positions(keys: pd.Series | np.ndarray) -> np.ndarray:
    return pd.factorize(keys, sort=True)[0]


def _stations(table: pd.DataFrame) -> np.ndarray:
    return _positions(table["station_id"].astype(str))


def _firsts(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's station, in order of id, and each station's first row."""
    stations = _stations(table)
    return stations, table.iloc[np.unique(stations, return_index=True)[1]]


def _sites(table: pd.DataFrame) -> np.ndarray:
    """Each row's site, in the order of their first ids."""
    stations, firsts = _firsts(table)
    pairs = KDTree(Plane(firsts).km(firsts)).query_pairs(SITE_KM, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(firsts),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1])[0][stations]


def _by_site(table: pd.DataFrame, numbers: np.ndarray) -> np.ndarray:
    """Each row takes the number of its site's first station."""
    sites = _sites(table)
    order = np.lexsort([_stations(table), sites])
    return numbers[order[np.unique(sites[order], return_index=True)[1]]][sites]


def _sample(table: pd.DataFrame) -> np.ndarray:
    """A site's readings of one time are one row."""
    _, row_of = np.unique(np.column_stack([_sites(table), clock_days(table)]), axis=0, return_inverse=True)
    return (np.random.default_rng(0).permutation(row_of.max() + 1) % FOLDS)[row_of]


def _cities(table: pd.DataFrame) -> np.ndarray:
    """A station outside every city counts as a city of its own."""
    if "city" not in table.columns or table["city"].isna().all():
        raise UsageError("This scheme needs a 'city' column. For data without cities, use the scheme 'block'.")
    cities = table["city"].astype("str").fillna("\uffff" + table["station_id"].astype(str))
    return _by_site(table, _positions(cities))


def _city_third(table: pd.DataFrame) -> np.ndarray:
    within_city = pd.Series(_sites(table)).groupby(_cities(table)).rank(method="dense").to_numpy()
    return np.where(within_city % 3 == 2, 0, NEVER_HELD_OUT)


def _block(table: pd.DataFrame) -> np.ndarray:
    """Ward's clusters of the stations: compact, and they do not cut through a town's monitors."""
    stations, firsts = _firsts(table)
    if len(firsts) < 2:
        return stations
    return _by_site(table, fcluster(ward(Plane(firsts).km(firsts)), FOLDS, "maxclust")[stations] - 1)


SCHEMES: dict[str, tuple[Callable[[pd.DataFrame], np.ndarray], str]] = {
    "sample": (_sample, "10-fold by row"),
    "station": (lambda table: _sites(table) % FOLDS, "10-fold by station"),
    "city": (lambda table: _cities(table) % MOST_CITY_FOLDS, "whole cities left out"),
    "block": (_block, "10 spatial blocks left out in turn"),
    "day": (lambda table: _positions(np.floor(clock_days(table))) % FOLDS, "10-fold by day"),
    "city_third": (_city_third, "a third of each city's stations left out"),
    "loo": (_sites, "each station left out in turn"),
}


def folds(table: pd.DataFrame, scheme: str) -> np.ndarray:
    """Each row's fold."""
    numbers = SCHEMES[one_of("The scheme", scheme, SCHEMES)][0](table)
    if len(np.unique(numbers)) < 2:
        raise UsageError(f"The scheme '{scheme}' cannot split this table: it would leave out all of it, or nothing.")
    return numbers


def folds_beside(table: pd.DataFrame, numbers: np.ndarray, others: pd.DataFrame, scheme: str) -> np.ndarray:
    """The folds of rows without PM2.5, given those of the table. A site, city, block or day is left out whole."""
    if scheme == "sample":
        return np.full(len(others), NEVER_HELD_OUT)
    if scheme == "day":
        of_day = pd.Series(numbers).groupby(np.floor(clock_days(table))).first()
        return of_day.reindex(np.floor(clock_days(others)), fill_value=NEVER_HELD_OUT).to_numpy()
    firsts = np.unique(_stations(table), return_index=True)[1]
    plane = Plane(table)
    distances, nearest = KDTree(plane.km(table.iloc[firsts])).query(plane.km(others))
    beside = np.where((distances <= SITE_KM) | (scheme == "block"), numbers[firsts][nearest], NEVER_HELD_OUT)
    if scheme != "city":
        return beside
    of_city = pd.Series(numbers).groupby(table["city"].to_numpy()).first().reindex(others["city"]).to_numpy()
    return np.where(np.isnan(of_city), beside, of_city).astype(int)
