"""What the model learns from months of readings: the features' scales, the trend, and its two fields' kernels."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pm25core.models.fusion.features import Knots
from pm25core.models.fusion.trend import fit_trend
from pm25core.models.fusion.window import Trend, Window
from pm25core.models.gaussian.kernel import Kernel
from pm25core.models.gaussian.likelihood import PLAIN, first_guess, fit_kernel, fit_plain_kernel, tuning_sets
from pm25core.models.search import evenly

_FEW_WINDOWS = 16
_LEAST_HAZY_WINDOWS = 10


@dataclass(frozen=True)
class Tuned:
    knots: list[Knots]
    trend: Trend
    lasting: Kernel
    passing: Kernel
    unmonitored: Kernel  # the passing one, for a time that has no reading

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Tuned":
        def fields(name: str) -> dict[str, Any]:
            return {key: tuple(value) if isinstance(value, list) else value for key, value in values[name].items()}

        kernels = (Kernel(**fields(name)) for name in ("lasting", "passing", "unmonitored"))
        return cls(values["knots"], Trend(**fields("trend")), *kernels)


def tune(windows: list[Window], knots: list[Knots], without: Collection[str]) -> Tuned:
    trend, none = fit_trend(windows), (0.0,) * len(knots)
    if "trend" in without:
        trend = replace(trend, slopes=none, growth=none)

    few = evenly(len(windows), _FEW_WINDOWS)
    lasting = fit_plain_kernel(tuning_sets([windows[at].split(trend, without).lasting for at in few]))
    # The errors that matter are made in haze, so the kernel is made to suit the hazier half of the days.
    levels = np.array([window.level for window in windows])
    hazy = np.sort(np.argsort(-levels, kind="stable")[: max(len(windows) // 2, _LEAST_HAZY_WINDOWS)])
    sets = tuning_sets([windows[at].split(trend, without).passing for at in hazy])
    start, free = first_guess(sets), ["level", "memory_days", *PLAIN]
    start = replace(start, level=max(float(levels.var()), start.sill), memory_days=1.5, stretch=none, slopes=none)
    if knots and "local_effects" not in without:
        start = replace(start, stretch=(0.15,) * len(knots), slopes=(start.sill / 100,) * len(knots))
        free += ["stretch", "slopes"]
    passing = fit_kernel(sets, start, free)
    start = Kernel(start.level, sill=0, range_km=1, nugget=start.level / 100, memory_days=start.memory_days)
    missed = fit_kernel([windows[at].unexplained_levels(trend) for at in few], start, ["level", "memory_days"], False)
    return Tuned(knots, trend, lasting, passing, replace(passing, level=missed.level, memory_days=missed.memory_days))
