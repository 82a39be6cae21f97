"""Tuning over ladders of candidate values, keeping every score for the diagnostics."""

from collections.abc import Callable, Sequence

import numpy as np


def ladder(low: float, high: float, ratio: float = 1.4) -> list[float]:
    """Values from `low` to `high`, each about `ratio` times the last, to three significant digits."""
    steps = max(int(np.ceil(np.log(high / low) / np.log(ratio))), 0) + 1
    return [float(f"{value:.3g}") for value in np.geomspace(low, max(low, high), steps)]


def descend(score: Callable[..., float], ladders: Sequence[Sequence[float]]) -> tuple[float, ...]:
    """The best values found by a coarse sweep of each ladder, then single steps until none helps."""
    scores: dict[tuple[int, ...], float] = {}

    def values(rungs: tuple[int, ...]) -> tuple[float, ...]:
        return tuple(options[rung] for options, rung in zip(ladders, rungs, strict=True))

    def scored(rungs: tuple[int, ...]) -> float:
        if rungs not in scores:
            scores[rungs] = score(*values(rungs))
        return scores[rungs]

    def best_along(start: tuple[int, ...], axis: int, rungs: Sequence[int]) -> tuple[int, ...]:
        moves = [(*start[:axis], rung, *start[axis + 1 :]) for rung in rungs if 0 <= rung < len(ladders[axis])]
        return min([start, *moves], key=scored)

    best = tuple(len(options) // 2 for options in ladders)
    for axis, options in enumerate(ladders):
        best = best_along(best, axis, range(0, len(options), 3))
    while True:
        before = best
        for axis in range(len(ladders)):
            best = best_along(best, axis, (best[axis] - 1, best[axis] + 1))
        if best == before:
            return values(best)


def narrow(score: Callable[[float], float], low: float, best: float, high: float, whole: bool) -> None:
    """Golden-section steps around the best of three scored values, down to 1% or to whole numbers."""
    while high - low > max(0.01 * best, 2 * whole):
        trial = best + 0.382 * (high - best if high - best > best - low else low - best)
        trial = float(round(trial)) if whole else trial
        if score(trial) < score(best):
            best, trial = trial, best
        low, high = (trial, high) if trial < best else (low, trial)


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` positions spread evenly over `count`."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))
