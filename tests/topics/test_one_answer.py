"""The same questions, asked of every page, report and export, and of the readings themselves."""

import html
import io
import json
import shutil

import docx
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from pm25core.standards import standard_names
from tests.support.documents import read_sheets, read_word
from tests.support.pages import download_of, ranks_shown
from tests.support.province import CITIES, MONITORS, exported
from tests.support.region import make_workspace, ok, pm25, set_setting

pytestmark = pytest.mark.slow
PARENTS = dict(zip(CITIES, ["South", "South", "North", "North"], strict=True))
MAY = "--from", "2020-05-01", "--to", "2020-05-31"
YEAR = "--from", "2020-01-01", "--to", "2020-12-31", "--by", "year"
# Each event's first and last day, the start of the ids that it strikes, and its options.
EVENTS = [
    ("2020-05-11", "2020-05-12", "", ["--reason", "dust <b>storm</b>"]),
    ("2019-05-20", "2019-05-21", "Ash", ["--city", "ash", "--reason", "peat fire"]),
    ("2020-05-25", "2020-05-25", "Birch-1", ["--station", "birch-1", "--reason", "fireworks"]),
    ("2019-05-03", "2019-05-03", "", None),  # in the settings
]
# A page's address, and the export's options.
PERIODS = {
    "month": ("by=month&date=2020-05-01", (*MAY, "--by", "month")),
    "day": ("by=day&date=2020-05-25", ("--from", "2020-05-25", "--to", "2020-05-25", "--by", "day")),
    "season": ("by=season&date=2020-05-01", ("--from", "2020-03-01", "--to", "2020-05-31", "--by", "season")),
    "year": ("by=year&date=2020-05-01", YEAR),
    "range": ("by=all&from=2020-05-10&to=2020-05-26", ("--from", "2020-05-10", "--to", "2020-05-26")),
}
HEADINGS = {"monitor": "Measured (µg/m³)", "estimate": "Estimated (µg/m³)", "population": "Population-weighted (µg/m³)"}
RANKS = {"monitor": "monitor_rank", "estimate": "rank", "population": "population_rank"}


def readings():
    """Two years. Dale samples one day in three, and Cedar-3 reads most and stops in October 2020."""
    rows = pd.DataFrame({"date": pd.date_range("2019-01-01", "2020-12-31")}).merge(MONITORS, how="cross")
    rows["city"] = rows["station_id"].str[:-2]
    number = (rows["date"] - rows["date"].min()).dt.days
    levels = (
        rows["city"].map({"Ash": 7, "Birch": 18, "Cedar": 20, "Dale": 33}).mask(rows["station_id"] == "Cedar-3", 36)
    )
    scatter = np.random.default_rng(0).uniform(0.9, 1.1, len(rows))
    rows["pm25"] = levels * (1 + 0.2 * np.sin(number / 5)) * scatter * np.where(rows["date"].dt.year == 2020, 0.9, 1)
    rows["is_excluded"] = False
    for first, last, ids, _ in EVENTS:
        rows["is_excluded"] |= rows["date"].between(first, last) & rows["station_id"].str.startswith(ids)
    rows["pm25"] = (rows["pm25"] * np.where(rows["is_excluded"], 2.5, 1)).round(1)
    stopped = (rows["station_id"] == "Cedar-3") & (rows["date"] > "2020-10-30")
    return rows[~stopped & ((rows["city"] != "Dale") | (number % 3 == 0))]


def measured(first, last, level="city", without=False):
    rows = readings()
    rows = rows[rows["date"].between(first, last) & ~(rows["is_excluded"] & without)]
    means = rows.groupby(["city", "date"])["pm25"].mean().groupby("city").mean()
    return means if level == "city" else means.groupby(PARENTS).mean()


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    """Only May 2020 is mapped, by the default model, and it is closed."""
    shapes = [shapely.box(west, south, west + 0.5, south + 0.5) for south in (35, 35.5) for west in (116, 116.5)]
    cities = gpd.GeoDataFrame(
        {"name": CITIES, "state": PARENTS.values(), "people": [1, 2, 3, 4]}, geometry=shapes, crs=4326
    )
    options = "--parent-field", "state", "--population-field", "people"
    folder = make_workspace(tmp_path_factory.mktemp("closed"), *options, boundaries=cities)
    set_setting(folder, "score_months = 3", "score_months = 0")
    set_setting(folder, "excluded_days = []", "excluded_days = [2019-05-03]")
    readings()[["station_id", "lon", "lat", "date", "pm25"]].to_csv(folder / "inbox/days.csv", index=False)
    ok("run", folder, *MAY)
    ok("close", folder, "--through", "2020-05-31")
    ok("run", folder, *MAY)
    for first, last, _, options in EVENTS[:3]:
        assert "next run" not in ok("exclude", folder, "--from", first, "--to", last, *options).output
    return folder


