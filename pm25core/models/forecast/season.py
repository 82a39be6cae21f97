"""Where the level of the air is heading: what the season and the longer past add to the last month's mean.

One network has too few seasons to learn this from, so the weights are fixed. They were fitted to the regions
of docs/accuracy.md. A mean takes what days there are, so a short history gives next to no shift.
"""

import numpy as np

from pm25core.arrays import quotients, trailing_mean, zero_in_gaps

# Of the mean logarithm of so many days, less the month's. A fortnight's level lasts, and a few days' overshoots; the
# half-year against the year says which way the seasons are turning.
_TRAILING = {4: -0.1, 14: 0.35, 180: -0.35, 365: 0.35}
_OTHER_YEARS = 0.65
_YEAR = 365
_YEARS = 3
_AROUND_DAYS = 30  # on each side of the date
_LEAST_DAYS = 15  # of those
# A year of wildfire, or a monitor that has moved, says little of this one.
_MOST_FROM_OTHER_YEARS = 0.5


def seasonal_shift(logs: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(days, sites): what to add to the logarithm of the month's mean. `usual` is the month's mean of `logs`."""
    shift = sum(weight * zero_in_gaps(trailing_mean(logs, days) - usual) for days, weight in _TRAILING.items())
    gap = np.clip(_in_other_years(logs) - usual, -_MOST_FROM_OTHER_YEARS, _MOST_FROM_OTHER_YEARS)
    return shift + _OTHER_YEARS * zero_in_gaps(gap)


def _in_other_years(logs: np.ndarray) -> np.ndarray:
    """The mean of the weeks around each date, in the years before."""
    span = 2 * _AROUND_DAYS + 1
    days = np.minimum(np.arange(1, len(logs) + 1), span)[:, None] * trailing_mean(np.isfinite(logs) * 1.0, span)
    weeks = np.where(days >= _LEAST_DAYS, trailing_mean(logs, span), np.nan)
    years = np.full((_YEARS, *logs.shape), np.nan)
    for back, year in enumerate(years, start=1):
        lag = back * _YEAR - _AROUND_DAYS
        year[lag:] = weeks[:-lag]
    return quotients(np.nansum(years, axis=0), np.isfinite(years).sum(axis=0))
