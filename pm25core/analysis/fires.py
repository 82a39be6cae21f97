"""From satellites' hot pixels to fires. `rows` are detections, with the columns of the table `fires`."""

import math
from datetime import date

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pm25core.grid import Grid
from pm25core.variables import SMOKE_REACH_KM

KM = ["x_km", "y_km"]
OF_MODIS = ("terra", "aqua", "modis")
# How far apart two passes may place one fire: about a pixel of the coarser.
SAME_FIRE_KM = 1.0
_SAME_FINE_FIRE_KM = 0.5
_SAME_PIXEL_KM = 0.1  # within one pass, as where a spreadsheet has rounded a copy's positions
_SAME_SOURCE_KM = 1.5
_HALF_YEAR_WEEKS = 26
PERSISTENCE_DAYS = 7 * (_HALF_YEAR_WEEKS + 1)  # to either side
_LEAST_WEEKS = 3
_WEEKS_A_CHANCE_RETURN = 3  # more weeks are needed where so much burns that fires fall on one place by chance
_LEAST_DAYS_RUNNING = 5
_BLOCK_KM = 40
NEARBY_KM = 50
SMOKE_DAYS = 3  # a day, and those before it whose smoke may still be about
_WEIGHTS_AT_ONCE = 4_000_000


def linked(count: int, pairs: np.ndarray) -> np.ndarray:
    """The number of each item's group, where pairs of them are linked."""
    links = sparse.coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), (count, count))
    return connected_components(links, directed=False)[1]


def are_counted(rows: pd.DataFrame) -> np.ndarray:
    """Where several passes of one day see a fire, only the pixels of the one with the most power count.

    The archive, which `is_typed`, places a pass a little otherwise than the feed did, and so counts as another.
    """
    km = rows[KM].to_numpy(float)
    is_fine = ~rows["satellite"].isin(OF_MODIS).to_numpy()
    passes = rows.groupby([rows["time"].dt.floor("h"), "satellite", "is_typed"]).ngroup().to_numpy()
    apart = 10 * SAME_FIRE_KM * (2 * _day_numbers(rows) + rows["is_fixed"].to_numpy(int))
    pairs = KDTree(np.column_stack([km, apart]), balanced_tree=False).query_pairs(SAME_FIRE_KM, output_type="ndarray")
    one, other = pairs.T
    distances = np.hypot(*(km[one] - km[other]).T)
    is_same_pass = passes[one] == passes[other]
    is_copy = np.isin(np.arange(len(km)), other[is_same_pass & (distances <= _SAME_PIXEL_KM)])
    is_near = ~(is_fine[one] & is_fine[other]) | (distances <= _SAME_FINE_FIRE_KM)
    fires = linked(len(km), pairs[is_near & ~is_same_pass])
    pixels = pd.DataFrame({"fire": fires, "pass": passes, "frp": np.where(is_copy, 0, rows["frp"].to_numpy(float))})
    seen = pixels.groupby(["fire", "pass"], as_index=False)["frp"].sum().sort_values("frp", kind="stable")
    return np.asarray(~is_copy & (passes == seen.groupby("fire")["pass"].last().to_numpy()[fires]))


def counted(rows: pd.DataFrame, satellites: pd.Series | None = None) -> pd.DataFrame:
    """Each fire once, without fixed sources. `satellites` says by day whose detections alone are to count."""
    if satellites is not None:
        rows = rows[rows["day"].isin(satellites.index)]
        is_wanted = pd.MultiIndex.from_frame(rows[["day", "satellite"]]).isin(list(satellites.explode().items()))
        if not is_wanted.all():
            rows = rows[is_wanted].assign(is_counted=are_counted(rows[is_wanted]))
    return rows[rows["is_counted"] & ~rows["is_fixed"]]


def satellites_by_day(fire_days: pd.DataFrame) -> pd.Series:
    """Those whose files would hold each day's fires. Other days are unknown, and not free of fires."""
    return fire_days.groupby("day")["satellite"].agg(frozenset)


def comparable(satellites: pd.Series, own: pd.Series, others: pd.Series) -> pd.Series:
    """The days of `satellites` that can be set beside the `own` ones, with the satellites by which to count them all.

    Those are all that the own days have, or one of them if more of the `others` have that. VIIRS sees several times
    as many fires as MODIS, and two satellites more than one.
    """
    common = frozenset.intersection(*own) if len(own) else frozenset()
    choices = [common, *(frozenset([name]) for name in sorted(common))]
    chosen = max(choices, key=lambda some: sum(some <= each for each in others))
    return satellites[np.array([bool(chosen) and chosen <= each for each in satellites], bool)].map(lambda _: chosen)


def _day_numbers(rows: pd.DataFrame) -> np.ndarray:
    return rows["day"].to_numpy("datetime64[D]").astype(np.int64)


