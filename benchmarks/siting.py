"""Whether the proposed sites are good ones, on real networks: `python -m benchmarks.siting`.

A network is thinned to a third, and the default model is tuned on that alone. Ten of the removed stations are put back,
and the others are scored.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from pyproj import Proj
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from benchmarks.report import write_table
from benchmarks.tables import china_province, data, po_valley
from pm25core.models import make_model
from pm25core.models.siting import Season, Siting

_ADDED = 10
_THINNINGS = 8
_RANDOM_CHOICES = 50
_SCORED_EVERY = 7  # days; the model still sees them all
_TARGETS = 2000
_KM = ["x_km", "y_km"]
_PO_REGIONS = ["Piemonte", "Lombardia", "Veneto", "Emilia-Romagna"]


def _china(province: str) -> tuple[pd.DataFrame, shapely.Geometry, str]:
    prefectures = gpd.read_file(data("data/boundaries/china_prefectures.geojson"))
    return china_province(province), prefectures[prefectures["province"] == province].union_all(), "china_2015_0p1deg"


def _po() -> tuple[pd.DataFrame, shapely.Geometry, str]:
    provinces = gpd.read_file(data("data/boundaries/italy-provinces/northern_italy_provinces.geojson"))
    outline = provinces[provinces["reg_name"].isin(_PO_REGIONS)].make_valid().union_all()
    return po_valley(2019), outline, "ita_density_2020_1km"


REGIONS: dict[str, Callable[[], tuple[pd.DataFrame, shapely.Geometry, str]]] = {
    "Po valley": _po,
    "Henan": partial(_china, "河南省"),
    "Shanxi": partial(_china, "山西省"),
}


@cache
def loaded(name: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The days of the monitors that ran for most of 2019, and places drawn by people and by area."""
    days, outline, population = REGIONS[name]()
    days = days.dropna(subset="pm25")[["station_id", "date", "lon", "lat", "pm25"]].astype({"station_id": "str"})
    days = days[days.groupby("station_id")["pm25"].transform("size") > 250]
    plane = Proj(proj="laea", lon_0=outline.centroid.x, lat_0=outline.centroid.y, units="km")
    random = np.random.default_rng(0)
    with rasterio.open(data(f"formats/region-samples/population/{population}.tif")) as raster:
        people = raster.read(1, masked=True).filled(0).astype(float)
        rows, columns = np.nonzero(people > 0)
        lon, lat = raster.transform @ (columns + random.random(len(rows)), rows + random.random(len(rows)))
    weights = people[rows, columns] * shapely.contains_xy(outline, lon, lat)
    drawn = random.choice(len(weights), _TARGETS, p=weights / weights.sum())
    days = days.assign(**dict(zip(_KM, plane(days["lon"], days["lat"]), strict=True))).drop(columns=["lon", "lat"])
    anywhere = shapely.get_coordinates(gpd.GeoSeries([outline]).sample_points(_TARGETS, rng=random)).T
    by_people, by_area = (
        pd.DataFrame(np.transpose(plane(*each)), columns=_KM) for each in ((lon[drawn], lat[drawn]), anywhere)
    )
    return days, by_people, by_area


