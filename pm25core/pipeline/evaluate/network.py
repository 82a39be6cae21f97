"""Where the next monitors should go, and what each present one is worth to the map."""

from datetime import timedelta

import numpy as np
import pandas as pd
from scipy import sparse

from pm25core.analysis.uncertainty import representatives
from pm25core.columns import INDIRECT
from pm25core.dates import month_end, month_start
from pm25core.errors import RefusedFile
from pm25core.fingerprint import Fingerprint
from pm25core.grid import WGS84, transformer
from pm25core.models import make_model
from pm25core.models.siting import Season, Siting
from pm25core.pipeline.ingest.stations import innermost_at
from pm25core.pipeline.maps.plan import MapPlan, planner_of
from pm25core.pipeline.maps.tune import Tuner, tuning_key
from pm25core.pipeline.match.population import people_of, population_rasters
from pm25core.pipeline.match.sampler import CellSampler
from pm25core.pipeline.match.station_table import Matcher
from pm25core.reasons import Reason
from pm25core.slots import Slot
from pm25core.standards.completeness import days_a_sample
from pm25core.store import summaries
from pm25core.store.mapfiles import month_raster, read_cells
from pm25core.store.records import MapRecord, TuningRecord
from pm25core.workspace.open import Workspace

_METHOD = 1
MOST_CANDIDATES = 2000
# The network is of the instruments that reported in so many days, up to the latest map that had any.
_RECENT = timedelta(29)
_SEASONS = 4
_TARGETS = 2000
_CANDIDATES = 400  # for each weighting
_KM = ["x_km", "y_km"]


class NetworkStudy:
    """Of the network as it last reported, under the tunings of a year's seasons. `maps` are in order of time."""

    def __init__(self, workspace: Workspace, matcher: Matcher, maps: list[MapRecord]) -> None:
        self._workspace = workspace
        self._matcher = matcher
        monitored = [record.slot for record in maps if record.monitors]
        planner = planner_of(workspace, matcher)
        plans = map(planner.plan, _of_seasons(monitored))
        self._plans = [plan for plan in plans if isinstance(plan, MapPlan)]
        rasters = summaries.load_rasters(workspace.db)
        self._month_means = [rasters[month_raster(plan.slot.day)].path for plan in self._plans]
        self.last_day = monitored[-1].day if monitored else None
        self.instruments = self._instruments() if self._plans else pd.DataFrame()

    def fingerprint(self, candidates: pd.DataFrame | None) -> str:
        return Fingerprint.of(
            "network",
            _METHOD,
            tunings=[tuning_key(each) for plan in self._plans for each in (plan.tuning, plan.baseline)],
            means=self._month_means,
            instruments=self.instruments.to_csv(),
            land=sorted(layer.digest for layers in self._matcher.catalogue.static.values() for layer in layers),
            candidates=None if candidates is None else candidates.to_csv(),
        ).key

    def rows(self, count: int, candidates: pd.DataFrame | None) -> pd.DataFrame:
        """Those of the table `network`. `candidates` have a `name`, `lon` and `lat`; without any, any place will do."""
        weights = self._weights() if len(self.instruments) else {}
        if not weights:
            return pd.DataFrame()
        sites = self._any_places(weights) if candidates is None else located_candidates(self._workspace, candidates)
        sites = self._with_land(sites)
        instruments = self._with_land(self.instruments)
        tables = []
        for weighting in weights:
            targets = self._with_land(self._spread_over(weights[weighting]))
            if not (seasons := self._seasons(targets, instruments)):
                return pd.DataFrame()
            siting = Siting(seasons, instruments, sites, targets)
            error = siting.error()
            existing = instruments.assign(kind="existing", error_before=error, error_after=siting.errors_without_each())
            existing = existing[existing["instrument"] == "pm25"].sort_values(
                "error_after", ascending=False, kind="stable"
            )
            after = siting.propose(count)
            before = after.shift(fill_value=error).to_numpy()
            proposed = sites.iloc[after.index].assign(
                kind="proposed", error_before=before, error_after=after.to_numpy()
            )
            tables += [own.assign(weighting=weighting, rank=np.arange(len(own)) + 1) for own in (proposed, existing)]
        columns = [
            "weighting",
            "kind",
            "rank",
            "station_id",
            "name",
            "lon",
            "lat",
            "city_id",
            "error_before",
            "error_after",
        ]
        return pd.concat(tables, ignore_index=True).reindex(columns=columns)

    def _instruments(self) -> pd.DataFrame:
        """Each that the map hears, with the best thing that it measures."""
        assert self.last_day
        rows = self._matcher.training_table(self.last_day - _RECENT, self.last_day)
        kinds = [name for name in ("pm25", *INDIRECT) if name in rows]
        heard = pd.concat(rows[rows[kind].notna()].assign(instrument=kind) for kind in kinds)
        best = heard[heard["instrument"] == heard.groupby("station_id")["instrument"].transform("first")]
        stations = best.groupby("station_id")
        found = stations[["instrument", "cell", *_KM]].last()
        return found.assign(
            days_a_sample=stations["day"].agg(lambda days: days_a_sample(np.unique(days)))
        ).reset_index()

    def _weights(self) -> dict[str, np.ndarray]:
        """Of the region's cells. People count only where all of them are known."""
        workspace = self._workspace
        catalogue = self._matcher.catalogue
        people = workspace.zones.region_total(people_of(workspace, catalogue))
        are_known = population_rasters(catalogue) or workspace.cities.query("inside.isna()")["population"].notna().all()
        return ({"people": people} if are_known and people.any() else {}) | {"area": workspace.zones.in_region}

    def _spread_over(self, weights: np.ndarray) -> pd.DataFrame:
        """Targets of equal weight. They lie anywhere in their cells, or a site would seem to stand on every one."""
        cells = self._cells_by(weights, _TARGETS)
        offsets = (_halton(len(cells)) - 0.5) * self._workspace.grid.cell_km
        centres = np.column_stack(self._workspace.grid.centres(cells)) / 1000
        return pd.DataFrame(centres + offsets, columns=_KM).assign(cell=cells)

    def _any_places(self, weights: dict[str, np.ndarray]) -> pd.DataFrame:
        """The middles of cells in the region, both where people live and all over it."""
        grid = self._workspace.grid
        cells = np.unique([self._cells_by(each, _CANDIDATES) for each in weights.values()])
        lon, lat = transformer(grid.crs, WGS84).transform(*grid.centres(cells))
        places = located_candidates(self._workspace, pd.DataFrame({"lon": lon, "lat": lat}).round(4))
        return places.dropna(subset="city_id") if places["city_id"].count() else places

    def _cells_by(self, weights: np.ndarray, count: int) -> np.ndarray:
        return self._workspace.zones.cells[representatives(sparse.csr_array([weights]), count)[0]]

    def _with_land(self, places: pd.DataFrame) -> pd.DataFrame:
        static = self._matcher.catalogue.static
        names = sorted({name for plan in self._plans for name in plan.tuning.covariates if name in static})
        cells, cell_of = np.unique(places["cell"].to_numpy(int), return_inverse=True)
        sampled = CellSampler(self._workspace, cells).sample(static, names)
        return places.assign(**{name: values[cell_of] for name, values in sampled.items()})

    def _seasons(self, targets: pd.DataFrame, instruments: pd.DataFrame) -> list[Season]:
        """A model without a covariance, such as a regression, is stood in for by the baseline's."""
        tuner = Tuner(self._workspace, self._matcher)
        centres = self._workspace.grid.centres(targets["cell"].to_numpy())
        seasons = []
        for plan, path in zip(self._plans, self._month_means, strict=True):
            tunings: list[TuningRecord] = list(tuner.tunings(plan).values())
            models = [
                make_model(each.model, each.covariates, **each.parameters)
                for each in tunings
                if each.parameters is not None
            ]
            if model := next((each for each in models if each.error_fields(instruments)), None):
                seasons.append(Season(model, read_cells(self._workspace.folder / path, *centres, ["pm25"])[0]))
        return seasons