@pytest.fixture(scope="module")
def under(closed, tmp_path_factory):
    """A function that gives a copy under a standard."""
    copies = {"cn": closed}

    def copy(standard):
        if standard not in copies:
            copies[standard] = shutil.copytree(closed, tmp_path_factory.mktemp(standard) / "region")
            set_setting(copies[standard], 'standard = "cn"', f'standard = "{standard}"')
            ok("run", copies[standard], *MAY)
        return copies[standard]

    return copy


def numbers(words):
    return pd.to_numeric(words.str.replace("−", "-").str.rstrip("*†"), errors="coerce").tolist()


def same(values, form=".2f"):
    return pytest.approx([float(format(each, form)) for each in values], nan_ok=True, abs=1e-9)


def written(folder, kind, suffix, *options):
    ok("export", folder, kind, *options, "--out", folder.parent / f"out.{suffix}")
    return (folder.parent / f"out.{suffix}").read_bytes()


def report_of(folder, *options):
    return written(folder, "report", "html", "--month", "2020-05", *options).decode()


@pytest.mark.parametrize(("turn", "standard"), list(enumerate(standard_names())))
def test_the_page_its_downloads_and_the_export_give_one_answer(under, visit, turn, standard):
    """Over the standards, each period meets each basis, level and position of the switch."""
    folder = under(standard)
    for step, (address, options) in enumerate(PERIODS.values()):
        basis = ["monitor", "estimate", "monitor", "population", "monitor"][(turn + step) % 5]
        level = "parent" if (turn + 2 * step) % 5 in (0, 3) else "city"
        without = (turn + 3 * step) % 5 < 3
        page = visit(
            folder, "rankings", f"{address}&basis={basis}&parents={level == 'parent':d}&without_excluded={without:d}"
        )
        shown, file, full = ranks_shown(page), download_of(visit), download_of(visit, end="_full.csv")
        table = exported(
            folder, "cities", *options, "--basis", basis, "--level", level, *["--without-excluded"] * without
        )

        assert (folder.parent / "out.csv").read_text(encoding="utf-8-sig") == full.to_csv(index=False)
        table = table.set_index("city").loc[shown["Place"]]
        assert numbers(shown[HEADINGS[basis]]) == same(table[f"{basis}_mean"], ".2f" if basis == "monitor" else ".1f")
        assert numbers(shown["Rank"]) == same(table[RANKS[basis]])
        for heading in shown.columns.intersection(file.columns):
            assert numbers(shown[heading]) == pytest.approx(numbers(file[heading]), nan_ok=True), heading
        assert set(shown.columns) - set(file.columns) <= {"90% range", "Could rank"}
        assert ("(without excluded days)" in page) == without == table["without_excluded"].all()
        assert not without or file["Days left out"].all()

        first, last = options[1], options[3]
        truth = measured(first, last, level, without).reindex(table.index)
        assert table["monitor_mean"].tolist() == pytest.approx(truth.tolist(), abs=0.0051, nan_ok=True)
        if basis == "monitor":
            before = measured(first.replace("2020", "2019"), last.replace("2020", "2019"), level, without)
            assert table["previous_mean"].tolist() == pytest.approx(
                before.reindex(table.index).tolist(), abs=0.0051, nan_ok=True
            )
            second = measured(first, last, level, without=True).reindex(table.index)
            assert table["mean_excluding"].tolist() == pytest.approx(second.tolist(), abs=0.0051, nan_ok=True)


