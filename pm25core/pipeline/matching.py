"""Monitors matched with the grids, by place and time slot."""

from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd

from pm25core import __version__
from pm25core.models import model_class
from pm25core.models.fusion.aerosol import COLUMNS, HISTORY_DAYS
from pm25core.pipeline.catalogue import Catalogue
from pm25core.pipeline.gaps import GapFiller, Scenes
from pm25core.pipeline.planning import digest
from pm25core.pipeline.sampling import CellSampler
from pm25core.pipeline.workspace import Workspace
from pm25core.slots import Slot, days_between, month_end, month_start
from pm25core.store import layers, readings
from pm25core.store.cache import ArrayCache

# No longitude and latitude, so that models work on the grid's own plane.
_PLACE = ["x_km", "y_km", "cell"]


class Matcher:
    """Station tables for any span of days, with the covariates of each station's cell."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue | None = None) -> None:
        self._workspace = workspace
        settings = workspace.settings
        self.by_overpass = settings.model.target == "overpass"
        self.catalogue = catalogue or Catalogue(
            layers.load_layers(workspace.db), settings.region.timezone, self.by_overpass
        )
        stations = readings.load_stations(workspace.db).dropna(subset="cell")
        self.stations = stations.astype({"cell": np.int64}).set_index("station_id")
        self._cells = np.unique(self.stations["cell"])
        self._sampler = CellSampler(workspace, self._cells)
        wanted = self.catalogue.variables and model_class(settings.model.name).tolerates_gaps
        self.scenes = Scenes(workspace, self.catalogue) if wanted else None
        self._gaps = GapFiller(self.scenes, self._cells, "monitors") if self.scenes else None
        self._saved = ArrayCache(workspace.folder, "matched_filled" if self._gaps else "matched")
        self._sampling = digest(__version__, settings.inputs.weather_interpolation, self._cells.tolist())
        # A map's windows reach over five months at most, and maps are made in order.
        self._month = lru_cache(maxsize=16)(self._match_month)

    def table(self, first: date, last: date) -> pd.DataFrame:
        """A station table with `time` as local clock time, the station's place, and every gridded variable."""
        months = dict.fromkeys(month_start(day) for day in days_between(first, last))
        rows = pd.concat([self._month(month) for month in months], ignore_index=True)
        return rows[rows["day"].between(pd.Timestamp(first), pd.Timestamp(last))]

    def comparison_table(self, first: date, last: date) -> tuple[pd.DataFrame, list[str]]:
        """The same with `city`, and station tables' covariates where no grid covers a day; and all their names."""
        cities = self.stations["city_id"].rename("city")
        rows = self.table(first, last).reset_index(drop=True).join(cities, on="station_id")
        brought = readings.brought_covariates(self._workspace.db, first, last)
        brought = brought.reindex(pd.MultiIndex.from_frame(rows[["station_id", "day"]])).reset_index(drop=True)
        slots = [slot for day in days_between(first, last) for slot in self.catalogue.slots_on(day)]
        for name in brought.columns:
            gridded = [slot.clock for slot in slots if name in self.catalogue.layers_for(slot)]
            rows[name] = brought[name].mask(rows["time"].isin(gridded), rows.get(name))
        if "aod" in brought.columns:
            rows = rows.drop(columns=list(COLUMNS), errors="ignore")
        return rows, sorted({*self.catalogue.variables, *brought.columns})

    def comparison_digest(self, first: date, last: date) -> str:
        """It changes whenever `comparison_table` does, and costs far less."""
        workspace, catalogue, days = self._workspace, self.catalogue, days_between(first, last)
        measured = workspace.reading_digests()
        slots = [slot for day in days for slot in catalogue.slots_on(day)]
        return digest(
            self._sampling,
            sorted(catalogue.variables),
            [measured.get(day) for day in days],
            [slot.key for slot in slots],
            [layer.digest for slot in slots for chosen in catalogue.layers_for(slot).values() for layer in chosen],
            catalogue.aod_digests(first - timedelta(HISTORY_DAYS), last),
            readings.brought_digest(workspace.db, first, last),
        )

    def _match_month(self, month: date) -> pd.DataFrame:
        db, last = self._workspace.db, month_end(month)
        slots = [slot for day in days_between(month, last) for slot in self.catalogue.slots_on(day)]
        rows = readings.daily_means(db, month, last, self._workspace.hours_per_day)
        rows["time"] = rows["day"]
        if self.by_overpass:
            hourly = [
                readings.readings_at(db, slot.day, slot.utc).assign(time=slot.clock) for slot in slots if slot.utc
            ]
            rows = pd.concat([rows.iloc[:0], *hourly], ignore_index=True)
        rows = rows.astype({"station_id": "str"}).join(self.stations[_PLACE], on="station_id")
        # One block of numbers, which makes the many slices of this table quick.
        numbers = pd.DataFrame(
            {name: rows.pop(name) for name in ("pm25", "x_km", "y_km")} | self._covariates(rows, slots)
        )
        return pd.concat([rows, numbers], axis="columns")

    def _covariates(self, rows: pd.DataFrame, slots: list[Slot]) -> dict[str, np.ndarray]:
        names = sorted(self.catalogue.variables)
        columns = {
            name: np.full(len(rows), np.nan) for name in [*names, *(COLUMNS if self._gaps and "aod" in names else ())]
        }
        cell_of, rows_at = np.searchsorted(self._cells, rows["cell"]), rows.groupby("time").indices
        for slot in slots if names else ():
            if (at := rows_at.get(pd.Timestamp(slot.clock))) is not None:
                for column, values in zip(columns.values(), self._sample(slot, names), strict=True):
                    column[at] = values[cell_of[at]]
        return columns

    def _sample(self, slot: Slot, names: list[str]) -> np.ndarray:
        """A row for each name and added column. Saved, since filling gaps reads the whole region's grids."""
        chosen, key = self.catalogue.layers_for(slot), slot.key.replace(":", "")
        history = self.scenes.history_digest(slot.day) if self.scenes else ""
        inputs = digest(
            self._sampling, history, [(name, [each.digest for each in chosen.get(name, ())]) for name in names]
        )
        if (values := self._saved.load(key, inputs)) is None:
            sampled = self._sampler.sample(chosen, names)
            values = np.array(list((self._gaps.completed(slot, sampled) if self._gaps else sampled).values()))
            self._saved.save(key, inputs, values)
        return values