def located_candidates(workspace: Workspace, places: pd.DataFrame) -> pd.DataFrame:
    """With their cells and cities. Refuses a list that strays from the grid, which reaches well beyond the region."""
    if len(places) > MOST_CANDIDATES:
        raise RefusedFile(Reason("place_list_too_long", limit=MOST_CANDIDATES))
    places = places.drop_duplicates(["lon", "lat"], ignore_index=True)
    lon, lat = places["lon"].to_numpy(float), places["lat"].to_numpy(float)
    cells = workspace.grid.locate(lon, lat)
    if (cells < 0).any():
        raise RefusedFile(Reason("candidate_far_away", name=places.loc[cells < 0, "name"].iloc[0]))
    east, north = transformer(WGS84, workspace.grid.crs).transform(lon, lat)
    return places.assign(
        cell=cells, x_km=east / 1000, y_km=north / 1000, city_id=innermost_at(workspace.cities, lon, lat)
    )


def _of_seasons(slots: list[Slot]) -> list[Slot]:
    """The middle map of a few months of the last twelve. The running month, which changes daily, serves only alone."""
    months: dict[object, list[Slot]] = {}
    for slot in slots:
        months.setdefault(month_start(slot.day), []).append(slot)
    ended = [own for own in months.values() if month_end(own[0].day) <= slots[-1].day] or list(months.values())
    year = [own for own in ended if own[0].day >= month_start(ended[-1][0].day, -11)]
    chosen = year[::-1][:: max(len(year) // _SEASONS, 1)][:_SEASONS]
    return [own[len(own) // 2] for own in chosen]


def _halton(count: int) -> np.ndarray:
    """Points spread evenly over the unit square. SciPy's own would add a quarter of a second to every run's start."""
    bases = np.array([[2], [3]])
    powers = bases ** np.arange(20)
    digits = np.arange(count)[:, None, None] // powers % bases
    return (digits / (powers * bases)).sum(axis=2)