@pytest.mark.parametrize("without", [False, True])
def test_the_report_the_map_and_the_city_page_give_the_same_answer(closed, visit, without):
    switch = f"without_excluded={without:d}"
    page = ranks_shown(visit(closed, "rankings", f"date=2020-05-01&{switch}"))
    report = report_of(closed, *["--without-excluded"] * without)
    shown = ranks_shown(report)
    pd.testing.assert_frame_equal(shown, page[shown.columns])
    assert ("Without excluded days (µg/m³)" in shown) != without
    assert "dust &lt;b&gt;storm" in report and "This period is closed" in report and ("peat fire" in report) == without

    visit(closed, "report", f"date=2020-05-01&{switch}")
    word, workbook, document = (make() for make in visit.files.values())
    sheet = read_sheets(workbook)["Cities"]
    pd.testing.assert_frame_equal(read_word(word).tables["Cities"], shown)
    assert document.decode() == report and sheet["Measured (µg/m³)"].tolist() == numbers(shown["Measured (µg/m³)"])

    def sentence(without):
        return f"monitors averaged {measured('2020-05-01', '2020-05-31', without=without).mean():.1f} µg/m³"

    on_map = visit(closed, "map", f"by=month&{switch}")
    assert (
        sentence(without) in report and sentence(False) in on_map and ("excluded days are in here" in on_map) == without
    )

    mean = round(measured("2020-01-01", "2020-12-31", without=without)["Birch"], 2)
    city = html.unescape(visit(closed, "city", f"city=2&year=2020&tab=target&target=16.25&{switch}"))
    assert f"at {mean:.2f} µg/m³" in city and f"with a mean of {mean:.2f}" in city
    assert ("Birch met its target" in city) == (mean <= 16.25) == without


@pytest.mark.parametrize(("period", "language"), [("year", "en"), ("year", "zh"), ("range", "en"), ("day", "zh")])
def test_word_and_excel_give_the_pages_table_for_any_period(closed, visit, period, language):
    address, options = PERIODS[period]
    page = ranks_shown(visit(closed, "rankings", f"{address}&basis=monitor&lang={language}"))
    options = *options[:4], "--basis", "monitor", "--language", language
    word = read_word(written(closed, "report", "docx", *options))
    sheets = read_sheets(written(closed, "report", "xlsx", *options))
    caption = {"en": "Cities", "zh": "城市排名"}[language]
    table, sheet = word.tables[caption], sheets[caption]
    mean = next(heading for heading in table if heading.startswith(("Measured (", "实测")))
    pd.testing.assert_frame_equal(table, page[table.columns])
    assert sheet[mean].dtype == float and sheet[mean].tolist() == numbers(table[mean])
    truth = measured(options[1], options[3]).reindex(table.iloc[:, 1])
    assert numbers(table[mean]) == pytest.approx(truth.tolist(), abs=0.0051, nan_ok=True)
    assert all(note in word.words for note in [*sheets.values()][-1].iloc[1:, 1])
    assert ("Compliance" in word.headings) == ("Trend" in word.headings) == ((period, language) == ("year", "en"))


def test_a_citys_report_is_of_that_city_and_leaves_out_what_has_nothing_to_say(closed):
    options = "--year", 2019, "--city", "birch"
    word = read_word(written(closed, "report", "docx", *options))
    sheets = read_sheets(written(closed, "report", "xlsx", *options))
    assert f"{measured('2019-01-01', '2019-12-31')['Birch']:.2f}" in word.words
    assert word.tables["Verdict by monitor"].iloc[:, 0].tolist() == ["Birch-1", "Birch-2", "Birch-3"]
    days = readings().query("city == 'Birch' and date < '2020-01-01'").groupby("date")["pm25"].mean()
    (by_day,) = (each for each in sheets.values() if len(each) == 365)
    assert by_day.iloc[:, 1].tolist() == pytest.approx(days.tolist(), abs=0.051)
    assert not {"Map", "Health", "Haze episodes", "Withdrawals"} & set(word.headings)


