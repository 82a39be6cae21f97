"""What editors ask for in the browser, through the queue and its worker."""

import shutil
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasterio.transform import from_origin

from pm25core.config import load_settings
from pm25core.config.files import ReadOptions
from pm25core.errors import UsageError, WorkspaceBusy
from pm25core.reasons import Reason
from pm25core.scheduler.editor import answer_next
from pm25core.store import edits
from pm25core.workspace.locks import writer_lock
from tests.support.land import as_geotiff
from tests.support.region import FIRST_DAY, STATIONS, make_workspace, ok, pm25, query, set_setting
from tests.support.web import NOT_FOUND, Server

MARCH_31 = date(2020, 3, 31)


def readings(level, days=range(31)):
    """Weston's two monitors read the level and 10 more, and the others 30 more."""
    lines = [
        f"{station.station_id},{station.lon},{station.lat},{FIRST_DAY + timedelta(day)},"
        f"{level + min(station.Index, 1) * 10 + (station.Index > 1) * 20 + (-1) ** day * (day < 30)}"
        for day in days
        for station in STATIONS.itertuples()
    ]
    return "\n".join(["station_id,lon,lat,date,pm25", *lines, ""]).encode()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("requests"), "--model", "idw")
    set_setting(folder, "score_months = 3", "score_months = 0")
    (folder / "inbox/march.csv").write_bytes(readings(40))
    ok("run", folder)
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "region")


def ask(folder, edit, reason="a reason", is_preview=False):
    ticket = edits.submit(folder, edits.Request(edit=edit, who="ann", reason=reason, is_preview=is_preview))
    answer_next(folder)
    return edits.answer_to(folder, ticket)


def preview(folder, edit):
    """It leaves every file as it was, and every table."""

    def state():
        files = {path: path.read_bytes() for path in folder.rglob("*.*") if path.suffix in (".toml", ".csv", ".jsonl")}
        tables = [
            query(folder, f"FROM {name} ORDER BY ALL") for name in ("files", "withdrawals", "exclusions", "closings")
        ]
        return files, tables, weston(folder)

    before = state()
    answer = ask(folder, edit, "", is_preview=True)
    assert state() == before
    return answer


def weston(folder):
    return query(folder, "SELECT avg(pm25), count(*) FROM valid_station_days WHERE station_id IN ('001', '002')")[0]


def moves(answer):
    return {row["city"]: (row["monitor_mean_before"], row["monitor_mean_after"]) for row in answer.moved}


def test_an_upload_shows_what_it_would_replace_and_then_does_that(folder):
    edit = edits.hold_upload(folder, [("validated.csv", readings(50)), ("notes.pdf", b"%PDF")])
    seen = preview(folder, edit)
    [file] = seen.files
    assert seen.changes == {"added": 0, "replaced": 186, "taken_out": 0}
    assert moves(seen) == {"Weston": (45, 55), "Easton": (70, 80)}
    assert (len(file.stations), len(file.series), file.summary["columns"]["pm25"]) == (6, 31, "pm25")
    assert ask(folder, edit).changes == seen.changes
    assert weston(folder) == (55, 62)


def foreign(level, days):
    text = readings(level, days).decode().replace("station_id,lon,lat,date,pm25", "Ort,lon,lat,Wann,Staub")
    head, *rows = text.split()
    return "\n".join([head, *(f"{row.rpartition(',')[0]},{float(row.rpartition(',')[2]) / 1000}" for row in rows)])


FIX = ReadOptions(column={"station_id": "Ort", "date": "Wann", "pm25": "Staub"}, unit="mg/m3")


@pytest.mark.parametrize("remember", [True, False])
def test_a_refused_file_is_put_right_and_the_next_of_its_kind_needs_nothing(folder, remember):
    (folder / "inbox/first.csv").write_text(foreign(60, [0, 1]))
    assert pm25("run", folder).status == 1
    edit = edits.TakeIn(upload=None, names=["inbox/first.csv"], remember=remember)
    [file] = preview(folder, edit).files
    assert ("pm25" in file.lacking, file.headings[-1], file.options.column["date"]) == (True, "Staub", "Wann")
    edit.fixes["first.csv"] = FIX
    assert preview(folder, edit).files[0].summary["variables"]["pm25"]["max"] == pytest.approx(91)
    assert ask(folder, edit).changes["replaced"] == 12
    (folder / "inbox/another name.csv").write_text(foreign(60, [2, 3]))
    assert pm25("run", folder).status == (0 if remember else 1)
    assert weston(folder)[0] == pytest.approx(45 + 20 * (4 if remember else 2) / 31)
    wider = foreign(60, [4]).replace("Staub", "Staub,Stoff")
    assert preview(folder, edits.hold_upload(folder, [("other.csv", wider.encode())])).files[0].refusal


