from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25core.periods import period_of
from pm25core.standards import load_standard, standard_names
from pm25core.standards.completeness import is_complete
from pm25core.standards.verdict import FIGURES, Record, judge_by_sites, judge_year
from tests.support.region import make_workspace, ok, pm25, query, set_setting, write_days
from tests.support.shared import ROOT


@pytest.mark.parametrize(
    ("standard", "day", "value", "category", "exceeds"),
    [
        ("cn", date(2026, 2, 28), 75.4, "Good", False),
        ("cn", date(2026, 3, 1), 60.5, "Good", False),
        ("cn", date(2026, 3, 1), 61, "Lightly polluted", True),
        ("us", date(2025, 1, 1), 9.09, "Good", False),
        ("us", date(2025, 1, 1), np.float32(9.1), "Moderate", False),
        ("us", date(2025, 1, 1), 35.49, "Moderate", False),
        ("us", date(2025, 1, 1), 35.5, "Unhealthy for sensitive groups", True),
        ("eu", date(2025, 1, 1), 15.4, "Fair", False),
        ("eu", date(2025, 1, 1), 50, "Moderate", True),
        ("eu", date(2025, 1, 1), 141, "Extremely poor", True),
        ("in", date(2024, 1, 1), 60.5, "Moderately polluted", True),
    ],
)
def test_a_day_is_judged_by_the_edition_in_force_with_its_rounding(standard, day, value, category, exceeds):
    edition, values = load_standard(standard).edition_on(day), np.array([value])
    assert edition.categories[edition.category_of(values)[0]].name_in("en") == category
    assert edition.exceeds_daily_limit(values)[0] == exceeds


@given(st.sampled_from(standard_names()), st.floats(-10, 5000))
def test_every_concentration_has_a_category_and_a_gap_has_none(standard, value):
    for edition in load_standard(standard).editions:
        known, gap = edition.category_of(np.array([value, np.nan]))
        assert 0 <= known < len(edition.categories) and gap == -1


@pytest.mark.parametrize(
    ("standard", "year", "days", "complies"),
    [
        ("us", 2025, [9.09] * 365, True),
        ("us", 2025, [9.1] * 274 + [9.0] * 91, False),  # a year's mean is rounded, where a day's is cut
        ("eu", 2030, [26] * 18 + [5] * 347, True),
        ("eu", 2030, [26] * 19 + [5] * 346, False),
        ("eu", 2029, [40] * 100 + [5] * 265, True),
    ],
)
def test_a_year_is_judged_in_the_form_of_its_standard(standard, year, days, complies):
    assert judged(standard, pd.Series(days, pd.date_range(f"{year}-01-01", periods=365)))["complies"] == complies


def judged(name, samples, **options):
    """The last year of one site's samples."""
    standard, last = load_standard(name), samples.index[-1].date()
    days, values = samples.index.to_numpy("datetime64[D]"), samples.to_numpy(float)[:, None]
    return judge_year(
        Record(days, {"day": values}, **options), last.year, standard.edition_on(last), standard.completeness
    ).iloc[0]


def year_of(level, year=2025, every=1):
    return pd.Series(float(level), pd.date_range(f"{year}-01-01", f"{year}-12-31")[::every])


@pytest.mark.parametrize(("every", "nth"), [(1, 8), (3, 3), (6, 2)])
def test_the_us_percentile_is_the_nth_highest_day_by_table_1_of_appendix_n(every, nth):
    samples = year_of(5, every=every)
    samples.iloc[:nth] = 38
    assert judged("us", samples)[["daily_percentile", "complies"]].tolist() == [38, 0]
    samples.iloc[0] = 5
    assert judged("us", samples)[["daily_percentile", "complies"]].tolist() == [5, 1]


def test_a_us_year_needs_three_quarters_of_the_scheduled_days_in_each_quarter():
    sampler = year_of(5, every=3)  # 30 days fall in the first quarter
    assert judged("us", sampler[7:])["complies"] == 1 and np.isnan(judged("us", sampler[8:])["complies"])
    assert np.isnan(judged("us", year_of(5)[23:])["complies"])  # 94% of the year, and 67 of 90 days
    at_random = year_of(5).sample(122, random_state=0).sort_index()
    assert np.isnan(judged("us", at_random)["complies"])


