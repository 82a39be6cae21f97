"""What explains each city's PM2.5: its hours, its weather and its companion pollutants."""

from collections import defaultdict
from datetime import date, datetime
from itertools import groupby

import numpy as np
import pandas as pd

from pm25core.clock import local_times, local_today
from pm25core.fingerprint import Fingerprint
from pm25core.observations import conditions
from pm25core.observations.city_means import city_means
from pm25core.pipeline.driver import Step
from pm25core.pipeline.match.catalogue import Catalogue, Layers
from pm25core.pipeline.match.sampler import CellSampler
from pm25core.progress import Track
from pm25core.slots import Slot
from pm25core.store.database import append, get_meta
from pm25core.store.layers import Layer
from pm25core.store.region import OUTLINES
from pm25core.topics.weather.regression import WEATHER
from pm25core.workspace.open import Workspace

_METHOD = 2
_STEP = Step(
    "conditions", ("city_hours", "city_weather", "city_companions"), "day", date.fromisoformat, lambda day: day
)
_WIND = ("wind_u", "wind_v")


def refresh_conditions(workspace: Workspace, catalogue: Catalogue, track: Track) -> None:
    """Only for the days whose readings or weather changed."""
    db = workspace.db
    wanted = _fingerprints(workspace, catalogue)
    to_make = _STEP.clear_stale(db, wanted)
    if not to_make:
        return
    grids = _CityGrids(workspace, catalogue)
    quarters = [list(days) for _, days in groupby(sorted(to_make), lambda day: (day.year, (day.month - 1) // 3))]
    for days in track(quarters, "Gathering each city's hours and weather"):
        weather = conditions.table_weather(db, days, WEATHER).combine_first(grids.daily(days))
        weather = weather.reindex(columns=WEATHER).dropna(how="all").sort_index(level="day")
        weather["wind"] = weather["wind"].fillna(np.hypot(weather["wind_u"], weather["wind_v"]))
        with _STEP.replacing(db, days, wanted):
            append(db, "city_weather", weather.reset_index())
            append(db, "city_companions", conditions.city_companions(db, days))
            append(db, "city_hours", _city_hours(workspace, days, grids.hourly_wind(days)))


def _city_hours(workspace: Workspace, days: list[date], gridded_wind: pd.DataFrame) -> pd.DataFrame:
    """The wind is that of the monitors' own tables, or else of the grids."""
    hours = city_means(workspace.db, days[0], days[-1], "hour")
    hours = hours[hours["day"].isin(pd.to_datetime(days))].rename(columns={"monitor_mean": "pm25"})
    hours = hours.assign(utc_hour=hours["time"].dt.floor("h"), **dict.fromkeys(_WIND, np.nan))
    for winds, when in ((conditions.table_wind(workspace.db, days), "time"), (gridded_wind, "utc_hour")):
        if len(winds):
            hours = hours.fillna(hours[["city_id", when]].join(winds, on=["city_id", when])[list(_WIND)])
    local = local_times(hours["time"], workspace.timezone)
    hours["hour"] = (local - hours["day"]) // pd.Timedelta(hours=1)
    # The hour that the clocks repeat is one row.
    return hours.groupby(["day", "city_id", "hour"], as_index=False)[["pm25", *_WIND]].mean()


def _fingerprints(workspace: Workspace, catalogue: Catalogue) -> dict[date, str]:
    db = workspace.db
    today = local_today(workspace.timezone)
    record = conditions.record_by_day(db, today)
    shared = Fingerprint.of(
        "conditions",
        _METHOD,
        network=conditions.network_digest(db),
        outlines=get_meta(db, OUTLINES),
        hours=workspace.settings.standard.completeness.hours_per_day,
        standard_time=workspace.day_clock.standard_time,
        interpolation=workspace.settings.inputs.weather_interpolation,
    ).key
    days = {day for day in record.keys() | catalogue.covered_days() if day <= today}
    return {
        day: Fingerprint.of(
            "conditions",
            _METHOD,
            shared=shared,
            record=record.get(day),
            layers=sorted(layer.digest for layers in _weather_layers(catalogue, day).values() for layer in layers),
        ).key
        for day in days
    }


def _weather_layers(catalogue: Catalogue, day: date) -> Layers:
    return {name: layers for name, layers in catalogue.layers_for(Slot(day)).items() if name in WEATHER}


class _CityGrids:
    """Gridded weather at the cell nearest each city's middle."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        zones = workspace.zones
        centres = np.column_stack(workspace.grid.centres(zones.cells))
        middles = {}
        for city_id, positions in zip(
            workspace.cities["city_id"], np.split(zones.shares.indices, zones.shares.indptr[1:-1]), strict=True
        ):
            if len(positions):
                offsets = centres[positions] - centres[positions].mean(axis=0)
                middles[city_id] = zones.cells[positions[np.hypot(*offsets.T).argmin()]]
        self._city_ids = pd.Index(middles, dtype="str", name="city_id")
        cells, self._cell_of = np.unique(list(middles.values()), return_inverse=True)
        self._workspace = workspace
        self._cells = cells

    def daily(self, days: list[date]) -> pd.DataFrame:
        """A column a variable, by `city_id` and `day`."""
        sampler = CellSampler(self._workspace, self._cells)
        samples = [list(sampler.sample(_weather_layers(self._catalogue, day), WEATHER).values()) for day in days]
        index = pd.MultiIndex.from_product([self._city_ids, pd.DatetimeIndex(days, name="day").as_unit("us")])
        values = np.array(samples, float).transpose(2, 0, 1)  # (cells, days, variables)
        return pd.DataFrame(values[self._cell_of].reshape(-1, len(WEATHER)), index, WEATHER)

    def hourly_wind(self, days: list[date]) -> pd.DataFrame:
        """`wind_u` and `wind_v` by `city_id` and `time`, for the hours that have a grid."""
        hours: list[datetime] = []
        samples: list[np.ndarray] = []
        for day in days:
            by_hour: dict[datetime, dict[str, list[Layer]]] = defaultdict(lambda: defaultdict(list))
            for name in _WIND:
                for layer in _weather_layers(self._catalogue, day).get(name, ()):
                    if layer.time:
                        by_hour[layer.time.replace(minute=0, second=0, microsecond=0)][name].append(layer)
            # One request a day, so that its hours are read together.
            layers = {f"{name} {hour}": by_name[name] for hour, by_name in by_hour.items() for name in _WIND}
            if layers:
                hours += by_hour
                samples += CellSampler(self._workspace, self._cells).sample(layers, layers).values()
        values = np.array(samples, float).reshape(len(hours), len(_WIND), len(self._cells)).transpose(2, 0, 1)
        index = pd.MultiIndex.from_product([self._city_ids, pd.DatetimeIndex(hours, name="time").as_unit("us")])
        return pd.DataFrame(values[self._cell_of].reshape(-1, len(_WIND)), index, _WIND)