def are_persistent(rows: pd.DataFrame) -> np.ndarray:
    """Which detections lie where heat returns too often to be chance, as at steelworks, flares and shiny roofs.

    That is in three weeks of a year, or on five days of three weeks. Where much land burns, it takes more.
    """
    days = _day_numbers(rows)
    rows = pd.DataFrame(np.floor(rows[KM].to_numpy(float) * 2), columns=["east", "north"]).assign(
        week=days // 7, day=days
    )
    by_spot = rows.groupby(["east", "north", "week"], sort=False)
    spots = by_spot["day"].nunique().reset_index()
    spot_of = by_spot.ngroup().to_numpy()
    places = spots[["east", "north"]].to_numpy() / 2
    weeks = spots["week"].to_numpy()
    # Weeks are a third axis, so that a site's many years are not all paired with each other.
    points = np.column_stack([places, weeks * _SAME_SOURCE_KM / _HALF_YEAR_WEEKS])
    pairs = KDTree(points).query_pairs(_SAME_SOURCE_KM, np.inf, output_type="ndarray")
    pairs = pairs[np.hypot(*(places[pairs[:, 0]] - places[pairs[:, 1]]).T) <= _SAME_SOURCE_KM]
    one, other = np.vstack([pairs, pairs[:, ::-1], np.tile(np.arange(len(spots))[:, None], 2)]).T
    near = pd.DataFrame({"spot": one, "week": weeks[other], "days": spots["day"].to_numpy()[other]})
    near = near.groupby(["spot", "week"], as_index=False)["days"].max()
    weeks_seen = np.bincount(near["spot"])
    days_running = np.bincount(near["spot"], near["days"] * (np.abs(near["week"] - weeks[near["spot"]]) <= 1))
    chance = _burnt_share(places, weeks) * np.pi * _SAME_SOURCE_KM**2
    more = _WEEKS_A_CHANCE_RETURN * chance
    return ((weeks_seen >= np.round(_LEAST_WEEKS + more)) | (days_running >= _LEAST_DAYS_RUNNING + 3 * more))[spot_of]


def _burnt_share(places: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    """Of the square kilometres around each place, those with a detection in its quarter of a year or the next to it."""
    cells = pd.DataFrame(np.floor(places), columns=["east", "north"]).assign(quarter=weeks // (_HALF_YEAR_WEEKS // 2))
    own = cells.assign(east=cells["east"] // _BLOCK_KM, north=cells["north"] // _BLOCK_KM)
    burnt = own[~cells.duplicated()].value_counts()
    around = (pd.MultiIndex.from_frame(own.assign(quarter=own["quarter"] + shift)) for shift in (-1, 0, 1))
    return np.sum([burnt.reindex(each, fill_value=0) for each in around], axis=0) / _BLOCK_KM**2


def nearby_counts(rows: pd.DataFrame, first: date, days: int, places: np.ndarray) -> np.ndarray:
    """(days, places): each day's fires, of which one at a distance d counts exp(−d / NEARBY_KM)."""
    step = NEARBY_KM / 5
    block_of, blocks = pd.factorize(np.floor(rows[KM].to_numpy(float) / step) @ [1, 1j], sort=True)
    positions = _day_numbers(rows) - np.datetime64(first, "D").astype(np.int64)
    counts = sparse.csr_array((np.ones(len(rows), np.float32), (positions, block_of)), (days, len(blocks)))
    centres = ((blocks[:, None] + 0.5 + 0.5j) * step).astype(np.complex64)
    parts = np.array_split((places @ [1, 1j]).astype(np.complex64), len(blocks) * len(places) // _WEIGHTS_AT_ONCE + 1)
    return np.hstack([counts @ np.exp(np.abs(centres - part) / -NEARBY_KM) for part in parts])


def nearby_fields(rows: pd.DataFrame, first: date, days: int, lattice: Grid) -> np.ndarray:
    """(days, rows, columns): the same at the cells of a lattice, for which a convolution is far quicker."""
    from scipy.signal import fftconvolve  # slow to import

    margin = math.ceil(SMOKE_REACH_KM / lattice.cell_km)
    east, north = 1000 * rows[KM].to_numpy(float).T
    positions = lattice.positions(east, north, lattice.crs)
    edges = [np.arange(days + 1), *(np.arange(-margin, side + margin + 1) for side in lattice.shape)]
    counts, _ = np.histogramdd([_day_numbers(rows) - np.datetime64(first, "D").astype(np.int64), *positions], edges)
    offsets = lattice.cell_km * np.arange(-margin, margin + 1)
    weights = np.exp(-np.hypot(offsets, offsets[:, None]) / NEARBY_KM)
    return np.asarray(np.abs(fftconvolve(counts, weights[None], "valid", axes=(1, 2))))
