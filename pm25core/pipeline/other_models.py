"""The latest days mapped by other models, to be seen beside the published maps."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np

from pm25core.errors import CannotFit
from pm25core.pipeline.catalogue import Catalogue
from pm25core.pipeline.estimating import SlotEstimator, Tuner
from pm25core.pipeline.matching import Matcher
from pm25core.pipeline.planning import MapPlan, Planner
from pm25core.pipeline.rasters import Mapped, Screen, Wanted
from pm25core.pipeline.targets import TargetSampler
from pm25core.pipeline.workspace import Workspace
from pm25core.store.mapfiles import MapImage


def other_models_maps(
    workspace: Workspace, screen: Screen, catalogue: Catalogue, maps: list[Mapped]
) -> Iterator[Wanted]:
    settings = workspace.settings
    names = [name for name in dict.fromkeys(settings.comparison.mapped_models) if name != settings.model.name]
    latest = [
        each.slot for each in maps if each.slot.day > maps[-1].slot.day - timedelta(settings.comparison.mapped_days)
    ]
    for name in names if latest and settings.comparison.months else ():
        model = settings.model.model_copy(update={"name": name, "parameters": {}})
        other = replace(workspace, settings=settings.model_copy(update={"model": model}))
        matcher = Matcher(other, catalogue)
        planner, tuner = Planner(other, catalogue), Tuner(other, matcher)
        for plan in map(planner.plan, latest):
            if isinstance(plan, MapPlan) and plan.tuning.model == name:
                make = partial(_map, other, screen, matcher, tuner, plan)
                yield Wanted("model", f"{name} {plan.slot.key}", plan.fingerprint, make, plan.tuning.fingerprint)


def _map(workspace: Workspace, screen: Screen, matcher: Matcher, tuner: Tuner, plan: MapPlan) -> MapImage:
    targets = TargetSampler(workspace, matcher, screen.cells).of(plan).at(slice(None))
    try:
        estimates = SlotEstimator(tuner.tunings(plan), plan, matcher.table(*plan.span)).estimate(targets)
    except CannotFit:
        return screen.image({"pm25": np.full(len(targets), np.nan)})
    return screen.image({str(name): values.to_numpy() for name, values in estimates.items()})
