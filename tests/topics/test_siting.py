"""The next sites and the monitors' worth, through the command and the page."""

import pandas as pd
import pytest

from pm25core.pipeline.amend.requests import answer_request
from pm25core.store import edits
from pm25core.workspace.open import open_workspace
from tests.support.pages import download_of
from tests.support.planning import NETWORK, make_peopled, readings
from tests.support.province import exported
from tests.support.region import ok, pm25

pytestmark = pytest.mark.slow
CANDIDATES = "name,lon,lat\nBeside Ash,116.205,35.2\n=School,116.92,35.92\n"


def test_gains_add_up_and_a_lone_or_exceeding_monitor_must_stay(region, visit):
    table = exported(region, "network", "--add", 4)
    proposed, existing = (table[table["kind"] == kind] for kind in ("proposed", "existing"))
    assert proposed["rank"].tolist() == [1, 2, 3, 4]
    assert (proposed["error_change_percent"] < 0).all() and (existing["error_change_percent"] > 0).all()
    cut = 1 - proposed["error_after"].iloc[-1] / proposed["error_before"].iloc[0]
    assert -proposed["error_change_percent"].sum() == pytest.approx(100 * cut, abs=0.01)
    assert proposed["lon"].between(116, 117).all() and proposed["lat"].between(35, 36).all()

    existing = existing.set_index("station_id")
    assert set(existing.index) == set(NETWORK["station_id"])
    assert existing.index[0] == "Dale-1"
    assert existing.index[existing["is_only_one"].astype(bool)].tolist() == ["Dale-1"]
    assert {each[:-2] for each in existing.index[existing["exceeds_limit"].astype(bool)]} == {"Birch", "Cedar"}
    assert {each[:-2] for each in existing.index[~existing["must_stay"].astype(bool)]} == {"Ash"}

    assert f"4 new monitors would cut the map&#39;s expected error where people live by {cut:.0%}" in visit(
        region, "monitors", "tab=network&add=4"
    )
    assert download_of(visit, "proposed_sites_full")["lon"].astype(float).tolist() == table["lon"].tolist()
    more = exported(region, "network", "--add", 30)
    pd.testing.assert_frame_equal(more[:4], table[:4])


def test_sites_go_where_the_people_are(region):
    by_people, by_area = (exported(region, "network", "--add", 10, "--by", by)[:10] for by in ("people", "area"))
    assert by_people["lon"].mean() > by_area["lon"].mean()


def test_own_candidates_come_from_an_option_a_file_or_an_editor(region, visit, tmp_path):
    (tmp_path / "mine.csv").write_text(CANDIDATES, encoding="utf-8")
    chosen = exported(region, "network", "--candidates", tmp_path / "mine.csv").query("kind == 'proposed'")
    assert chosen["name"].tolist() == ["'=School", "Beside Ash"]

    held = edits.hold_upload(region, [("mine.csv", CANDIDATES.encode())])
    with open_workspace(region) as workspace:
        answer_request(
            workspace, edits.Request(edit=edits.SetCandidates(upload=held.upload, file="mine.csv"), who="me")
        )
    ok("run", region)
    assert "The first choice is =School." in visit(region, "monitors", "tab=network")

    (region / "candidates.csv").write_text("name,lon,lat\nAbroad,10,45\n", encoding="utf-8")
    ok("run", region)
    assert "Your candidates were not used" in visit(region, "monitors", "tab=network")
    assert "lies far from the region" in pm25("export", region, "network", "--out", tmp_path / "out.csv").output


@pytest.mark.parametrize("model", ["idw", "kriging"])
def test_any_model_serves_and_a_monitor_that_stopped_is_a_gap(tmp_path, model):
    rows = readings()
    later = rows[rows["station_id"] != "Dale-1"].assign(date=lambda own: own["date"] + pd.Timedelta(days=40))
    table = exported(make_peopled(tmp_path, "--model", model, rows=pd.concat([rows, later])), "network")
    assert "Dale-1" not in set(table["station_id"])
    assert table.at[0, "city"] == "Dale"
