"""One evaluation, on a sample of days, that comes last, gives way and resumes."""

import shutil
import threading
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pm25core.analysis import sampling
from pm25core.pipeline import score
from pm25core.pipeline.evaluate import held_out, scoring
from pm25core.pipeline.run import run
from pm25core.store.layout import WAITING_LOCK
from pm25core.store.snapshot import open_snapshot
from pm25core.workspace import locks
from pm25core.workspace.open import open_workspace
from tests.support.region import STATIONS, make_workspace, ok, query, set_setting, write_days

pytestmark = pytest.mark.slow
DAYS = 31


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """March, with two instruments at the first site. Nothing is scored yet."""
    folder = make_workspace(tmp_path_factory.mktemp("mapped"), "--model", "idw")
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    set_setting(folder, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', '["ols"]')
    write_days(folder / "inbox", range(DAYS))
    twin = pd.concat(pd.read_csv(path, dtype={"station_id": str})[:1] for path in (folder / "inbox").glob("*.csv"))
    twin.assign(station_id="TWIN", lon=twin["lon"] + 0.0015, pm25=twin["pm25"] + 1).to_csv(folder / "inbox/twin.csv")
    run(folder, scoring=False)
    return folder


@pytest.fixture(scope="module")
def scored(mapped, tmp_path_factory):
    folder = shutil.copytree(mapped, tmp_path_factory.mktemp("scored") / "region")
    with pytest.MonkeyPatch.context() as patch:
        made = noting_trials(patch)
        run(folder)
    return folder, made


@pytest.fixture
def folder(mapped, tmp_path):
    return shutil.copytree(mapped, tmp_path / "region")


def noting_trials(monkeypatch, before_job=lambda made: None):
    made = Counter()
    plain = scoring.Scoring.__call__

    def noted(self):
        before_job(made)
        made.update((trial.plan.slot, trial.fold) for trial, _ in self.trials)
        return plain(self)

    monkeypatch.setattr(scoring.Scoring, "__call__", noted)
    return made


def test_the_maps_are_out_before_any_is_scored(mapped):
    snapshot = open_snapshot(mapped)
    assert len(snapshot.slots) == DAYS
    assert snapshot.scores == []


def test_the_comparison_has_the_maps_own_score_and_no_trial_is_made_twice(scored):
    folder, made = scored
    snapshot = open_snapshot(folder)
    compared = {each["model"]: (each["n"], each["rmse"]) for each in snapshot.comparison.results}
    for own in snapshot.scores[:2]:
        assert compared[own["model"]] == pytest.approx((own["n"], own["rmse"]))
    assert compared["ols"][0] == snapshot.scores[0]["n"]
    assert set(made.values()) == {1}
    assert run(folder).published is None


def test_a_sites_instruments_share_every_fold(scored):
    assert {("001" in fold.station_ids, "TWIN" in fold.station_ids) for _, fold in scored[1]} == {
        (True, True),
        (False, False),
    }


def test_a_sample_has_the_rows_of_every_days_score_and_says_how_precise_it_is(scored, folder, monkeypatch, visit):
    monkeypatch.setattr(sampling, "_LEAST_TRIALS", 40)
    monkeypatch.setattr(sampling, "_WANTED_MARGIN", 1)
    output = ok("run", folder).output
    whole, sample = (open_snapshot(each) for each in (scored[0], folder))
    same = sample.held_out.merge(whole.held_out, on=["slot", "station_id"])
    assert len(same) == len(sample.held_out) < len(whole.held_out) / 2
    assert np.allclose(same["estimate_x"], same["estimate_y"])
    figures = sample.scores[0]
    assert figures["share_of_days"] == pytest.approx(len(same) / len(whole.held_out), abs=0.05)
    assert f"RMSE ±{figures['rmse_margin']:.2f} µg/m³" in output
    assert f"RMSE by {figures['rmse_margin']:.1f} µg/m³" in visit(folder, "models")
    assert "Scoring them all" not in visit(scored[0], "models")
    ok("export", folder, "report", "--month", "2020-03", "--out", folder / "report.html")
    assert f"RMSE by {figures['rmse_margin']:.1f} µg/m³" in (folder / "report.html").read_text(encoding="utf-8")

    # Closed maps of other settings cannot be scored again, so their sample stays one.
    ok("close", folder, "--through", "2020-03-31")
    set_setting(folder, "parameters = {}", "parameters = { power = 3 }")
    monkeypatch.undo()
    run(folder)
    after = open_snapshot(folder).scores[0]
    assert [after[name] for name in ("n", "share_of_days")] == [figures[name] for name in ("n", "share_of_days")]


def test_closed_maps_are_not_credited_to_the_next_model(scored, tmp_path):
    folder = shutil.copytree(scored[0], tmp_path / "region")
    ok("close", folder, "--through", "2020-03-28")
    set_setting(folder, 'name = "idw"', 'name = "ols"')
    own = run(folder).scores[0]
    assert (own["model"], own["first_day"]) == ("ols", "2020-03-29")


def test_closed_days_whose_scoring_was_cut_short_are_left_out(folder, monkeypatch):
    def stop(made):
        if made:
            raise KeyboardInterrupt

    monkeypatch.setattr(held_out, "_MOST_TRIALS_A_JOB", 7)
    noting_trials(monkeypatch, stop)
    with pytest.raises(KeyboardInterrupt):
        run(folder)
    assert "Scoring has not finished" in ok("status", folder).output
    monkeypatch.undo()
    ok("close", folder, "--through", "2020-03-28")
    set_setting(folder, "parameters = {}", "parameters = { power = 3 }")
    assert run(folder).scores[0]["first_day"] == "2020-03-29"
    assert "Scoring has not finished" not in ok("status", folder).output


def test_a_comparison_with_inputs_that_the_maps_lack_does_not_pass_for_their_score(tmp_path, visit):
    folder = network_of(tmp_path, pd.date_range("2020-03-15", "2020-03-31"))
    set_setting(folder, 'name = "kriging"', 'name = "fusion"')
    set_setting(folder, "\nmonths = 0", "\nmonths = 1")
    set_setting(folder, '["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"]', "[]")
    path = folder / "inbox/readings.csv"
    pd.read_csv(path).eval("aod = pm25 / 100").to_csv(path, index=False)
    run(folder)
    page = visit(folder, "models", "tab=comparison")
    assert "which the maps lack: Satellite AOD" in page
    assert "It makes the maps" not in page


def network_of(tmp_path, days, reports=lambda number, station: True, factors=1):
    """Fifteen monitors in the same air, as `reports` and `factors` have it."""
    folder = make_workspace(tmp_path, "--model", "kriging")
    random = np.random.default_rng(0)
    number, station = np.indices((len(days), 15)).reshape(2, -1)
    pm25 = (50 + 20 * np.sin(number) + random.normal(0, 2, len(number))) * np.resize(factors, len(number))
    places = {"lon": 116.08 + 0.21 * (station // 3), "lat": 35.08 + 0.17 * (station % 3)}
    rows = pd.DataFrame({"station_id": [f"s{each}" for each in station], "date": days[number], "pm25": pm25} | places)
    rows[np.vectorize(reports)(number, station)].to_csv(folder / "inbox/readings.csv", index=False)
    return folder


def test_monitors_that_join_after_a_tunings_months_are_scored(tmp_path):
    days = pd.date_range("2020-03-15", "2020-04-03")
    folder = network_of(tmp_path, days, lambda number, station: station < 4 or (station < 6 and number >= 17))
    run(folder)
    assert {"s4", "s5"} <= set(open_snapshot(folder).held_out["station_id"])


def test_a_sampler_that_the_map_misses_is_named_whatever_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_LEAST_TRIALS", 40)
    days = pd.date_range("2020-03-01", "2020-03-31")
    factors = np.where(np.arange(15) == 7, 1.5, 1)
    folder = network_of(tmp_path, days, lambda number, station: station != 7 or number % 3 == 0, factors)
    run(folder)
    named = open_snapshot(folder).table("suspect_monitors")
    assert named[["station_id", "reason", "days"]].to_numpy().tolist() == [["s7", "high", 10]]


def test_a_month_that_only_the_comparison_scored_has_no_score_of_its_own(folder):
    set_setting(folder, "score_months = 3", "score_months = 1")
    write_days(folder / "inbox", range(DAYS, DAYS + 3))
    run(folder)
    snapshot = open_snapshot(folder)
    assert snapshot.comparison.results
    assert snapshot.table("monthly_scores")["month"].tolist() == [pd.Timestamp("2020-04-01")]


def interrupting(folder, monkeypatch, work):
    """Another writer asks for the workspace during the second job. Gives the trials made before it, and in all."""
    monkeypatch.setattr(held_out, "_MOST_TRIALS_A_JOB", 10)
    monkeypatch.setattr(score, "_PAUSE_SECONDS", 0.05)
    before = []

    def write():
        with open_workspace(folder) as workspace:
            before.append(len(made))
            work(workspace)

    writer = threading.Thread(target=write)

    def before_job(so_far):
        if len(so_far) == 10:
            writer.start()
            while not locks._is_held(folder / WAITING_LOCK):
                time.sleep(0.01)

    made = noting_trials(monkeypatch, before_job)
    summary = run(folder)
    writer.join()
    return before[0], made, summary


def test_scoring_gives_way_to_another_writer_and_goes_on_where_it_was(scored, folder, monkeypatch):
    before, made, _ = interrupting(folder, monkeypatch, lambda workspace: None)
    assert before == 20
    assert made == scored[1]
    assert open_snapshot(folder).scores == open_snapshot(scored[0]).scores


def test_it_publishes_nothing_that_the_other_writer_left_for_the_next_run(folder, monkeypatch):
    published = open_snapshot(folder).name

    def change_a_setting(workspace):
        set_setting(folder, "score_months = 3", "score_months = 2")

    _, made, summary = interrupting(folder, monkeypatch, change_a_setting)
    assert summary.scoring_waits
    assert len(made) == 20
    assert open_snapshot(folder).name == published


def test_a_corrected_reading_leaves_no_score_of_the_map_before(scored, tmp_path):
    folder = shutil.copytree(scored[0], tmp_path / "region")
    STATIONS[2:3].assign(date="2020-03-31", pm25=61.5).to_csv(folder / "inbox/corrected.csv", index=False)
    measured = "SELECT measured FROM held_out WHERE station_id = '003' AND day = '2020-03-31'"
    run(folder, scoring=False)
    assert query(folder, measured) == []
    run(folder)
    assert query(folder, measured) == [(61.5,)]