def test_remembered_choices_are_shown_and_can_be_undone_whatever_the_order_of_the_columns(folder):
    first = edits.hold_upload(folder, [("a.csv", foreign(60, [0]).encode())])
    first.fixes["a.csv"] = FIX.model_copy(update={"hour_ending": True})
    ask(folder, first)
    turned = "\n".join(",".join(line.split(",")[::-1]) for line in foreign(60, [1]).split())
    second = edits.hold_upload(folder, [("b.csv", turned.encode())])
    assert preview(folder, second).files[0].options == first.fixes["a.csv"]
    second.fixes["b.csv"] = FIX
    ask(folder, second)
    [kept] = (folder / "providers").iterdir()
    assert "hour_ending" not in kept.read_text()


def test_a_new_version_drops_the_old_ones_sidecars_unless_it_is_refused(folder):
    def kept():
        return {path.name: path.read_bytes() for path in (folder / "uploads").glob("*.*")}

    first = {"a.csv": readings(50), "a.csv.xml": b"<x/>", "ab.xml": b"<y/>"}
    ask(folder, edits.hold_upload(folder, list(first.items())))
    assert ask(folder, edits.hold_upload(folder, [("a.csv", b"nothing")])).error
    assert kept() == first
    ask(folder, edits.hold_upload(folder, [("a.csv", readings(51))]))
    assert kept() == {"a.csv": readings(51), "ab.xml": b"<y/>"}
    assert [path.read_bytes() for path in folder.glob("uploads/earlier/*/a.csv")] == [readings(50)]


def test_a_remembered_unit_that_cannot_be_a_files_refuses_it(folder):
    edit = edits.hold_upload(folder, [("a.csv", foreign(60, [0]).encode())])
    edit.fixes["a.csv"] = FIX
    ask(folder, edit)
    (folder / "inbox/b.csv").write_text(foreign(60, [1]).replace(",0.0", ","))
    assert "cannot be air" in pm25("run", folder).output
    assert weston(folder)[0] == pytest.approx(45 + 20 / 31)


def test_two_readings_are_previewed_and_those_of_the_future_are_named(folder):
    rows = "station_id,date,pm25\n001,{0}-03-01,12\n001,{0}-03-02,14\n"
    [file] = preview(folder, edits.hold_upload(folder, [("a.csv", rows.format(2020).encode())])).files
    assert [day["mean"] for day in file.series] == [12, 14]
    [caution] = preview(folder, edits.hold_upload(folder, [("a.csv", rows.format(2090).encode())])).cautions
    assert "2 × reading dated in the future" in Reason.decode(caution)


def test_a_month_is_not_closed_on_other_figures_than_were_previewed(folder):
    def confirm(seen):
        ticket = edits.submit(folder, edits.Request(edit=close, who="ann", reason="reported", seen=seen.moved_digest))
        answer_next(folder)
        return edits.answer_to(folder, ticket).error

    close = edits.Close(last=MARCH_31)
    seen = preview(folder, close)
    ask(folder, edits.hold_upload(folder, [("validated.csv", readings(50))]))
    ok("run", folder)
    assert (confirm(seen), query(folder, "FROM closings")) == ("preview_outdated", [])
    assert confirm(preview(folder, close)) is None


@pytest.mark.parametrize("sidecar", ["ovr", "msk"])
def test_a_sidecar_makes_the_server_fetch_nothing(folder, sidecar):
    with Server(lambda request: NOT_FOUND) as server:
        source = f"<SimpleSource><SourceFilename>/vsicurl/{server.url}/a.tif</SourceFilename></SimpleSource>"
        side = 1050 if sidecar == "ovr" else 2100
        flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
        band = f'<VRTRasterBand dataType="Byte" band="1">{source}</VRTRasterBand>'
        virtual = f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{flags}{band}</VRTDataset>'
        people = as_geotiff(np.ones((2100, 2100)), from_origin(110, 45, 0.01, 0.01), compress="deflate")
        ask(
            folder,
            edits.hold_upload(folder, [("population.tif", people), (f"population.tif.{sidecar}", virtual.encode())]),
        )
        assert not server.requests


def test_a_unit_that_contradicts_the_heading_is_not_remembered(folder):
    edit = edits.hold_upload(folder, [("a.csv", foreign(60, [0]).replace("Staub", "Staub (ug/m3)").encode())])
    edit.fixes["a.csv"] = FIX
    assert ask(folder, edit).cautions == ["not_remembered"]
    assert not (folder / "providers").exists()


