"""The hourly maps beside kriging each hour, at monitors that were left out: `python -m benchmarks.hourly`."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.fusion import coverage, rmse
from benchmarks.report import data, write_table
from benchmarks.tables import camp_fire_hours, china_stations
from pm25core import make_model
from pm25core.models.hourly import CARRIED_HOURS
from pm25core.models.points import Plane
from pm25core.models.splitters import SITE_KM
from pm25core.validation.distance_matching import linked_folds
from pm25core.variables import NEAR_KM

CHINA_DAYS = pd.date_range("2019-01-14", periods=12, freq="31D")
FOLDS = 5
_HOUR = pd.Timedelta(hours=1)
_SPIKE = 985


class Day(NamedTuple):
    hours: pd.DataFrame  # the day's readings and those just before it, with which are `withheld`
    scored: pd.DatetimeIndex


def china() -> Iterator[Day]:
    """Six hours on each of twelve days, with a fifth of the cities left out."""
    folder = data("data/china-cnemc-2019")
    places = china_stations(folder)
    city_folds = np.random.default_rng(0).permutation(places["city"].nunique()) % FOLDS
    places["fold"] = city_folds[pd.factorize(places["city"])[0]]
    for number, day in enumerate(CHINA_DAYS):
        span = [("time_local", ">", day - CARRIED_HOURS * _HOUR), ("time_local", "<=", day + 24 * _HOUR)]
        hours = pd.read_parquet(folder / "pm25_hourly_2019.parquet", filters=span).astype({"station_id": "str"})
        hours = hours.assign(time=hours.pop("time_local") - _HOUR).merge(places)
        yield Day(
            hours.assign(withheld=hours["fold"] == number % FOLDS), pd.date_range(day + _HOUR, periods=6, freq="4h")
        )


def camp_fire(link_km: float) -> Iterator[Day]:
    """Every hour, each in one of five folds. Monitors within `link_km` share theirs."""
    hours = camp_fire_hours()
    places = hours.drop_duplicates("station_id").set_index("station_id")
    folds = pd.Series(linked_folds(places.index.tolist(), Plane(places).km(places), link_km, FOLDS), places.index)
    for day in hours["time"].dt.floor("D").unique():
        own = hours[hours["time"].between(day - CARRIED_HOURS * _HOUR, day + 23 * _HOUR)]
        for fold in range(FOLDS):
            scored = pd.date_range(day, periods=24, freq="h")[fold::FOLDS]
            yield Day(own.assign(withheld=own["station_id"].map(folds) == fold), scored)


def estimates(day: Day, mishap: str) -> pd.DataFrame:
    """Of both models. The mishap befalls the scored hours of the monitors that are kept."""
    training = day.hours[~day.hours["withheld"]]
    is_scored = training["time"].isin(day.scored)
    if mishap == "late":
        training = training[~is_scored | (training["lon"] > training["lon"].quantile(1 / 3))]
    elif mishap == "spike":
        spiked = training[is_scored].groupby("time").sample(1, random_state=0).index
        training = training.assign(pm25=training["pm25"].mask(training.index.isin(spiked), _SPIKE))
    parts = []
    with threadpool_limits(1):
        model = make_model("hourly").fit(training)
        for time, readings in training[training["time"].isin(day.scored)].groupby("time"):
            targets = day.hours[day.hours["withheld"] & (day.hours["time"] == time)]
            kriged = make_model("kriging").fit(readings).predict(targets)["pm25"]
            parts.append(model.predict(targets).assign(kriged=kriged, measured=targets["pm25"]))
    return pd.concat(parts) if parts else pd.DataFrame()


def main() -> None:
    of_china = list(china())
    by_site = list(camp_fire(SITE_KM))
    cases = {
        "China, by city": (of_china, ""),
        "Camp Fire, by site": (by_site, ""),
        "Camp Fire, by town": (list(camp_fire(NEAR_KM)), ""),
        "China, the western third late": (of_china, "late"),
        "Camp Fire, the western third late": (by_site, "late"),
        f"Camp Fire, one reading an hour set to {_SPIKE}": (by_site, "spike"),
    }
    rows = []
    with ProcessPoolExecutor(2) as pool:
        for label, (days, mishap) in cases.items():
            scored = pd.concat(pool.map(estimates, days, [mishap] * len(days)))
            baseline, own = rmse(scored.assign(pm25=scored["kriged"])), rmse(scored)
            rows.append(
                [
                    label,
                    f"{len(scored):,}",
                    f"{baseline:.2f}",
                    f"{own:.2f}",
                    f"{own / baseline - 1:+.1%}",
                    coverage(scored),
                ]
            )
    headings = ["", "readings", "kriging each hour", "`hourly`", "difference", "90% interval covers"]
    write_table("accuracy.md", "hourly", headings, rows)


if __name__ == "__main__":
    main()
