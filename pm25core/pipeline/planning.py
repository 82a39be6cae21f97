"""What each map is made from, and the fingerprint that says when it must be made again.

A map depends on the settings, on the days in a short window around it, and on a tuning over whole
calendar months before it. Nothing depends on the length of the archive or on earlier runs.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from pm25core import __version__
from pm25core.config import Settings
from pm25core.errors import UsageError, suggest
from pm25core.models import BASELINE, check_parameters, model_class
from pm25core.models.base import one_of
from pm25core.models.splitters import SCHEMES
from pm25core.pipeline.catalogue import Catalogue
from pm25core.pipeline.people import population_rasters
from pm25core.pipeline.workspace import Workspace
from pm25core.slots import Slot, days_between, month_end, month_start

TUNING_MONTHS = 3
# With fewer usable days than this before a month, as at the start of an archive, the month itself is added.
LEAST_TUNING_DAYS = 45

Span = tuple[date, date]


@dataclass(frozen=True)
class TuningPlan:
    model: str
    covariates: tuple[str, ...]
    span: Span
    fingerprint: str


@dataclass(frozen=True)
class MapPlan:
    slot: Slot
    span: Span  # the days that the fit sees
    tuning: TuningPlan
    baseline: TuningPlan
    daily_limit: float | None  # an overpass has none
    fingerprint: str


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def check_models(settings: Settings) -> None:
    """The names in the settings that only the models know."""
    check_parameters(settings.model.name, settings.model.parameters)
    for name in [*settings.comparison.models, *settings.comparison.mapped_models]:
        model_class(name)
    for scheme in settings.comparison.schemes:
        one_of("comparison.schemes", scheme, SCHEMES)


def check_covariates(settings: Settings, ingested: set[str]) -> None:
    wanted = settings.model.covariates
    if absent := [name for name in (() if wanted == "auto" else wanted) if name not in ingested]:
        hint = suggest(absent[0], ingested) if ingested else "No grids have been ingested."
        raise UsageError(f"region.toml: model.covariates: no grid of '{absent[0]}' has been ingested. {hint}")


class Planner:
    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._catalogue, settings = catalogue, workspace.settings
        self._chosen = settings.model
        check_models(settings)
        self._model = model_class(self._chosen.name)
        self._readings = workspace.reading_digests()
        self._settings = digest(__version__, settings.inputs, self._chosen.target)
        self._standard, people = settings.standard, [layer.digest for layer in population_rasters(catalogue)]
        self._labels = digest(settings.region.simulated, self._standard, people)
        self._day_digest, self._variables_on = cache(self._digest_day), cache(self._list_variables)
        self._history = cache(self._digest_history)
        self._tuning = cache(self._plan_tuning)
        check_covariates(settings, catalogue.variables)

    def default_days(self) -> set[date]:
        """The days that the gridded inputs cover; with none, those that the monitors cover."""
        return self._catalogue.covered_days() or set(self._readings)

    def plan(self, slot: Slot) -> MapPlan | str:
        """The plan of a slot's map, or the reason why it can have none."""
        span = self._model.window(slot.day, self._chosen.parameters)
        days = days_between(*span)
        if slot.day not in self._readings and not self._catalogue.covers(slot.day):
            return "no monitor reading, satellite or weather for the day"
        if not any(day in self._readings for day in days):
            return "no monitor reading on or near the day"
        name, covariates = self._chosen.name, self._covariates(slot, days)
        if self._model.uses_covariates and not covariates and not self._model.tolerates_gaps:
            name = BASELINE
        month = month_start(slot.day)
        tuning, baseline = self._tuning(name, covariates, month), self._tuning(BASELINE, (), month)
        inputs = [self._day_digest(day, covariates) for day in days if day in self._readings or day == slot.day]
        inputs += [self._history(span, covariates)]
        fingerprint = digest(slot.key, self._labels, tuning.fingerprint, baseline.fingerprint, inputs)
        limit = None if slot.utc else self._standard.edition_on(slot.day).exceeded_from
        return MapPlan(slot, span, tuning, baseline, limit, fingerprint)

    def _covariates(self, slot: Slot, days: list[date]) -> tuple[str, ...]:
        """By default, what the slot has and the days around it mostly have too.

        So late weather costs a map that covariate, not its model. AOD counts even on a day without any:
        that is cloud.
        """
        if not self._model.uses_covariates:
            return ()
        if self._chosen.covariates != "auto":
            return tuple(self._chosen.covariates)
        counts = Counter(name for day in days if self._catalogue.covers(day) for name in self._variables_on(day))
        usual = {
            name for name in self._catalogue.layers_for(slot) if 3 * counts[name] >= max(counts.values(), default=0)
        }
        return tuple(sorted(usual | ({"aod"} & counts.keys())))

    def _plan_tuning(self, model: str, covariates: tuple[str, ...], month: date) -> TuningPlan:
        span = month_start(month, -TUNING_MONTHS), month - timedelta(1)
        usable = sum(
            day in self._readings and self._variables_on(day) >= set(covariates) for day in days_between(*span)
        )
        if usable < LEAST_TUNING_DAYS:
            span = span[0], month_end(month)
        inputs = [self._day_digest(day, covariates) for day in days_between(*span) if day in self._readings]
        inputs += [self._history(span, covariates)]
        parameters = self._chosen.parameters if model == self._chosen.name else {}
        return TuningPlan(model, covariates, span, digest(self._settings, model, parameters, covariates, span, inputs))

    def _digest_history(self, span: Span, covariates: tuple[str, ...]) -> str:
        """The AOD that the history of the span's days looks back on."""
        if "aod" not in covariates or not self._model.aod_history_days:
            return ""
        first = span[0] - timedelta(self._model.aod_history_days)
        return digest(self._catalogue.aod_digests(first, span[1] - timedelta(1)))

    def _list_variables(self, day: date) -> set[str]:
        return {name for slot in self._catalogue.slots_on(day) for name in self._catalogue.layers_for(slot)}

    def _digest_day(self, day: date, covariates: tuple[str, ...]) -> str:
        layers = [
            (
                slot.key,
                [layer.digest for name in covariates for layer in self._catalogue.layers_for(slot).get(name, ())],
            )
            for slot in self._catalogue.slots_on(day)
        ]
        return digest(self._readings.get(day), layers)
