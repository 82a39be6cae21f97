"""Monitors matched with the grids, by place and time slot."""

from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd

from pm25core.columns import EVIDENCE, FLAG, MATCHED
from pm25core.dates import days_between, month_end, month_start
from pm25core.fingerprint import Fingerprint, digest
from pm25core.models import model_class
from pm25core.models.fusion.aerosol import COLUMNS, HISTORY_DAYS
from pm25core.observations import readings
from pm25core.observations.stations import load_indirect_stations, load_reference_stations
from pm25core.pipeline.match.catalogue import Catalogue
from pm25core.pipeline.match.gap_filling import GapFiller, Scenes
from pm25core.pipeline.match.sampler import CellSampler
from pm25core.slots import Slot
from pm25core.store.cache import ArrayCache
from pm25core.store.weather import OF_MONITORS
from pm25core.workspace.open import Workspace

_METHOD = 2
# No longitude and latitude, so that models work on the grid's own plane.
_PLACE = ["x_km", "y_km", "cell"]


class Matcher:
    """Station tables for any span of days, with the covariates of each station's cell.

    One for another model may share the catalogue and digests of an earlier one, `like`.
    """

    def __init__(self, workspace: Workspace, like: "Matcher | None" = None) -> None:
        self._workspace = workspace
        settings = workspace.settings
        self.catalogue: Catalogue = like.catalogue if like else Catalogue.of(workspace)
        # By day, of the readings that the maps are fitted to. A day without any is absent.
        self.reading_digests: dict[date, str] = (
            like.reading_digests if like else readings.day_digests(workspace.db, hourly=self.catalogue.by_overpass)
        )
        # A grid of PM10 is a covariate, and takes that column.
        self._evidence = [name for name in EVIDENCE if name not in self.catalogue.variables]
        # The same of what else informs a daily map.
        self.evidence_digests: dict[date, str] = {}
        if not self.catalogue.by_overpass:
            self.evidence_digests = like.evidence_digests if like else readings.evidence_digests(workspace.db)
        self.stations = _by_id(load_reference_stations(workspace.db))
        # The monitors, and the stations that give only indirect readings.
        self.instruments = pd.concat([self.stations, _by_id(load_indirect_stations(workspace.db))])
        self._cells = np.unique(self.instruments["cell"])
        self._sampler = CellSampler(workspace, self._cells)
        fills_gaps = self.catalogue.variables and model_class(settings.model.name).tolerates_gaps
        self.scenes = Scenes(workspace, self.catalogue) if fills_gaps else None
        self._gaps = GapFiller(self.scenes, self._cells, "monitors") if self.scenes else None
        self._saved = ArrayCache(workspace.folder, "matched_filled" if self._gaps else "matched")
        self._sampling = digest([settings.inputs.weather_interpolation, self._cells.tolist()])
        # A map's windows reach over five months at most, and maps are made month by month.
        self._month = lru_cache(maxsize=16)(self._match_month)

    def table(self, first: date, last: date) -> pd.DataFrame:
        """`MATCHED`, with every gridded variable: the monitors' readings of PM2.5."""
        rows = self.training_table(first, last)
        return rows[rows["pm25"].notna()].drop(columns=[*self._evidence, FLAG])

    def training_table(self, first: date, last: date) -> pd.DataFrame:
        """The same with `FLAG` and `EVIDENCE`, and so with rows that have no PM2.5."""
        months = dict.fromkeys(month_start(day) for day in days_between(first, last))
        rows = pd.concat([self._month(month) for month in months], ignore_index=True)
        return rows[rows["day"].between(pd.Timestamp(first), pd.Timestamp(last))]

    def comparison_table(self, first: date, last: date) -> tuple[pd.DataFrame, list[str]]:
        """With `city` too, and station tables' covariates where no grid covers a day; and the covariates' names."""
        cities = self.instruments["city_id"].rename("city")
        rows = self.training_table(first, last).reset_index(drop=True).join(cities, on="station_id")
        given = readings.table_covariates(self._workspace.db, first, last)
        given = given.reindex(pd.MultiIndex.from_frame(rows[["station_id", "day"]])).reset_index(drop=True)
        slots = self._slots(first, last)
        for name in given.columns:
            gridded = [
                slot.start_local
                for slot in slots
                if any(layer.source != OF_MONITORS for layer in self.catalogue.layers_for(slot).get(name, ()))
            ]
            rows[name] = given[name].mask(rows["time_local"].isin(gridded), rows.get(name))
        if "aod" in given.columns:
            rows = rows.drop(columns=list(COLUMNS), errors="ignore")
        return rows, sorted({*self.catalogue.variables, *given.columns})

    def comparison_inputs(self, first: date, last: date) -> list[object]:
        """Digests that change whenever `comparison_table` does, and cost far less."""
        catalogue = self.catalogue
        slots = self._slots(first, last)
        return [
            self._sampling,
            sorted(catalogue.variables),
            [self.reading_digests.get(day) for day in days_between(first, last)],
            [self.evidence_digests.get(day) for day in days_between(first, last)],
            [slot.key for slot in slots],
            [layer.digest for slot in slots for chosen in catalogue.layers_for(slot).values() for layer in chosen],
            catalogue.aod_digests(first - timedelta(HISTORY_DAYS), last),
            readings.table_covariates_digest(self._workspace.db, first, last),
        ]

    def _slots(self, first: date, last: date) -> list[Slot]:
        return [slot for day in days_between(first, last) for slot in self.catalogue.slots_on(day)]

    def _match_month(self, month: date) -> pd.DataFrame:
        slots = self._slots(month, month_end(month))
        rows = self._with_evidence(self._readings(month, slots).astype({"station_id": "str"}), month)
        rows = rows.join(self.instruments[_PLACE], on="station_id")
        covariates = self._covariates(rows, slots)
        # One block of numbers, which makes the many slices of this table quick.
        numbers = pd.DataFrame(
            {name: rows.pop(name) for name in ("pm25", "x_km", "y_km", FLAG, *EVIDENCE)} | covariates
        )
        return MATCHED.checked(pd.concat([rows, numbers], axis="columns"))

    def _readings(self, month: date, slots: list[Slot]) -> pd.DataFrame:
        """The valid daily means, or the readings in the hour of each overpass."""
        db = self._workspace.db
        daily = readings.daily_means(db, month, month_end(month))
        daily["time_local"] = daily["day"]
        if not self.catalogue.by_overpass:
            return daily
        hourly = [
            readings.readings_at(db, slot.day, overpass).assign(time_local=slot.start_local)
            for slot in slots
            if (overpass := slot.overpass_utc(self._workspace.timezone))
        ]
        return pd.concat([daily.iloc[:0], *hourly], ignore_index=True)

    def _with_evidence(self, rows: pd.DataFrame, month: date) -> pd.DataFrame:
        """Only on days with readings, since nothing else can calibrate it."""
        if not any(day in self.evidence_digests for day in days_between(month, month_end(month))):
            return rows.assign(**dict.fromkeys(EVIDENCE, np.nan))
        more = readings.daily_evidence(self._workspace.db, month, month_end(month)).astype({"station_id": "str"})
        more = more.dropna(subset=self._evidence, how="all")
        more = more[more["day"].isin(rows["day"]) & more["station_id"].isin(self.instruments.index)]
        rows = rows.merge(more, "outer", ["day", "station_id"], sort=True)
        return rows.assign(time_local=rows["day"])

    def _covariates(self, rows: pd.DataFrame, slots: list[Slot]) -> dict[str, np.ndarray]:
        names = sorted(self.catalogue.variables)
        if not names:
            return {}
        added = COLUMNS if self._gaps and "aod" in names else ()
        columns = {name: np.full(len(rows), np.nan) for name in [*names, *added]}
        cell_of = np.searchsorted(self._cells, rows["cell"])
        rows_at = rows.groupby("time_local").indices
        for slot in slots:
            if (at := rows_at.get(pd.Timestamp(slot.start_local))) is not None:
                for column, values in zip(columns.values(), self._sample(slot, names), strict=True):
                    column[at] = values[cell_of[at]]
        return columns

    def _sample(self, slot: Slot, names: list[str]) -> np.ndarray:
        """(names and added columns, cells). Saved, since filling gaps reads the whole region's grids."""
        chosen = self.catalogue.layers_for(slot)
        fingerprint = Fingerprint.of(
            "match",
            _METHOD,
            sampling=self._sampling,
            history=self.scenes.history_digests(slot.day) if self.scenes else None,
            layers={name: [layer.digest for layer in chosen.get(name, ())] for name in names},
        )
        values = self._saved.load(slot.file_name, fingerprint.key)
        if values is None:
            sampled = self._sampler.sample(chosen, names)
            completed = self._gaps.completed(slot, sampled) if self._gaps else sampled
            values = np.array(list(completed.values()))
            self._saved.save(slot.file_name, fingerprint.key, values)
        return values


def _by_id(stations: pd.DataFrame) -> pd.DataFrame:
    return stations.astype({"cell": np.int64}).set_index("station_id")
