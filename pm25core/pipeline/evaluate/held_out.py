"""The one evaluation of the maps: their own steps, with a fold of stations withheld, on a sample of days.

The published score, the comparison of models and the list of missed monitors all read these trials. Each is made once.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import cache, partial
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25core.analysis.misses import MISSED_DAYS, SCORED_SHARE, short_of_days
from pm25core.analysis.sampling import Design
from pm25core.dates import Span, days_between, month_end, month_start
from pm25core.fingerprint import digest
from pm25core.models import BASELINE
from pm25core.models.splitters import DISTANCE, SITE
from pm25core.parallel import Workers
from pm25core.pipeline.evaluate.folds import choose_folds
from pm25core.pipeline.evaluate.scoring import Scoring, Trial
from pm25core.pipeline.maps.plan import MapPlan, planner_of, without_aod
from pm25core.pipeline.maps.tune import Tuner, tuning_key
from pm25core.pipeline.match.station_table import Matcher
from pm25core.slots import Slot
from pm25core.store import results, scores
from pm25core.workspace.open import Workspace

_METHOD = 3
# Each month that a fold is scored in costs a tuning. Over a longer span, it is scored in about so many.
_MONTHS_A_FOLD = 3
# A job's trials take about a second, so that scoring can soon give way.
_MONITORS_A_JOB = 6000
_MOST_TRIALS_A_JOB = 60
_NO_TRIALS = Design(0)
_ALL_TRIALS = Design()
_WITHOUT_AOD = "-aod"


class Sample(NamedTuple):
    rows: pd.DataFrame  # `HELD_OUT`, with each row's `slot` and `fold`
    design: Design


class Scorer:
    """Gives held-out estimates from the database, and makes those that it lacks."""

    def __init__(self, workspace: Workspace, matcher: Matcher, workers: Workers) -> None:
        self._workspace = workspace
        self._matcher = matcher
        self.workers = workers
        self._tuner = Tuner(workspace, matcher)
        self._plan = cache(planner_of(workspace, matcher).plan)
        self._maps = results.load_maps(workspace.db)
        months = workspace.settings.model.score_months
        self._since = month_start(max(self._maps).day, 1 - months) if self._maps and months else date.max
        self.folds = choose_folds(workspace, matcher)

    def score_maps(self) -> None:
        """Choose the sample that the published score rests on. The maps of an older method keep the rows they have."""
        db = self._workspace.db
        models = (self._workspace.settings.model.name, BASELINE)  # closed maps may be of another
        slots = [slot for slot, each in self._maps.items() if slot.day >= self._since and each.model in models]
        plans = [plan for slot in slots if isinstance(plan := self._plan(slot), MapPlan) and self._is_mapped(plan)]
        unscorable = list(set(slots) - {plan.slot for plan in plans})
        shares = {scheme: scores.sampled_shares(db, scheme, unscorable) for scheme in (DISTANCE, SITE)}

        def rows(scheme: str, design: Design) -> pd.DataFrame:
            self._make(scheme, self._trials(scheme, plans, design))
            whole = [*(plan.slot for plan in plans), *shares[scheme]]  # not those whose scoring was cut short
            return self._sampled(scheme, scores.load_rows(db, scheme, whole), design)

        samples = {}
        for scheme in (DISTANCE, SITE):
            most = Design(min(shares[scheme].values(), default=1.0))
            first = self._first_design(scheme, len(slots)) if plans else most
            samples[scheme] = _precise(first, partial(rows, scheme), most)
        self._score_for_misses([plan for plan in plans if plan.slot.day > slots[-1].day - timedelta(MISSED_DAYS)])
        scores.choose_sample(db, slots, {scheme: (each.rows, each.design.share) for scheme, each in samples.items()})

    def sample(self, scheme: str, span: Span) -> Sample:
        """Of any days. Those without a map of today's method are estimated in the same way, and not stored."""
        days = [day for day in days_between(*span) if day in self._matcher.reading_digests]
        planned = (self._plan(slot) for day in days for slot in self._matcher.catalogue.slots_on(day))
        plans = [plan for plan in planned if isinstance(plan, MapPlan)]
        mapped = [plan.slot for plan in plans if self._is_mapped(plan)]
        unmapped: list[pd.DataFrame] = []
        done = _NO_TRIALS

        def rows(design: Design) -> pd.DataFrame:
            nonlocal done
            unmapped.extend(self._make(scheme, self._trials(scheme, plans, design, done)))
            done = design
            stored = scores.load_rows(self._workspace.db, scheme, mapped)
            return self._sampled(scheme, pd.concat([stored, *unmapped], ignore_index=True), design)

        every = max(len({month_start(day) for day in days}) // _MONTHS_A_FOLD, 1)
        return _precise(self._first_design(scheme, len(plans), every), rows)

    def _score_for_misses(self, latest: list[MapPlan]) -> None:
        """Judging one monitor takes more of its days than judging the maps does, and all of a sampler's."""
        design = max(self._first_design(SITE, len(latest)), Design(SCORED_SHARE))
        self._make(SITE, self._trials(SITE, latest, design))
        doubted = short_of_days(scores.load_rows(self._workspace.db, SITE, [plan.slot for plan in latest]))
        self._make(SITE, [trial for trial in self._trials(SITE, latest) if doubted & set(trial.fold.station_ids)])

    def _first_design(self, scheme: str, slots: int, every: int = 1) -> Design:
        return Design.first(slots * len(self.folds.of_scheme[scheme]), slots * len(self.folds.on_map), every)

    def _sampled(self, scheme: str, rows: pd.DataFrame, design: Design) -> pd.DataFrame:
        numbers = self.folds.numbers(scheme, rows["station_id"])
        return rows.assign(fold=numbers)[design.includes(rows["day"].to_numpy(), numbers, self.folds.count(scheme))]

    def _is_mapped(self, plan: MapPlan) -> bool:
        return plan.slot in self._maps and self._maps[plan.slot].fingerprint == plan.fingerprint.key

    def _make(self, scheme: str, wanted: list[Trial]) -> list[pd.DataFrame]:
        """Make and store those that are missing. Returns the rows of unmapped slots, which are not stored."""
        stored = scores.scored_slots(self._workspace.db)
        trials = [trial for trial in wanted if not self._keys(scheme, trial) <= stored.get(trial.plan.slot, set())]
        to_tune = [(plan, trial.fold) for trial in trials for plan in trial.plans]
        self._tuner.prepare(to_tune, self.workers, "Tuning without the held-out monitors")
        unmapped = []
        for batch, rows in self.workers.each(list(self._batches(trials)), self._job, "Scoring on held-out monitors"):
            if self._is_mapped(batch[0].plan):
                self._save(scheme, batch, rows, stored)
            elif len(rows):
                unmapped.append(rows)
        return unmapped

    def _trials(
        self, scheme: str, plans: list[MapPlan], design: Design = _ALL_TRIALS, done: Design = _NO_TRIALS
    ) -> list[Trial]:
        """Those of `design` that are not `done`."""
        folds = self.folds.of_scheme[scheme]
        numbers = np.array([fold.number for fold in folds], int)
        trials: list[Trial] = []
        for plan in plans:
            turns = np.array([plan.slot.day], "datetime64[D]"), numbers, self.folds.count(scheme)
            chosen = design.includes(*turns) & ~done.includes(*turns)
            credits_satellite = plan.slot.day >= self._since and (scheme == DISTANCE or self.folds.are_one)
            blind = without_aod(self._workspace.settings, plan) if credits_satellite and chosen.any() else None
            trials += (Trial(plan, fold, blind) for fold in compress(folds, chosen))
        return trials

    def _keys(self, scheme: str, trial: Trial) -> set[str]:
        """One that was also made without AOD has a second key."""
        key = self._key(scheme, trial)
        return {key, key + _WITHOUT_AOD} if trial.without_aod else {key}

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
        tuned = []
        for trial in batch:
            tunings = [self._tuner.tunings(plan, trial.fold) for plan in trial.plans]
            tuned.append((trial, dict(ChainMap(*tunings))))
        return Scoring(self._workspace.grid, tuned, table, self.folds.on_map)

    def _save(self, scheme: str, batch: list[Trial], rows: pd.DataFrame, stored: dict[Slot, set[str]]) -> None:
        """A slot forgets the trials of folds that have since changed, whose rows these may replace."""
        scored = []
        for slot, own in groupby(batch, lambda trial: trial.plan.slot):
            plan = self._plan(slot)
            assert isinstance(plan, MapPlan)
            new = list(own)
            possible = {
                self._key(each, trial): trial for each in (DISTANCE, SITE) for trial in self._trials(each, [plan])
            }
            kept = {key for key in stored.get(slot, ()) if key.removesuffix(_WITHOUT_AOD) in possible}
            stored[slot] = kept.union(*(self._keys(scheme, trial) for trial in new))
            trials = [possible[key] for key in stored[slot] & possible.keys()]
            plans = [(each, trial.fold) for trial in trials for each in trial.plans]
            tunings = {tuning_key(tuning, fold) for each, fold in plans for tuning in (each.tuning, each.baseline)}
            withheld = [name for trial in new for name in trial.fold.station_ids]
            scored.append(scores.Scored(slot, plan.fingerprint.key, stored[slot], tunings, withheld))
        scores.save_rows(self._workspace.db, self._schemes(scheme), scored, rows)


def _precise(design: Design, rows_of: Callable[[Design], pd.DataFrame], most: Design = _ALL_TRIALS) -> Sample:
    """The first sample that tells the model from the baseline well enough, or the `most` that can be had."""
    design = design.within(most)
    rows = rows_of(design)
    while (enlarged := design.enlarged(rows).within(most)) != design:
        design = enlarged
        rows = rows_of(design)
    return Sample(rows, design)