def test_a_sampler_that_misses_every_other_sample_does_not_pass_for_a_sparser_one():
    august = period_of(date(2025, 8, 1), "month")
    thirds, sixths = year_of(5, every=3), year_of(5, every=6)
    samplers = pd.concat([pd.concat([thirds[:"2025-07"], sixths["2025-08":]]), sixths], axis="columns", sort=True)
    rule = load_standard("us").completeness
    assert is_complete(samplers.index.to_numpy(), samplers.notna().to_numpy(), august, rule, True).tolist() == [
        False,
        True,
    ]


def test_a_us_annual_mean_weights_the_quarters_equally():
    samples = pd.concat([year_of(20)[:90:3], year_of(6)[90:]])  # the plain mean is 7.4
    assert judged("us", samples)[["annual_mean", "complies"]].tolist() == [9.5, 0]


def test_three_us_years_give_design_values_which_decide():
    years = [year_of(level, year) for year, level in ((2023, 7.2), (2024, 8.3), (2025, 9.5))]
    for samples, high in zip(years, (30.1, 33.3, 38.0), strict=True):
        samples.iloc[:8] = high  # 2025: (8 × 38 + 82 × 9.5) / 90 = 12.03, and (12.03 + 3 × 9.5) / 4 = 10.13
    assert judged("us", pd.concat(years)).tolist()[:5] == [10.1, 38, 8.9, 34, 1]
    assert np.isnan(judged("us", pd.concat(years)[40:])["annual_design_value"])


def test_india_needs_104_samples_through_the_year_and_forbids_two_exceedances_in_a_row():
    year = year_of(30)
    samples = year[year.index.day_of_week.isin([0, 3])].copy()
    assert len(samples) == 104 and judged("in", samples)["complies"] == 1
    assert np.isnan(judged("in", samples[1:])["complies"]) and np.isnan(judged("in", year[:150])["complies"])
    samples.iloc[[10, 12]] = 70
    assert judged("in", samples)["complies"] == 1
    samples.iloc[[11, 12]] = 70, 30
    assert judged("in", samples)["complies"] == 0


def test_a_us_quarters_capture_is_rounded_to_a_whole_per_cent():
    year = year_of(5)  # the second quarter has 91 days
    assert judged("us", year.drop(year.index[100:123]))["complies"] == 1  # 68 of them, 74.7%
    assert np.isnan(judged("us", year.drop(year.index[100:124]))["complies"])


def test_an_incomplete_us_year_counts_in_a_design_value_if_it_is_itself_over_the_limit():
    means = pd.concat([year_of(9.4, 2023)[40:], year_of(7, 2024), year_of(9.3, 2025)])
    assert judged("us", means)[["annual_design_value", "complies"]].tolist() == [8.6, 1]
    years = [year_of(5, 2023)[40:].copy(), year_of(5, 2024), year_of(5, 2025)]
    for samples, high in zip(years, (40, 20, 37), strict=True):
        samples.iloc[:8] = high
    assert judged("us", pd.concat(years))[["daily_design_value", "complies"]].tolist() == [32, 1]


def test_a_us_year_that_is_running_or_lacks_a_quarter_fails_only_where_it_must():
    years = pd.concat([year_of(8, 2023), year_of(8, 2024), year_of(8, 2025)[:10]])
    years["2025-01-01"] = 95
    assert judged("us", years, last_day=date(2025, 1, 10)).isna().all()
    assert np.isnan(judged("us", year_of(9.4)[:288])["complies"])
    assert judged("us", year_of(12.5)[:273])[["annual_mean", "complies"]].tolist() == [12.5, 0]


def test_a_year_that_is_not_over_can_only_have_failed():
    assert judged("eu", year_of(27)[:320])["complies"] == 0
    for level, complies in ((10, -1), (27, -1), (40, 0)):
        assert judged("eu", year_of(level)[:320], as_of=date(2025, 11, 16)).fillna(-1)["complies"] == complies


def test_us_days_that_are_left_out_still_count_as_sampled():
    samples = year_of(5)
    days, taken = samples.index.to_numpy("datetime64[D]"), np.ones((365, 1), bool)
    values = samples.mask(samples.index.month == 8).to_numpy()[:, None]
    us = load_standard("us")
    verdicts = [
        judge_year(Record(days, {"day": values}, credited=each), 2025, us.editions[-1], us.completeness)
        for each in (taken, None)
    ]
    assert [each["complies"].fillna(-1).item() for each in verdicts] == [1, -1]


@pytest.mark.parametrize(("samples", "over", "complies"), [(350, 7, 1), (350, 8, 0), (349, 7, 0), (351, 7, 1)])
def test_india_lets_two_per_cent_of_the_samples_exceed(samples, over, complies):
    year = year_of(30)[:samples].copy()
    year.iloc[: 2 * over : 2] = 70
    assert judged("in", year)["complies"] == complies


