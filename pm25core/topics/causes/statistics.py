"""What a haze's hours, winds, surroundings and companion pollutants say of where it came from."""

from datetime import date

import numpy as np
import pandas as pd

SECTORS = 8
CALM = 0.5  # m/s
SEASON_DAYS = 45  # either side, in every year
LEAST_USUAL_DAYS = 5
BACKGROUND_KM = 150
UPWIND_DEGREES = 60
STEADY_WIND = 1.0  # m/s, of the day's mean vector
DUST_RATIO = 0.35  # PM2.5 over PM10
_QUIET_HOURS = 12
_LEAST_NEIGHBOURS = 2


def crossings(hours: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Each `city_id` and `time_local` at which a city rose above a threshold, in order of time.

    `hours` has a row for every hour and a column a city. None of the twelve hours before may be above, so a city that
    hovers about the threshold crosses once. One that comes back from a gap above it has no known hour.
    """
    before = hours.shift()
    was_below = before.rolling(_QUIET_HOURS, min_periods=1).max() <= threshold
    crossed = ((hours > threshold) & was_below & before.ffill(limit=2).notna()).stack()
    rows = [(city_id, time) for time, city_id in crossed.index[crossed]]
    table = pd.DataFrame(rows, columns=["city_id", "time_local"]).astype({"time_local": "datetime64[us]"})
    return table.sort_values("time_local", kind="stable", ignore_index=True)


def bearing_from(wind_u: np.ndarray, wind_v: np.ndarray) -> np.ndarray:
    """Where the wind comes from, in degrees clockwise from north."""
    return np.degrees(np.arctan2(-wind_u, -wind_v)) % 360


def are_upwind(bearings: np.ndarray, wind_from: np.ndarray | float) -> np.ndarray:
    """Of places that lie at these bearings from a city."""
    return np.abs((bearings - wind_from + 180) % 360 - 180) <= UPWIND_DEGREES


def pollution_rose(rows: pd.DataFrame) -> pd.DataFrame:
    """The `share` of the time, its `count`, and the mean `pm25`, by sector: 0 is from the north, and −1 is calm."""
    rows = rows.dropna(subset=["pm25", "wind_u", "wind_v"])
    sectors = np.round(bearing_from(rows["wind_u"], rows["wind_v"]) * SECTORS / 360).astype(int) % SECTORS
    groups = rows["pm25"].groupby(np.where(np.hypot(rows["wind_u"], rows["wind_v"]) < CALM, -1, sectors))
    return pd.DataFrame({"share": groups.size() / len(rows), "count": groups.size(), "pm25": groups.mean()})


def of_the_season(days: pd.Series, first: date, last: date) -> pd.Series:
    """Which days lie near a span's time of year, in any year, but not in the span itself."""
    start = pd.Timestamp(first) - pd.Timedelta(days=SEASON_DAYS)
    into_season = (days - start).dt.days % 365.25
    near = into_season <= (last - first).days + 2 * SEASON_DAYS
    return near & ~days.between(pd.Timestamp(first), pd.Timestamp(last))


def beside_usual(values: pd.DataFrame, first: date, last: date) -> pd.DataFrame:
    """For each column of daily values: its mean `during` a span, and the `usual` mean, with quartiles and `days`."""
    days = values.index.to_series()
    others = values[of_the_season(days, first, last)]
    usual = pd.DataFrame({"usual": others.mean(), "q1": others.quantile(0.25), "q3": others.quantile(0.75)})
    table = usual.where(others.count() >= LEAST_USUAL_DAYS, axis="index")
    table.insert(0, "during", values[days.between(pd.Timestamp(first), pd.Timestamp(last))].mean())
    return table.assign(days=others.count()).dropna(subset="during")


def regional_background(readings: np.ndarray, offsets_km: np.ndarray, wind: np.ndarray) -> pd.DataFrame:
    """By day: a city's `background`, its `low` and `high` quartiles, the `monitors` behind it, and whether `upwind`.

    `readings` is (days, monitors) of those that may stand for the background, `offsets_km` (monitors, 2) their places
    east and north of the city, and `wind` (days, 2). In a steady wind the upwind monitors are used. Otherwise each
    side of the city counts once, so that one large neighbour does not stand for all.
    """
    bearings = np.degrees(np.arctan2(*offsets_km.T)) % 360
    sides = np.round(bearings * SECTORS / 360).astype(int) % SECTORS
    rows = []
    for values, (east, north) in zip(readings, wind, strict=True):
        used = np.isfinite(values)
        upwind = used & are_upwind(bearings, bearing_from(east, north))
        is_upwind = bool(np.hypot(east, north) >= STEADY_WIND and upwind.sum() >= _LEAST_NEIGHBOURS)
        used = upwind if is_upwind else used
        if not used.any():
            rows.append((np.nan, np.nan, np.nan, 0, False))
            continue
        level = np.mean([np.median(values[used & (sides == side)]) for side in np.unique(sides[used])])
        low, high = np.quantile(values[used], [0.25, 0.75])
        rows.append((level, min(low, level), max(high, level), used.sum(), is_upwind))
    return pd.DataFrame(rows, columns=["background", "low", "high", "monitors", "upwind"])


def dust_days(companions: pd.DataFrame, least_pm10: float) -> pd.DataFrame:
    """The rows of PM10 on which it is high and mostly coarse, with their `ratio`."""
    pm10 = companions[companions["variable"] == "pm10"]
    pm10 = pm10.assign(ratio=pm10["pm25"] / pm10["value"])
    return pm10[(pm10["value"] >= least_pm10) & (pm10["ratio"] <= DUST_RATIO)]


def looks_like_fireworks(ratios: pd.DataFrame, usual: pd.Series) -> pd.Series:
    """For rows of PM2.5's ratios to `pm10`, `co`, `no2` and `so2`.

    Fireworks, like open burning, give fine particles and SO2, but little CO or NO2. Stagnant haze also raises the
    ratios to those two, but then that to SO2 rises with them.
    """
    rise = (ratios / usual).reindex(columns=["co", "no2", "so2"])
    return (rise["co"] >= 1.5) & (rise["no2"] >= 2) & (rise["so2"] <= 1.25) & (ratios["pm10"] >= 0.6)
