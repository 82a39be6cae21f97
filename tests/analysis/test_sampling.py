"""Samples of days, beside scoring every day."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.analysis.sampling import Design
from pm25core.analysis.uncertainty import lasting_share

FOLDS = 10
YEAR = pd.date_range("2019-01-01", "2019-12-31")
TRIALS = pd.MultiIndex.from_product([YEAR, range(FOLDS)], names=["day", "fold"]).to_frame(index=False)


def included(design, rows=TRIALS):
    return design.includes(rows["day"].to_numpy(), rows["fold"].to_numpy(), FOLDS)


def held_out(seed, days):
    """Three monitors a fold. Errors are larger in some folds, months and trials, and the model's gain varies too."""
    random = np.random.default_rng(seed)
    trials = TRIALS[: days * FOLDS]
    of_month = random.lognormal(0, 0.15, (2, FOLDS, 13))[:, trials["fold"], trials["day"].dt.month]
    size = (1 + trials["fold"].to_numpy() / 5) * random.lognormal(0, 0.3, len(trials)) * of_month[0]
    rows = trials.assign(size=size, ratio=0.9 * of_month[1]).iloc[np.arange(len(trials)).repeat(3)]
    baseline = rows["size"] * random.normal(size=len(rows))
    return rows.assign(
        measured=0.0, baseline=baseline, estimate=rows["ratio"] * baseline + random.normal(size=len(rows))
    )


def figures(rows):
    own, baseline = (np.sqrt((rows[name] ** 2).mean()) for name in ("estimate", "baseline"))
    return np.array([own, 1 - own / baseline])


@given(st.integers(1, 9), st.integers(1, 4))
def test_a_larger_sample_holds_a_smaller_one_and_every_fold_has_its_share(tenths, every):
    chosen = included(Design(tenths / 10, every))
    assert included(Design((tenths + 1) / 10, every))[chosen].all()
    assert TRIALS.assign(chosen=chosen).groupby("fold")["chosen"].mean().tolist() == pytest.approx(
        [tenths / 10 / every] * FOLDS, abs=0.025
    )


def test_no_day_is_missed_and_no_schedule_is_favoured():
    chosen = TRIALS[included(Design(0.2))]
    assert set(chosen.groupby("day").size().reindex(YEAR)) == {2}
    first_fold = chosen.loc[chosen["fold"] == 0, "day"].dt.day_of_year
    for period in (3, 6, 7):
        assert (first_fold % period).value_counts(normalize=True).max() < 1.3 / period


@pytest.mark.parametrize(("design", "days"), [(Design(0.2), 90), (Design(0.6), 90), (Design(0.2, 4), 365)])
def test_the_margins_hold_the_figures_of_every_day_about_nine_times_in_ten(design, days):
    held = []
    for seed in range(300):
        rows = held_out(seed, days)
        sample = rows[included(design, rows)]
        held.append(np.abs(figures(sample) - figures(rows)) <= design.margins(sample))
    assert np.mean(held, axis=0).tolist() == pytest.approx([0.9, 0.9], abs=0.08)


def test_a_sample_grows_until_the_gain_is_known_and_every_day_leaves_no_margin():
    rows = held_out(0, 90)
    small = Design(0.1)
    larger = small.enlarged(rows[included(small, rows)])
    assert small.margins(rows[included(small, rows)]).gain > 0.02
    assert larger.margins(rows[included(larger, rows)]).gain == pytest.approx(0.01, abs=0.005)
    assert Design().margins(rows) == (0, 0)
    assert Design().enlarged(rows) == Design()


@pytest.mark.parametrize("days", [4, 60])
def test_the_share_of_error_that_lasts_does_not_depend_on_how_many_days_were_scored(days):
    random = np.random.default_rng(0)
    errors = random.normal(0, 0.3**0.5, (1500, 1)) + random.normal(0, 0.7**0.5, (1500, days))
    rows = pd.DataFrame({"station_id": np.arange(1500).repeat(days), "estimate": errors.ravel()})
    assert lasting_share(rows.assign(measured=0, lower=0, upper=1)) == pytest.approx(0.3, abs=0.03)