def test_a_report_takes_an_offices_letterhead_and_users_text_stays_text(closed, tmp_path):
    folder = shutil.copytree(closed, tmp_path / "region")
    reason = '=HYPERLINK("x") </w:t> & {{ 7*7 }}'
    ok("exclude", folder, "--from", "2020-05-02", "--to", "2020-05-02", "--reason", reason)
    Image.new("RGB", (300, 80), "navy").save(folder / "logo.jpg")
    styles = docx.Document()
    styles.add_paragraph("Last year's confidential text")
    styles.sections[0].header.paragraphs[0].text = "Office of the Environment"
    styles.styles["Heading 1"].font.name = "FangSong"
    styles.save(tmp_path / "office.docx")
    options = "--month", "2020-05", "--without-excluded"
    plain = read_word(written(folder, "report", "docx", *options))
    set_setting(folder, 'logo = ""', 'logo = "logo.jpg"')
    word = read_word(written(folder, "report", "docx", *options, "--word-styles", tmp_path / "office.docx"))
    assert word.words.strip() == plain.words.strip() and reason in word.words
    assert b"FangSong" in word.parts["word/styles.xml"] and b"Office of the" in word.parts["word/header1.xml"]
    assert sum("media" in name for name in word.parts) == sum("media" in name for name in plain.parts) + 1
    assert read_sheets(written(folder, "report", "xlsx", *options))["Notes"]["Notes"].str.contains("HYPERLINK").any()
    for option in ("--logo", "--word-styles"):
        result = pm25(
            "export", folder, "report", *options, option, folder / "region.toml", "--out", tmp_path / "x.docx"
        )
        assert result.status == 2 and "region.toml" in result.output and not (tmp_path / "x.docx").exists()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("cities", (*MAY, "--by", "day")),
        ("cities", (*YEAR, "--level", "parent")),
        ("cities", (*MAY, "--level", "region")),
        ("stations", MAY),
        ("matched", MAY),
        ("network", ()),
        ("outlook", ()),
        ("outlook", ("--level", "monitor")),
    ],
)
def test_json_and_geojson_hold_the_table_and_each_rows_place(closed, kind, options):
    table = exported(closed, kind, *options).dropna(axis="columns", how="all")
    features = json.loads(written(closed, kind, "geojson", *options))["features"]
    for rows in (json.loads(written(closed, kind, "json", *options)), [each["properties"] for each in features]):
        again = pd.read_csv(io.StringIO(pd.DataFrame(rows).to_csv(index=False)))
        pd.testing.assert_frame_equal(again.dropna(axis="columns", how="all"), table, check_dtype=False)
    shapes = [shapely.geometry.shape(each["geometry"]) for each in features]
    if "station_id" in table:
        places = table if "lon" in table else table[["station_id"]].merge(MONITORS, "left")
        assert shapely.get_coordinates(shapes) == pytest.approx(places[["lon", "lat"]].to_numpy())
        return
    for name, shape in zip(table["city"], shapes, strict=True):
        own = [city for city in CITIES if name in (city, PARENTS[city])] or CITIES
        inside = MONITORS["station_id"][shapely.contains_xy(shape, MONITORS["lon"], MONITORS["lat"])]
        assert inside.str[:-2].unique().tolist() == own


@pytest.mark.parametrize(
    ("standard", "verdicts"),
    [
        ("cn", [True, True, True, None]),  # a sampler's year is incomplete
        ("eu", [True, True, False, None]),  # Cedar-3 is over 25 even with zero on its missing days
        ("in", [True, True, False, True]),  # the dust takes Cedar-3 over 60 twice in a row
        ("us", [True, False, False, False]),
        ("who", [False, False, False, False]),
    ],
)
def test_a_year_has_one_verdict_in_every_tab_and_file(under, visit, standard, verdicts):
    folder = under(standard)
    table = exported(folder, "cities", *YEAR, "--basis", "monitor").set_index("city").loc[CITIES]
    assert table["complies"].astype(object).where(table["complies"].notna(), None).tolist() == verdicts
    names = [{True: "Meets", False: "Does not meet", None: ""}[each] for each in verdicts]
    page = visit(folder, "rankings", "by=year&date=2020-05-01")
    assert download_of(visit).set_index("Place").loc[CITIES, "Annual standard"].tolist() == names
    assert ("the limit is" in page) == (standard not in ("eu", "who")) == ("reference level" not in page)
    targets = visit(folder, "rankings", "by=year&date=2020-05-01&tab=target")
    assert download_of(visit, "targets").set_index("City").loc[CITIES, "Verdict"].tolist() == names
    assert f"{verdicts.count(True)} met their target and {verdicts.count(False)} missed it" in targets