@given(st.text() | st.from_regex(r"([./\\ ]{1,3}|C:|region|toml|\x00){1,8}", fullmatch=True))
def test_an_uploads_name_never_chooses_a_path(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("names")
    edit = edits.hold_upload(folder, [(name * 9, b"x")])
    [path] = (path for path in folder.rglob("*") if path.is_file())
    assert (path.parent, path.name) == (folder / ".queue" / edit.upload, edit.names[0])
    assert not path.name.startswith(".")


def test_an_upload_has_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(edits, "MOST_UPLOAD_MB", 1)
    for files in ([("a", bytes(2**19)), ("b", bytes(2**19 + 1))], [("x/a.csv", b"1"), ("y/A.csv", b"2")]):
        with pytest.raises(UsageError):
            edits.hold_upload(tmp_path, files)
    assert not list(tmp_path.iterdir())


def test_corrections_are_previewed_made_and_recorded_with_those_of_commands(folder):
    withdrawal = edits.WithdrawStation(station="002", first=None, last=MARCH_31)
    assert moves(preview(folder, withdrawal)) == {"Weston": (45, 40)}
    assert "Say why" in Reason.decode(ask(folder, withdrawal, " ").error)
    assert ask(folder, withdrawal, "inlet blocked").changes["taken_out"] == 31
    assert moves(preview(folder, edits.Restore(number=1))) == {"Weston": (40, 45)}
    ok("withdraw", folder, "--undo", 1)

    exclusion = edits.Exclude(first=FIRST_DAY, last=MARCH_31, cities=[], stations=["001"])
    assert moves(preview(folder, exclusion)) == {"Weston": (45, 50)}
    ask(folder, exclusion, "dust")
    assert moves(preview(folder, edits.EndExclusion(number=1))) == {"Weston": (50, 45)}

    assert moves(preview(folder, edits.Close(last=MARCH_31))) == {"Weston": (45, 45), "Easton": (70, 70)}
    ask(folder, edits.Close(last=MARCH_31), "reported")
    late = ask(folder, edits.hold_upload(folder, [("late.csv", readings(50))]), "")
    assert "186 readings and 0 grids for them are held back" in Reason.decode(late.cautions[0])
    assert moves(preview(folder, edits.Reopen(first=FIRST_DAY)))["Weston"] == (45, 55)
    journal = [
        (each.edit.kind, each.who == "ann", each.reason, bool(each.error)) for each in edits.read_journal(folder)
    ]
    assert journal == [
        ("withdraw_station", True, " ", True),
        ("withdraw_station", True, "inlet blocked", False),
        ("restore", False, "", False),
        ("exclude", True, "dust", False),
        ("close", True, "reported", False),
        ("take_in", True, "", False),
    ]


@pytest.mark.parametrize(
    "written", ['cities = { weston = 30, "2" = { 2019 = 44 } }', "[targets.cities]\nweston = 30\n2 = { 2019 = 44 }"]
)
def test_settings_change_and_the_rest_of_their_file_stays(folder, written):
    set_setting(folder, "cities = {}", written)
    name = 'Río "Grande"\n[model]'
    for edit in (edits.Rename(name=name), edits.SetTargets(year=2020, targets={"Weston": None, "Easton": 35.5})):
        assert ask(folder, edit).error is None
    role = edits.SetRole(stations=["002"], role="background")
    assert moves(preview(folder, role)) == {"Weston": (45, 40)}
    ask(folder, role)
    settings = load_settings(folder)
    targets = [
        settings.targets.target_of(names, year)
        for names in (["1", "Weston"], ["2", "Easton"])
        for year in (2020, 2021, 2019)
    ]
    assert targets == [None, 30, None, 35.5, None, 44]  # the readings begin in 2020
    assert (settings.region.name, settings.stations.background) == ('Río "Grande" [model]', ["002"])
    assert "# Shown on every page and report." in (folder / "region.toml").read_text(encoding="utf-8")
    ask(folder, edits.SetRole(stations=["002"], role="official"))
    assert load_settings(folder).stations.model_dump() == {"background": [], "sensor": [], "official": ["002"]}


def test_requests_wait_in_order_behind_the_writer(folder):
    with writer_lock(folder):
        for name in ("First", "Second"):
            edits.submit(folder, edits.Request(edit=edits.Rename(name=name), who="ann"))
        with pytest.raises(WorkspaceBusy):
            answer_next(folder)
    assert [answer_next(folder) for _ in range(3)] == [True, True, None]
    assert load_settings(folder).region.name == "Second"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_page_needs_edit_and_every_tab_opens(folder, visit, monkeypatch, language):
    refused = visit(folder, "edit", f"lang={language}")
    assert "--edit" in refused and not visit.app.button
    monkeypatch.setenv("PM25_EDITING", "1")
    ask(folder, edits.WithdrawStation(station="002", first=FIRST_DAY, last=None))
    ask(folder, edits.Exclude(first=FIRST_DAY, last=FIRST_DAY, cities=["Weston"], stations=[]))
    ok("run", folder)
    kinds = ("withdraw_file", "withdraw_station", "restore", "exclude", "end_exclusion", "close", "reopen")
    for query_text in ("tab=upload", "tab=settings", "tab=journal", *(f"tab=correct&do={kind}" for kind in kinds)):
        assert "Weston" in visit(folder, "edit", f"{query_text}&lang={language}")  # the latest change is named
    monkeypatch.setattr("streamlit.runtime.context.ContextProxy.headers", {"X-Forwarded-For": "203.0.113.7"})
    assert visit(folder, "edit", f"lang={language}").endswith(refused[-40:])
