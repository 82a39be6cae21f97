"""What each map is made from, and the fingerprint that says when it must be made again.

A map depends on the settings, on the days in a short window around it, and on a tuning over whole calendar months
before it. Nothing depends on the length of the archive or on earlier runs.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

from pm25core.config import Settings
from pm25core.dates import Span, days_between, month_end, month_start
from pm25core.errors import UsageError
from pm25core.fingerprint import Fingerprint, digest
from pm25core.models import BASELINE, make_model, model_class
from pm25core.pipeline.match.catalogue import COMPOSITE_REACH_DAYS, Catalogue
from pm25core.pipeline.match.population import population_rasters
from pm25core.pipeline.match.station_table import Matcher
from pm25core.reasons import Reason
from pm25core.slots import Slot
from pm25core.store.database import get_meta
from pm25core.store.region import OUTLINES
from pm25core.variables import VARIABLES
from pm25core.workspace.open import Workspace

# Of matching and mapping themselves. Raise it whenever the same inputs and model would give another map.
_METHOD = 1
TUNING_MONTHS = 3
# With fewer usable days than this before a month, as at the start of an archive, the month itself is added.
LEAST_TUNING_DAYS = 45
# The covariates that each of the `[inputs]` settings acts on. Interpolation acts on any.
_ACTS_ON = {
    "quality": {"aod", "ndvi"},
    "modis_algorithm": {"aod"},
    "aod_left_out": {"aod"},
    "density_buffer_km": {"road_density", "factory_density"},
}
Covariates = tuple[str, ...]


@dataclass(frozen=True)
class TuningPlan:
    model: str
    covariates: Covariates
    span: Span
    fingerprint: Fingerprint


@dataclass(frozen=True)
class MapPlan:
    slot: Slot
    window: Span  # the days that the fit sees
    reach: Span  # the days that it may draw on through tuning, AOD history and composites
    tuning: TuningPlan
    baseline: TuningPlan
    daily_limit: float | None  # an overpass has none
    fingerprint: Fingerprint


def method_of(model: str) -> int:
    """The method of the maps that this release makes: 1, and one more for each change of mapping or of a model."""
    return _METHOD + sum(kind.method - 1 for kind in {model_class(model), model_class(BASELINE)})


def input_kind(variable: str) -> str:
    """The part of a map's fingerprint that holds a variable's layers: aod, weather or other_layers."""
    kind = VARIABLES[variable].kind if variable in VARIABLES else ""
    return kind if kind in ("aod", "weather") else "other_layers"


class Planner:
    """The digests are by day, as a `Matcher` has them. `outlines` names those, once they were replaced."""

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        reading_digests: Mapping[date, str],
        evidence_digests: Mapping[date, str],
        outlines: str | None = None,
    ) -> None:
        self._outlines = outlines
        self._settings = settings
        self._catalogue = catalogue
        self._readings = reading_digests
        self._model = model_class(settings.model.name)
        self._evidence = evidence_digests if self._model.uses_evidence else {}
        self._method = method_of(settings.model.name)
        self._day_digest = cache(self._digest_day)
        self._span_digest = cache(self._digest_span)
        self._variables_on = cache(self._list_variables)
        self._tuning = cache(self._plan_tuning)

    def default_days(self) -> set[date]:
        """Every day with a reading or with gridded inputs, from `region.first_day` on."""
        first = self._settings.region.first_day or date.min
        return {day for day in self._catalogue.covered_days() | self._readings.keys() if day >= first}

    def plan(self, slot: Slot) -> MapPlan | Reason:
        """The plan of a slot's map, or the reason why it can have none."""
        window = self._model.window(slot.day, self._settings.model.parameters)
        days = days_between(*window)
        if slot.day not in self._readings and not self._catalogue.covers(slot.day):
            return Reason("nothing_for_the_day")
        if not any(day in self._readings for day in days):
            return Reason("no_reading_near_the_day")
        covariates = self._covariates(slot, days)
        has_nothing_to_fit = self._model.uses_covariates and not covariates and not self._model.tolerates_gaps
        month = month_start(slot.day)
        tuning = self._tuning(BASELINE if has_nothing_to_fit else self._settings.model.name, covariates, month)
        baseline = self._tuning(BASELINE, (), month)
        limit = self._settings.standard.edition_on(slot.day).exceeded_from if slot.kind == "day" else None
        fingerprint = self._fingerprint(slot, window, tuning, limit)
        return MapPlan(slot, window, self._reach(window, tuning), tuning, baseline, limit, fingerprint)

    def _covariates(self, slot: Slot, days: list[date]) -> Covariates:
        """By default, what the slot has and a third of the days around it have too.

        So late weather costs a map that covariate, not its model. AOD counts even on a day without any: that is cloud.
        """
        if not self._model.uses_covariates:
            return ()
        if self._settings.model.covariates != "auto":
            return tuple(self._settings.model.covariates)
        counts = Counter(name for day in days if self._catalogue.covers(day) for name in self._variables_on(day))
        most = max(counts.values(), default=0)
        usual = {name for name in self._catalogue.layers_for(slot) if 3 * counts[name] >= most}
        return tuple(sorted(usual | ({"aod"} & counts.keys())))

    def _plan_tuning(self, model: str, covariates: Covariates, month: date) -> TuningPlan:
        first = month_start(month, -TUNING_MONTHS)
        last = month - timedelta(1)
        days = [day for day in days_between(first, last) if day in self._readings]
        if sum(self._variables_on(day) >= set(covariates) for day in days) < LEAST_TUNING_DAYS:
            last = month_end(month)
        chosen = self._settings.model
        fingerprint = Fingerprint.of(
            "tuning",
            self._method,
            model=[model, chosen.parameters if model == chosen.name else {}, chosen.target],
            covariates=[covariates, self._input_settings(covariates)],
            static=[layer.digest for name in covariates for layer in self._catalogue.static.get(name, ())],
            days=self._span_digest((first, last), covariates, None),
        )
        return TuningPlan(model, covariates, (first, last), fingerprint)

    def _fingerprint(self, slot: Slot, window: Span, tuning: TuningPlan, limit: float | None) -> Fingerprint:
        """Its parts are the causes that a revision can have. The baseline's inputs are among the tuning's."""
        settings = self._settings
        covariates = tuning.covariates
        chosen = settings.model.model_dump(include={"name", "parameters", "target", "covariates"})
        own_layers: dict[str, list[str]] = {"aod": [], "weather": [], "other_layers": []}
        for name in covariates:
            for each in {Slot(slot.day), *self._catalogue.slots_on(slot.day)}:
                own_layers[input_kind(name)] += [
                    layer.digest for layer in self._catalogue.layers_for(each).get(name, ())
                ]
        in_tuning = slot.day if slot.day <= tuning.span[1] else None
        return Fingerprint.of(
            "map",
            self._method,
            slot=slot.key,
            boundaries=self._outlines,
            settings=[chosen, self._input_settings(covariates), settings.region.simulated],
            covariates=covariates,
            standard=limit,
            completeness=settings.standard.completeness.hours_per_day if slot.kind == "day" else None,
            population=[layer.digest for layer in population_rasters(self._catalogue)],
            monitors=self._readings.get(slot.day),
            other_instruments=self._evidence.get(slot.day) if slot.day in self._readings else None,
            **{kind: sorted(set(digests)) for kind, digests in own_layers.items()},
            other_days=[
                self._digest_span(window, covariates, slot.day),
                self._span_digest(tuning.span, covariates, in_tuning),
            ],
        )

    def _input_settings(self, covariates: Covariates) -> dict[str, object]:
        """Those that differ from their defaults and act on these covariates."""
        changed = self._settings.inputs.model_dump(exclude_defaults=True)
        return {name: value for name, value in changed.items() if _ACTS_ON.get(name, set(covariates)) & set(covariates)}

    def _reach(self, window: Span, tuning: TuningPlan) -> Span:
        before = timedelta(max(self._model.aod_history_days, COMPOSITE_REACH_DAYS))
        after = timedelta(COMPOSITE_REACH_DAYS if "ndvi" in tuning.covariates else 0)
        return min(window[0], tuning.span[0]) - before, max(window[1], tuning.span[1]) + after

    def _digest_span(self, span: Span, covariates: Covariates, without: date | None) -> str:
        """Of a span's days with readings, and of the AOD that their history looks back on; less one day."""
        days = [day for day in days_between(*span) if day in self._readings and day != without]
        history = []
        if "aod" in covariates and self._model.aod_history_days:
            first = span[0] - timedelta(self._model.aod_history_days)
            own = self._catalogue.aod_digests(without, without) if without else []
            history = [each for each in self._catalogue.aod_digests(first, span[1] - timedelta(1)) if each not in own]
        return digest([span, [self._day_digest(day, covariates) for day in days], history])

    def _digest_day(self, day: date, covariates: Covariates) -> str:
        """Of its readings, its slots and their dated layers."""
        slots = {}
        for slot in self._catalogue.slots_on(day):
            chosen = self._catalogue.layers_for(slot)
            slots[slot.key] = [layer.digest for name in covariates for layer in chosen.get(name, ()) if layer.day]
        return digest([self._readings[day], self._evidence.get(day), slots])

    def _list_variables(self, day: date) -> set[str]:
        return {name for slot in self._catalogue.slots_on(day) for name in self._catalogue.layers_for(slot)}


def planner_of(workspace: Workspace, matcher: Matcher) -> Planner:
    """Of the workspace's own maps, as its data stand."""
    digests = matcher.reading_digests, matcher.evidence_digests
    return Planner(workspace.settings, matcher.catalogue, *digests, get_meta(workspace.db, OUTLINES))


def without_aod(settings: Settings, plan: MapPlan) -> MapPlan | None:
    """The same map without the satellite. None where it has no AOD, or its settings cannot do without."""
    tuning = plan.tuning
    if "aod" not in tuning.covariates:
        return None
    covariates = tuple(name for name in tuning.covariates if name != "aod")
    if not (covariates or model_class(tuning.model).tolerates_gaps):
        return replace(plan, tuning=plan.baseline)
    try:
        make_model(tuning.model, covariates, **settings.model.parameters)
    except UsageError:
        return None
    fingerprint = Fingerprint.of("tuning without AOD", tuning.fingerprint.method, of=tuning.fingerprint.inputs)
    return replace(plan, tuning=replace(tuning, covariates=covariates, fingerprint=fingerprint))