class Trial:
    def __init__(self, name: str, seed: int) -> None:
        days, self.people, self.area = loaded(name)
        self.random = np.random.default_rng([seed, *name.encode()])
        places = days.groupby("station_id")[_KM].first().sample(frac=1, random_state=self.random)
        self.kept, self.removed = places[: len(places) // 3], places[len(places) // 3 :]
        self.quarters = [rows for _, rows in days.groupby(pd.to_datetime(days["date"]).dt.quarter)]
        self.fitted = [make_model("fusion").fit(self._of(rows, self.kept.index)) for rows in self.quarters]
        self.errors_before = self.errors([])

    def siting(self, targets: pd.DataFrame) -> Siting:
        seasons = []
        for model, rows in zip(self.fitted, self.quarters, strict=True):
            dates = np.unique(rows["date"])[::_SCORED_EVERY]
            means = np.mean([model.predict(targets.assign(date=day))["pm25"] for day in dates], axis=0)
            seasons.append(Season(make_model("fusion", **model.parameters), means))
        return Siting(seasons, self.kept.assign(instrument="pm25", days_a_sample=1), self.removed, targets)

    def errors(self, added: Sequence[int]) -> pd.Series:
        """Squared, by station and scored day, at the removed stations that were not put back."""
        heard = self.kept.index.union(self.removed.index[list(added)])
        errors = []
        for model, rows in zip(self.fitted, self.quarters, strict=True):
            scored = rows[rows["date"].isin(np.unique(rows["date"])[::_SCORED_EVERY]) & ~rows["station_id"].isin(heard)]
            estimates = make_model("fusion", **model.parameters).fit(self._of(rows, heard)).predict(scored)["pm25"]
            errors.append(((estimates - scored["pm25"]) ** 2).set_axis(scored["station_id"]))
        return pd.concat(errors)

    def score(self, added: Sequence[int]) -> tuple[float, float]:
        """The RMSE of the rest, and by what share that is lower than on the same rows before."""
        after = self.errors(added)
        before = self.errors_before[self.errors_before.index.isin(after.index)]
        return float(np.sqrt(after.mean())), float(1 - np.sqrt(after.mean() / before.mean()))

    def promised(self, added: Sequence[int]) -> tuple[float, float]:
        """The same two, as the covariance expects them."""
        siting = self.siting(self.removed.drop(self.removed.index[list(added)]))
        before = siting.error()
        for each in added:
            siting.add(each)
        return siting.error(), 1 - siting.error() / before

    def largest_gaps(self) -> list[int]:
        """Each time, the station furthest from any other in the network."""
        nearest = cdist(self.removed, self.kept).min(axis=1)
        chosen = []
        for _ in range(_ADDED):
            chosen.append(int(nearest.argmax()))
            nearest = np.minimum(nearest, cdist(self.removed, self.removed.iloc[chosen[-1:]])[:, 0])
        return chosen

    @staticmethod
    def _of(rows: pd.DataFrame, stations: pd.Index) -> pd.DataFrame:
        return rows[rows["station_id"].isin(stations)]


def trial(name: str, seed: int) -> dict[str, float]:
    with threadpool_limits(1, "blas"):
        own = Trial(name, seed)
        proposed = own.siting(own.people).propose(_ADDED).index.tolist()
        choices = (own.random.permutation(len(own.removed))[:_ADDED] for _ in range(_RANDOM_CHOICES))
        random = np.array([own.score(each.tolist()) for each in choices])
        scores = {"proposed": own.score(proposed), "gap": own.score(own.largest_gaps())}
        scores["area"] = own.score(own.siting(own.area).propose(_ADDED).index.tolist())
        scores["aimed"] = own.score(own.siting(own.removed).propose(_ADDED).index.tolist())
        promise = own.promised(proposed)
    figures = {"random": random.mean(axis=0), "promised": promise} | scores
    found = {
        f"{who} {what}": each
        for who, pair in figures.items()
        for what, each in zip(("rmse", "gain"), pair, strict=True)
    }
    for who, (rmse, gain) in scores.items():
        found |= {f"{who} beats rmse": (rmse < random[:, 0]).mean(), f"{who} beats gain": (gain > random[:, 1]).mean()}
    return found | {"stations": len(own.kept) + len(own.removed)}


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        jobs = {name: [pool.submit(trial, name, seed) for seed in range(_THINNINGS)] for name in REGIONS}
        means = {name: pd.DataFrame(job.result() for job in own).mean() for name, own in jobs.items()}
    labels = {
        "proposed": "proposed by people",
        "promised": "… and what that promised",
        "area": "proposed by area",
        "aimed": "proposed for the stations' own places",
        "gap": "largest gaps",
        "random": "at random",
    }
    rows = []
    for name, mean in means.items():
        for who, label in labels.items():
            beaten = [f"{mean[key]:.0%}" if (key := f"{who} beats {what}") in mean else "" for what in ("rmse", "gain")]
            region = f"{name} ({mean['stations']:.0f})" if who == "proposed" else ""
            rows.append(
                [region, label, f"{mean[f'{who} rmse']:.2f}", beaten[0], f"{mean[f'{who} gain']:.1%}", beaten[1]]
            )
    write_table(
        "accuracy.md", "siting", ["stations", "ten sites", "RMSE", "random beaten", "gain", "random beaten"], rows
    )


if __name__ == "__main__":
    main()