def test_exclusions_reach_a_monitors_own_days_and_year(under):
    folder = under("us")
    rows = readings().query("station_id == 'Birch-1' and date >= '2020-01-01'")
    for options, own in (((), rows), (("--without-excluded",), rows[~rows["is_excluded"]])):
        year = exported(folder, "stations", *YEAR, *options).set_index("station_id").loc["Birch-1"]
        assert (year["days"], year["daily_percentile"]) == (len(own), own["pm25"].nlargest(8).min())
    days = exported(folder, "stations", *MAY, "--without-excluded").query("status == 'excluded'")
    lost = readings().query("is_excluded and date >= '2020-01-01'")
    assert sorted(days["station_id"]) == sorted(lost["station_id"]) and not (
        days["pm25"].count() or days["in_city_mean"].any()
    )


def test_days_of_the_year_before_in_an_address_are_named_and_can_be_cleared(closed, visit):
    words = visit(closed, "rankings", "date=2020-05-01&exclude=2019-05-20,2017-01-01")
    assert "The year before leaves out 20 May 2019" in words and "at other times" in words
    assert len(visit.app.multiselect[0].value) == 2
    visit.app.multiselect[0].set_value([]).run()
    assert not any("leave" in each.proto.body for each in visit.app.get("html") if "pm-caution" in each.proto.body)


def test_a_month_without_maps_is_ranked_and_reported_and_a_sampler_has_an_outlook(closed, visit):
    assert f"Ash was cleanest, at {measured('2019-07-01', '2019-07-31')['Ash']:.2f}" in visit(
        closed, "rankings", "date=2019-07-01"
    )
    assert "Measured mean of the cities by day" in report_of(closed, "--month", "2019-07")
    assert "the chance of meeting the target is 99%" in visit(
        closed, "city", "city=4&tab=target&through=2020-09-30&target=40"
    )


def test_a_running_year_follows_the_highest_monitor_and_has_no_chance_once_it_has_failed(under, visit):
    words = visit(under("in"), "city", "city=3&tab=target&through=2020-09-30")
    assert "the year does not meet India NAAQS 2009. Its high days break" in words and ">0% <" in words
    words = visit(under("eu"), "city", "city=3&tab=target&through=2020-06-30")
    assert "at Cedar-3, the highest of" in words


def test_a_typed_target_stays_with_its_city(closed, visit):
    assert "target of 12" in visit(closed, "city", "city=1&tab=target&target=12&year=2020")
    visit.app.selectbox[0].set_value("2").run()
    assert not any("target of 12" in each.proto.body for each in visit.app.get("html"))


def test_exclusions_are_listed_checked_and_undone(closed, tmp_path, visit):
    folder = shutil.copytree(closed, tmp_path / "region")
    listing = ok("exclude", folder, "--list").output
    assert "2. 2019-05-20 to 2019-05-21, Ash: peat fire" in listing and "2019-05-03" in listing
    day = "--from", "2020-05-25", "--to", "2020-05-25"
    for options, cause in (
        ((*day, "--city", "Ashe", "--reason", "x"), "Did you mean 'Ash'"),
        ((*day, "--station", "Birch-1", "--reason", "again"), "Exclusion 3 already"),
        (day, "Say why"),
        (("--from", "2010-05-25", "--to", "2020-05-25", "--reason", "x"), "at most 366 days"),
        (("--undo", 9), "There is no exclusion 9"),
    ):
        result = pm25("exclude", folder, *options)
        assert result.status == 2 and cause in " ".join(result.output.split())
    ok("exclude", folder, "--undo", 3)
    table = exported(folder, "cities", *day, "--basis", "monitor")
    assert table["mean_excluding"].equals(table["monitor_mean"]) and "[undone" in ok("exclude", folder, "--list").output
    visit(folder, "data", "tab=excluded")
    assert download_of(visit)["Reason"].tolist() == ["dust <b>storm</b>", "peat fire", "listed in region.toml"]


def test_an_excluded_city_stays_excluded_under_outlines_in_another_order(closed, tmp_path):
    folder = shutil.copytree(closed, tmp_path / "region")
    ok("close", folder, "--reopen", "2019-01-01")
    cities = gpd.read_file(closed.parent / "towns.geojson")
    cities[1:].to_file(tmp_path / "fewer.geojson")
    assert (
        "Exclusion 2 is of Ash" in pm25("boundaries", folder, tmp_path / "fewer.geojson", "--name-field", "name").output
    )
    cities[::-1].to_file(tmp_path / "reversed.geojson")
    ok("boundaries", folder, tmp_path / "reversed.geojson", "--name-field", "name")
    assert "2019-05-21, Ash: peat fire" in ok("exclude", folder, "--list").output
