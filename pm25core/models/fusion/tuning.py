"""What the model learns from months of readings: the features' scales, the trend, and its two fields' kernels."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from pm25core.arrays import share_in_means
from pm25core.models.fusion.calibration import Calibration, calibrate
from pm25core.models.fusion.features import Knots
from pm25core.models.fusion.held_out import Learned, hold_out
from pm25core.models.fusion.indirect import Conversion
from pm25core.models.fusion.trend import fit_trend
from pm25core.models.fusion.window import FeatureTrend, Window
from pm25core.models.gaussian.kernel import Kernel
from pm25core.models.gaussian.likelihood import (
    SPATIAL_PARAMETERS,
    Sample,
    first_guess,
    fit_kernel,
    tuning_samples,
    without_events,
)
from pm25core.models.search import evenly

# Neighbouring windows share most of their days, so a few hold all that is known of what persists.
_FEW_WINDOWS = 16
_LEAST_HAZY_WINDOWS = 10
# Monitors are held out on as many days, within these bounds, as have so many readings.
_HELD_OUT_DAYS = (45, 120)
_HELD_OUT_READINGS = 1500
# Where the search starts, and so the centres of its priors: weather lasts a day or two; a unit of a feature is like
# 0.15 of the range; a day's slope has a hundredth of the sill as its variance.
_START_MEMORY_DAYS = 1.5
_START_STRETCH = 0.15
_SILL_PER_SLOPE = 100
# Each kernel's name in `model.parameters`, which users copy into their settings.
_PARAMETER_NAMES = {"persistent": "lasting", "transient": "passing", "unmonitored": "unmonitored", "kriging": "kriging"}


@dataclass(frozen=True)
class Tuned:
    knots: list[Knots]
    trend: FeatureTrend
    persistent: Kernel  # of u
    transient: Kernel  # of v
    unmonitored: Kernel  # of v, at a time that has no reading
    calibration: Calibration
    conversions: dict[str, Conversion]  # by kind of indirect reading
    kriging: Kernel  # of each day's monitors alone
    weight: float  # of the fused fields, beside kriging
    persistent_share: float  # of the variance of kriging's errors

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Tuned":
        def fields(name: str) -> dict[str, Any]:
            return {
                key: tuple(value) if isinstance(value, list) else value for key, value in values.get(name, {}).items()
            }

        kernels = {field: Kernel(**fields(name)) for field, name in _PARAMETER_NAMES.items()}
        return cls(
            values["knots"],
            FeatureTrend(**fields("trend")),
            calibration=Calibration(**fields("calibration")),
            conversions={kind: Conversion(**each) for kind, each in fields("conversions").items()},
            weight=float(values["weight"]),
            persistent_share=float(values["persistent_share"]),
            **kernels,
        )

    def to_json(self) -> dict[str, Any]:
        return {_PARAMETER_NAMES.get(field, field): value for field, value in asdict(self).items()}


def tune(
    windows: list[Window],
    knots: list[Knots],
    conversions: dict[str, Conversion],
    daily: Kernel,
    without: Collection[str],
) -> Tuned:
    """The trend first, then each kernel on what the trend leaves, and last the weight and the intervals.

    `daily` is the kernel of kriging.
    """
    robust = "doubt" not in without
    # PM10 differs from place to place in other ways than PM2.5 does, so the trend comes from monitors alone.
    direct = [window.only(window.direct) for window in windows]
    trend, leanings = fit_trend(direct, daily, robust)
    if "trend" in without:
        zeros = (0.0,) * len(knots)
        trend = replace(trend, slopes=zeros, growth=zeros)
        leanings = None
    few = [windows[position] for position in evenly(len(windows), _FEW_WINDOWS)]
    if "local_effects" not in without and len(windows) > 1:
        static = set.intersection(*(direct[at].static_features() for at in evenly(len(windows), _FEW_WINDOWS)))
        trend = replace(trend, static=tuple(sorted(static)))
    # The kernels take every reading as equally noisy.
    precise = [window.only(window.passing_noise == 0) for window in windows]
    decomposed = cache(lambda position: precise[position].decompose(trend, without))
    site_means = tuning_samples([decomposed(position).persistent for position in evenly(len(windows), _FEW_WINDOWS)])
    persistent = _fit_persistent(without_events(site_means, daily) if robust else site_means, len(trend.static))
    levels = np.array([window.level for window in windows])
    # The errors that matter are made in haze, so the transient kernel suits those days.
    hazier_half = np.sort(np.argsort(-levels, kind="stable")[: max(len(windows) // 2, _LEAST_HAZY_WINDOWS)])
    samples = tuning_samples([decomposed(position).transient for position in hazier_half])
    transient, start = _fit_transient(
        without_events(samples, daily) if robust else samples, levels, len(knots), without
    )

    count = np.clip(_HELD_OUT_READINGS / np.mean([window.at_time.sum() for window in direct]), *_HELD_OUT_DAYS)
    days = [
        (windows[at], decomposed(at) if windows[at] is precise[at] else windows[at].decompose(trend, without))
        for at in evenly(len(windows), int(count))
    ]
    held_out = hold_out(days, Learned(trend, leanings, persistent, transient, daily))
    weight = 1.0 if "kriging" in without else held_out.weight(trend)
    calibration = Calibration()
    if "calibration" not in without:
        calibration = calibrate(held_out.measured, held_out.mixed(weight), trend.typical_level)
    mean, variance, _ = held_out.kriged
    persistent_share = share_in_means((held_out.measured - mean) / np.sqrt(variance), held_out.site_of)

    trend = replace(trend, unmonitored=tuple(weight * slope for slope in trend.unmonitored))
    # At a time without readings, the level is as uncertain as the covariates and the nearest days leave it.
    of_levels = Kernel(start.level, sill=0, range_km=1, nugget=start.level / 100, memory_days=start.memory_days)
    samples = [window.unexplained_levels(trend) for window in few]
    of_levels = fit_kernel(samples, of_levels, ["level", "memory_days"], rescale=False)
    unmonitored = replace(transient, level=of_levels.level, memory_days=of_levels.memory_days)
    kernels = persistent, transient, unmonitored
    return Tuned(knots, trend, *kernels, calibration, conversions, daily, weight, persistent_share)


def _fit_persistent(samples: list[Sample], count: int) -> Kernel:
    """The kernel of u, in which places that are alike in `count` static features are nearer."""
    start = replace(first_guess(samples), stretch=(_START_STRETCH,) * count, slopes=(0.0,) * count)
    return fit_kernel(samples, start, [*SPATIAL_PARAMETERS, *(["stretch"] if count else [])])


def _fit_transient(
    samples: list[Sample], levels: np.ndarray, count: int, without: Collection[str]
) -> tuple[Kernel, Kernel]:
    """The kernel of v for `count` features, and where its search began."""
    guess = first_guess(samples)
    start = replace(
        guess,
        level=max(float(levels.var()), guess.sill),
        memory_days=_START_MEMORY_DAYS,
        stretch=(0.0,) * count,
        slopes=(0.0,) * count,
    )
    free = ["level", "memory_days", *SPATIAL_PARAMETERS]
    if count and "local_effects" not in without:
        start = replace(start, stretch=(_START_STRETCH,) * count, slopes=(start.sill / _SILL_PER_SLOPE,) * count)
        free += ["stretch", "slopes"]
    return fit_kernel(samples, start, free), start
