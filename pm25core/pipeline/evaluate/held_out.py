"""The one evaluation of the maps: their own steps, with a fold of stations withheld, on a sample of days.

The published score, the comparison of models and the list of missed monitors all read these trials. Each is made once.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.analysis import sampling
from pm25core.analysis.misses import MISSED_DAYS
from pm25core.dates import Span, days_between, month_end, month_start
from pm25core.errors import UsageError
from pm25core.fingerprint import Fingerprint, digest
from pm25core.models import make_model, model_class
from pm25core.models.splitters import DISTANCE, SITE
from pm25core.parallel import Workers
from pm25core.pipeline.evaluate.folds import choose_folds
from pm25core.pipeline.evaluate.scoring import Scoring, Trial
from pm25core.pipeline.maps.plan import MapPlan, Planner
from pm25core.pipeline.maps.tune import Fold, Tuner, tuning_key
from pm25core.pipeline.match.station_table import Matcher
from pm25core.slots import Slot
from pm25core.store import results, scores
from pm25core.store.database import get_meta
from pm25core.store.region import OUTLINES
from pm25core.workspace.open import Workspace

_METHOD = 3
# A fold is tuned again after so many months, each in another month. The maps are tuned every month.
import os

_TUNING_EVERY = int(os.environ.get("EVERY", 6))
# A job's trials take about a second, so that scoring can soon give way.
_MONITORS_A_JOB = 6000
_MOST_TRIALS_A_JOB = 60


class Sample(NamedTuple):
    rows: pd.DataFrame  # `HELD_OUT`, with each row's `slot` and `fold`
    share: float  # of the trials


class Scorer:
    """Gives held-out estimates from the database, and makes those that it lacks."""

    def __init__(self, workspace: Workspace, matcher: Matcher, workers: Workers) -> None:
        self._workspace = workspace
        self._matcher = matcher
        self.workers = workers
        self._tuner = Tuner(workspace, matcher)
        digests = matcher.reading_digests, matcher.evidence_digests
        self._planner = Planner(workspace.settings, matcher.catalogue, *digests, get_meta(workspace.db, OUTLINES))
        self._plan = cache(self._planner.plan)
        self._maps = results.load_maps(workspace.db)
        months = workspace.settings.model.score_months
        self._since = month_start(max(self._maps).day, 1 - months) if self._maps and months else date.max
        self.folds = choose_folds(workspace, matcher)

    def score_maps(self) -> None:
        """Choose the sample that the published score rests on. The maps of an older method keep the rows they have."""
        db = self._workspace.db
        slots = [slot for slot in self._maps if slot.day >= self._since]
        plans = [plan for slot in slots if isinstance(plan := self._plan(slot), MapPlan) and self._is_mapped(plan)]

        def rows(scheme: str) -> Callable[[float], pd.DataFrame]:
            def of_share(share: float) -> pd.DataFrame:
                self._make(scheme, plans, share)
                return self._sampled(scheme, scores.load_rows(db, scheme, slots), share)

            return of_share

        samples = {
            scheme: self._precise(scheme, len(slots) if plans else 0, rows(scheme)) for scheme in (DISTANCE, SITE)
        }
        # Judging one monitor takes more of its days than judging the maps does.
        latest = [plan for plan in plans if plan.slot.day > slots[-1].day - timedelta(MISSED_DAYS)]
        self._make(SITE, latest, self._first_share(SITE, len(latest)))
        scores.choose_sample(db, slots, samples)

    def sample(self, scheme: str, span: Span) -> Sample:
        """Of any days. Those without a map of today's method are estimated in the same way, and not stored."""
        days = [day for day in days_between(*span) if day in self._matcher.reading_digests]
        planned = (self._plan(slot) for day in days for slot in self._matcher.catalogue.slots_on(day))
        plans = [plan for plan in planned if isinstance(plan, MapPlan)]
        mapped = [plan.slot for plan in plans if self._is_mapped(plan)]
        unmapped: list[pd.DataFrame] = []
        done = 0.0

        def rows(share: float) -> pd.DataFrame:
            nonlocal done
            unmapped.extend(self._make(scheme, plans, share, done))
            done = share
            stored = scores.load_rows(self._workspace.db, scheme, mapped)
            return self._sampled(scheme, pd.concat([stored, *unmapped], ignore_index=True), share)

        return self._precise(scheme, len(plans), rows)

    def _precise(self, scheme: str, slots: int, rows_of: Callable[[float], pd.DataFrame]) -> Sample:
        """The first sample that tells the model from the baseline well enough."""
        share = self._first_share(scheme, slots)
        while True:
            rows = rows_of(share)
            needed = sampling.share_needed(share, sampling.margins(rows, share).gain)
            if needed == share:
                return Sample(rows, share)
            share = needed

    def _first_share(self, scheme: str, slots: int) -> float:
        return sampling.first_share(slots * len(self.folds.of_scheme[scheme]), slots * len(self.folds.on_map))

    def _sampled(self, scheme: str, rows: pd.DataFrame, share: float) -> pd.DataFrame:
        numbers = self.folds.numbers(scheme, rows["station_id"])
        chosen = sampling.in_sample(rows["day"].to_numpy(), numbers, self.folds.count(scheme), share)
        return rows.assign(fold=numbers)[chosen]

    def _is_mapped(self, plan: MapPlan) -> bool:
        return plan.slot in self._maps and self._maps[plan.slot].fingerprint == plan.fingerprint.key

    def _make(self, scheme: str, plans: list[MapPlan], share: float, done: float = 0.0) -> list[pd.DataFrame]:
        """Make and store the missing trials. Returns the rows of unmapped slots, beyond the share that is `done`."""
        stored = scores.scored_slots(self._workspace.db)
        trials = [
            trial
            for plan in plans
            for trial in self._trials(scheme, plan, share, 0.0 if self._is_mapped(plan) else done)
            if self._key(scheme, trial) not in stored.get(plan.slot, ())
        ]
        to_tune = [(plan, trial.fold) for trial in trials for plan in trial.plans]
        self._tuner.prepare(to_tune, self.workers, "Tuning without the held-out monitors")
        unmapped = []
        for batch, rows in self.workers.each(list(self._batches(trials)), self._job, "Scoring on held-out monitors"):
            if self._is_mapped(batch[0].plan):
                self._save(scheme, batch, rows, stored)
            elif len(rows):
                unmapped.append(rows)
        return unmapped

    def _trials(self, scheme: str, plan: MapPlan, share: float = 1.0, beyond: float = 0.0) -> list[Trial]:
        folds = self.folds.of_scheme[scheme]
        turns = (
            np.array([plan.slot.day], "datetime64[D]"),
            np.array([fold.number for fold in folds]),
            self.folds.count(scheme),
        )
        chosen = sampling.in_sample(*turns, share) & ~sampling.in_sample(*turns, beyond)
        return [self._trial(scheme, plan, fold) for fold, is_chosen in zip(folds, chosen, strict=True) if is_chosen]

    def _trial(self, scheme: str, plan: MapPlan, fold: Fold) -> Trial:
        turn = fold.number * _TUNING_EVERY // self.folds.count(scheme)
        own = self._planner.tuned_earlier(plan, (plan.slot.day.month - turn) % _TUNING_EVERY)
        credits_satellite = plan.slot.day >= self._since and (scheme == DISTANCE or self.folds.are_one)
        return Trial(own, fold, _without_aod(self._workspace, own) if credits_satellite else None)

    def _key(self, scheme: str, trial: Trial) -> str:
        """A digest of all that its estimates depend on."""
        plan = trial.plan
        months = month_start(plan.window[0]), month_end(plan.window[1])
        tuning = tuning_key(plan.tuning, trial.fold)
        return digest([_METHOD, self._schemes(scheme), plan.fingerprint.key, tuning, trial.fold.key_in(months)])

    def _schemes(self, scheme: str) -> list[str]:
        return [DISTANCE, SITE] if self.folds.are_one else [scheme]

    def _batches(self, trials: list[Trial]) -> Iterator[list[Trial]]:
        size = np.clip(_MONITORS_A_JOB // max(len(self.folds.on_map), 1), 1, _MOST_TRIALS_A_JOB)
        for _, group in groupby(trials, lambda trial: self._is_mapped(trial.plan)):
            alike = list(group)
            yield from (alike[start : start + size] for start in range(0, len(alike), size))

    def _job(self, batch: list[Trial]) -> Scoring:
        table = self._matcher.training_table(batch[0].plan.window[0], batch[-1].plan.window[1])
        tuned = [
            (
                trial,
                {
                    each: tuning
                    for plan in trial.plans
                    for each, tuning in self._tuner.tunings(plan, trial.fold).items()
                },
            )
            for trial in batch
        ]
        return Scoring(self._workspace.grid, tuned, table, self.folds.on_map)

    def _save(self, scheme: str, batch: list[Trial], rows: pd.DataFrame, stored: dict[Slot, set[str]]) -> None:
        """A slot forgets the trials of folds that have since changed, whose rows these may replace."""
        scored = []
        for slot, own in groupby(batch, lambda trial: trial.plan.slot):
            plan = self._plan(slot)
            assert isinstance(plan, MapPlan)
            new = list(own)
            possible = {
                self._key(each, trial): trial for each in (DISTANCE, SITE) for trial in self._trials(each, plan)
            }
            stored[slot] = (stored.get(slot, set()) & possible.keys()) | {self._key(scheme, trial) for trial in new}
            trials = [possible[key] for key in stored[slot]]
            plans = [(each, trial.fold) for trial in trials for each in trial.plans]
            tunings = {tuning_key(tuning, fold) for each, fold in plans for tuning in (each.tuning, each.baseline)}
            withheld = [name for trial in new for name in trial.fold.station_ids]
            scored.append(scores.Scored(slot, plan.fingerprint.key, stored[slot], tunings, withheld))
        scores.save_rows(self._workspace.db, self._schemes(scheme), scored, rows)


def _without_aod(workspace: Workspace, plan: MapPlan) -> MapPlan | None:
    """The same map without the satellite. None where it has no AOD, or its settings cannot do without."""
    tuning = plan.tuning
    if "aod" not in tuning.covariates:
        return None
    covariates = tuple(name for name in tuning.covariates if name != "aod")
    if not (covariates or model_class(tuning.model).tolerates_gaps):
        return replace(plan, tuning=plan.baseline)
    try:
        make_model(tuning.model, covariates, **workspace.settings.model.parameters)
    except UsageError:
        return None
    fingerprint = Fingerprint.of("tuning without AOD", tuning.fingerprint.method, of=tuning.fingerprint.inputs)
    return replace(plan, tuning=replace(tuning, covariates=covariates, fingerprint=fingerprint))