def test_an_incomplete_year_fails_only_where_its_data_are_conclusive():
    assert judged("eu", year_of(70)[:304])[["annual_mean", "complies"]].tolist() == [70, 0]
    assert judged("eu", year_of(30)[:304]).isna().all()
    year = year_of(5, 2030)[:300].copy()
    year.iloc[:19] = 26
    assert judged("eu", year)["complies"] == 0 and np.isnan(judged("eu", year[1:])["complies"])


@given(st.sampled_from(["cn", "eu", "who"]), st.integers(0, 2**32 - 1), st.floats(2, 90), st.integers(30, 300))
def test_no_missing_days_could_overturn_an_incomplete_years_verdict(name, seed, level, kept):
    random = np.random.default_rng(seed)
    year = year_of(level, 2031) * random.lognormal(0, 0.6, 365)
    part = year.sample(kept, random_state=random).sort_index()
    clean_rest = part.reindex(year.index, fill_value=0.1)
    assert judged(name, part)["complies"] != 0 or judged(name, clean_rest)["complies"] == 0 or kept >= 0.75 * 365


@pytest.mark.parametrize(("sites", "place"), [([1, 1], 1), ([1, 0], 0), ([0, None], 0), ([1, None], -1)])
def test_a_place_meets_the_standard_only_if_every_monitor_does(sites, place):
    rows = pd.DataFrame(
        {"city": "a", "complies": pd.array(sites, "boolean"), "breach": np.nan, **dict.fromkeys(FIGURES, 15.0)}
    )
    verdict = judge_by_sites(rows, ["city"]).fillna(-1).iloc[0]
    assert (verdict["complies"], verdict["annual_mean"]) == (place, 15 if place >= 0 else -1)


def test_chinas_annual_mean_keeps_a_decimal_from_2026():
    assert [judged("cn", year_of(*each))["complies"] for each in ((35.3, 2025), (30.3, 2027))] == [1, 0]


def own_standard():
    """The example in the manual."""
    return (ROOT / "docs/standards.md").read_text(encoding="utf-8").split("```toml\n")[1].split("```")[0]


def test_a_users_own_standard_moves_into_the_workspace_and_its_snapshot(tmp_path):
    (tmp_path / "ours.toml").write_text(own_standard(), encoding="utf-8-sig")
    folder = make_workspace(tmp_path, "--standard", tmp_path / "ours.toml", "--model", "idw")
    (tmp_path / "ours.toml").unlink()
    write_days(folder / "inbox", range(2))
    ok("run", folder)
    (folder / "standard.toml").unlink()
    ok("export", folder, "cities", "--from", "2020-03-01", "--to", "2020-03-02", "--out", tmp_path / "cities.csv")
    table = pd.read_csv(tmp_path / "cities.csv")
    assert table["edition"].tolist() == ["City target 2020"] * 2 and table["days_over"].tolist() == [2, 2]
    assert table.filter(like="area_share_").shape[1] == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("up_to = inf", "up_to = 500", "must be inf"),
        ("daily_limit", "dayly_limit", "dayly_limit"),
        ("#", "red;", "TOML"),
    ],
)
def test_a_faulty_standard_is_refused_with_its_cause(workspace, old, new, cause):
    (workspace / "ours.toml").write_text(f"# ours\n{own_standard()}".replace(old, new), encoding="utf-8")
    set_setting(workspace, 'standard = "cn"', 'standard = "ours.toml"')
    result = pm25("run", workspace)
    assert result.status == 2 and cause in " ".join(result.output.split())


@pytest.mark.parametrize(("standard", "first_day"), [("us", (24, 11.0)), ("who", (23, 10.0))])
def test_a_us_day_runs_in_standard_time_also_in_summer(tmp_path, standard, first_day):
    folder = make_workspace(tmp_path, "--standard", standard, timezone="America/New_York")
    hours = pd.date_range("2020-07-01 05:00", periods=24, freq="h").strftime("%FT%RZ")
    rows = pd.DataFrame({"station_id": "a", "lon": 116.2, "lat": 35.2, "time": hours, "pm25": [9, 11] * 11 + [10, 34]})
    rows.to_csv(tmp_path / "hours.csv", index=False)
    ok("ingest", folder, tmp_path / "hours.csv")
    assert query(folder, "SELECT hours, pm25 FROM station_days ORDER BY day")[0] == first_day
