"""A refusal's advice says only what the file shows, and following it never ends in a wrong value."""

import csv
import io
import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pm25core.errors import RefusedFile
from tests.readers.test_providers import SMALL, figures
from tests.support.reading import read_file
from tests.support.region import pm25
from tests.support.shared import shared

STAGES = "Registros validados|Registros preliminares|Registros no validados"
RUNNING = "running means"
# By file: what its owner knows, and the count and mean of its PM2.5 or the words of its refusal.
NEED_MORE = {
    "mx_rama.csv": ({"pm25": "*"}, (48, 25)),
    "ukair_many_pollutants.csv": ({}, (24, 20)),
    "sinca_daily.csv": ({"pm25": STAGES}, (4, 20)),
    "space_header_tab_rows.txt": ({}, (3, 20)),
    "uba_floating_mean.csv": ({}, RUNNING),
    "buddhist_short.csv": ({}, "Buddhist"),
    "ukair_no2_only.csv": ({}, "no PM2.5"),
    "giovanni_aod.csv": ({}, "AOD"),
    "earth_engine_chart_built.csv": ({}, "AOD"),
    "waqi_cities.csv": ({}, "index"),
    "waqi_station.csv": ({}, "index"),
}
REAL = {
    "real/us_deq/*": ({}, (24, 19.898)),
    "real/uk_defra/*": ({}, (744, 7.892)),
    "real/uk_defra_no2/*": ({}, "no PM2.5"),
    "real/eea_legacy_pm10/*": ({}, "No row has PM2.5"),
    "real/giovanni/*": ({}, "AOD"),
    "real/waqi/*": ({}, "index"),
    "real/waqi_cities/*": ({}, "index"),
    "second/real/sinca/*": ({"pm25": STAGES}, (3377, 24.501)),
    "second/real/madrid/*": ({}, (4292, 7.858)),
    "second/real/muenster/*": ({}, RUNNING),
    "second/real/ontario/*": ({}, (56_098, 8.32)),
    "second/real/saaqis2/*": ({}, (7300, 22.209)),
}
ENCODINGS = {"kr_seoul_cp949.csv": "cp949", "tw_epa_big5.csv": "big5", "stateair_qc_name.csv": "cp1252"}
TABLES = sorted(path for path in SMALL.iterdir() if path.suffix in (".csv", ".txt"))


def followed(path, known):
    """The last result of running each suggested command, with its blanks filled from the candidates that it lists."""
    result = pm25("inspect", path, "--json")
    for _ in range(4):
        if not (last := result.output.splitlines()[-1]).startswith("pm25 inspect"):
            return result
        words = shlex.split(last)[1:]
        if "___" in last:
            assert "in place of ___" in pm25(*words).output
        for role in (word.removesuffix("=___") for word in words if word.endswith("=___")):
            listed = re.search(rf"^  {role}: (.*)", result.output, re.M)[1]
            assert f"'{known[role]}'" in listed or "the code of PM2.5" in listed
            words[words.index(f"{role}=___")] = f"{role}={known[role]}"
        result = pm25(*("Somewhere" if word == "___" else word for word in words), "--json")
    raise AssertionError(f"The advice goes round in circles: {result.output}")


def assert_outcome(result, expected):
    if isinstance(expected, str):
        assert result.status == 1 and expected in result.output
    else:
        assert figures(json.loads(result.stdout))[:2] == expected


def written(tmp_path, text, name="export.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def test_every_small_table_goes_in_unaided_or_is_listed_here():
    assert {path.name for path in TABLES if pm25("inspect", path).status} == NEED_MORE.keys()


@pytest.mark.parametrize("name", NEED_MORE)
def test_the_small_files_advice_ends_rightly(name):
    known, expected = NEED_MORE[name]
    assert_outcome(followed(SMALL / name, known), expected)


@pytest.mark.parametrize("name", REAL)
def test_the_real_files_advice_ends_rightly(name):
    [path] = shared("formats/monitors").glob(name)
    known, expected = REAL[name]
    assert_outcome(followed(path, known), expected)


def hours_of(heading, values):
    return heading + "\n" + "".join(f"A,2024-01-15 {hour:02}:00,{values(hour)}\n" for hour in range(24))


CODED = "Station,Code,Year,Month,Day,H01,H02\n7,8,2024,1,15,60,60\n7,9,2024,1,15,10,30\n7,10,2024,1,15,40,40\n".replace(
    "Code", "Magnitude"
)


@pytest.mark.parametrize(
    ("text", "known", "expected"),
    [
        (
            "Päivä;Asema;Pienhiukkaset\n15.1.2024;Kallio;10,5\n16.1.2024;Kallio;29,5\n",
            {"pm25": "Pienhiukkaset"},
            (2, 20),
        ),
        ("Ημέρα,Αθήνα,Πάτρα\n2024-01-15,10,30\n", {"pm25": "*"}, (2, 20)),
        ("Rapport\nTidpunkt,Ämne,Halt\n2024-01-15 01:00,PM2.5,20\n2024-01-15 01:00,NO2,70\n", {}, (1, 20)),
        (",Kod,Halt\n2024-01-15,7,10\n2024-01-15,8,30\n", {"station_id": "Kod", "pm25": "Halt"}, (2, 20)),
        (
            "Ngày,Giờ,Trạm,Bụi mịn\n" + "".join(f"2024-01-15,{hour},A,20\n" for hour in range(24)),
            {"pm25": "Bụi mịn"},
            (24, 20),
        ),
        (hours_of("site,time,PM2.5 24h rolling,PM2.5 1h", lambda hour: f"{hour},20"), {}, (24, 20)),
        (hours_of("site,time,PM2.5_24h,PM2.5 BAM", lambda hour: f"{hour},20"), {}, (24, 20)),
        (
            "station,Fecha Medicion,pm25,fecha_inicio\n"
            + "".join(f"A,2024-01-1{day},20,2001-01-01\n" for day in range(3)),
            {"date": "Fecha Medicion"},
            (3, 20),
        ),
        (hours_of("site,time,PM2.5_24h", str), {}, RUNNING),
        (hours_of("site,time,co,no2", lambda hour: "1,30"), {}, "no PM2.5"),
        (hours_of("site,time,NOx,Wind Gust,Benzene", lambda hour: "1,30,2"), {}, "no PM2.5"),
        ("Daily AOD\ndate,North,South\n2024-01-15,0.3,0.4\n", {}, "another quantity"),
        (CODED, {"parameter": "Magnitude", "pm25": "9"}, (2, 20)),
    ],
)
def test_advice_on_tables_of_other_kinds(tmp_path, text, known, expected):
    assert_outcome(followed(written(tmp_path, text), known), expected)


def test_what_is_known_to_be_something_else_is_no_candidate(tmp_path):
    text = hours_of("site,time,Halt,co,RH,PM2.5 AQI,PM2.5 max,PM2.5 forecast,index", lambda hour: "20" + ",5" * 6)
    output = pm25("inspect", written(tmp_path, text)).output
    assert re.search(r"^  pm25: (.*)", output, re.M)[1] == "'Halt' (20)"


@pytest.mark.parametrize(
    ("text", "options", "column"),
    [
        (CODED, ["--column", "pm25=*"], "'Magnitude' (8 / 9 / 10)"),
        ("site,date,Giờ,pm25\n" + "".join(f"A,2024-01-15,{hour},{hour + 9}\n" for hour in range(9)), [], "'Giờ'"),
        (
            "site,date,Ort,pm25\n" + "".join(f"A,2024-01-1{day},X,9\nA,2024-01-1{day},Y,3\n" for day in range(4)),
            [],
            "'Ort'",
        ),
        ("site,date,pm25\n" + "".join(f"A,2024-01-15,{hour}\n" for hour in range(9)), [], "No column tells them apart"),
    ],
)
def test_many_values_for_one_station_and_time_name_the_column_that_was_missed(tmp_path, text, options, column):
    result = pm25("inspect", written(tmp_path, text), *options)
    assert result.status == 1 and column in result.output


@pytest.mark.parametrize("heading", ["battery", "PM25_Instrument_Flow"])
def test_a_heading_that_leaves_doubt_is_not_filled_in(tmp_path, heading):
    path = written(tmp_path, hours_of(f"site,time,{heading}", str), "pm25.csv")
    assert pm25("inspect", path).output.endswith("pm25=___\n")


def test_a_station_that_replaces_another_is_no_stage_of_validation(tmp_path):
    text = "date,Station A,Station B\n2024-01-15,10,\n2024-01-16,20,\n2024-01-17,,30\n"
    assert_outcome(followed(written(tmp_path, text), {"pm25": "*"}), (3, 20))


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("site,date,PM2.5 AQI\nA,2024-01-15,80\n", "PM2.5 AQI"),
        ("PM2.5 Air Quality Index\ndate,A,B\n2024-01-15,8,9\n", "*"),
    ],
)
def test_an_index_is_refused_whatever_column_is_named(tmp_path, text, column):
    result = pm25("inspect", written(tmp_path, text), "--column", f"pm25={column}")
    assert result.status == 1 and "air quality index" in result.output


def test_stages_of_validation_are_no_stations():
    result = pm25("inspect", SMALL / "sinca_daily.csv", "--column", "pm25=*")
    assert result.status == 1 and STAGES in result.output
    assert result.output.splitlines()[-1].count("pm25=") == 1


def resaved(path, separator=None, date=None):
    """The text of a table with another separator, or with its ISO dates spelled otherwise."""
    text = path.read_bytes().decode(ENCODINGS.get(path.name, "utf-8-sig"))
    if date:
        text = re.sub(r"\b(20\d\d)-(\d\d)-(\d\d)(?![\dT])", date, text)
    if separator:
        own = max(",;\t", key=text.count)
        lines = io.StringIO()
        csv.writer(lines, delimiter=separator).writerows(csv.reader(io.StringIO(text), delimiter=own))
        text = lines.getvalue()
    return text


@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.name)
def test_a_table_saved_otherwise_gives_the_same(tmp_path, path):
    def outcome(file):
        result = followed(file, NEED_MORE.get(path.name, [{}])[0])
        summary = {} if result.status else json.loads(result.stdout)
        return [summary.get(key) for key in ("variables", "start", "end", "stations")]

    expected = outcome(path)
    for separator, date, encoding in (
        (";", r"\1/\2/\3", "utf-8-sig"),
        ("\t", r"\1.\2.\3", "utf-16"),
        ("|", r"\1年\2月\3日", "gb18030"),
    ):
        (tmp_path / path.name).write_bytes(resaved(path, separator, date).encode(encoding))
        assert outcome(tmp_path / path.name) == expected, (separator, date, encoding)


JUNK = [
    "",
    "-",
    "<2",
    "1e999",
    "24:00",
    "2024-13-45",
    "PM2.5",
    "end",
    "wd",
    "date",
    "no2",
    "period",
    '"',
    "9" * 30,
    "年",
]


@settings(max_examples=400)
@given(
    st.sampled_from(TABLES),
    st.lists(
        st.tuples(st.sampled_from("sdrc"), st.integers(0, 30), st.integers(0, 9), st.sampled_from(JUNK)), max_size=4
    ),
)
def test_a_damaged_table_gives_a_result_or_a_worded_refusal(tmp_path_factory, path, edits):
    rows = list(csv.reader(io.StringIO(resaved(path, ","))))
    for kind, line, column, junk in edits:
        row = rows[line % len(rows)] if rows else []
        if kind == "s" and row:
            row[column % len(row)] = junk
        elif kind == "d":
            rows = [each for each in rows if each is not row]
        elif kind == "r":
            rows.insert(line, list(row))
        elif kind == "c":
            rows = [each[:column] + each[column + 1 :] for each in rows]
    damaged = tmp_path_factory.getbasetemp() / path.name
    damaged.write_text("".join(",".join(row) + "\n" for row in rows), encoding="utf-8")
    try:
        read_file(damaged)
    except RefusedFile as refusal:
        assert refusal.__cause__ is None, "a library's error was passed on as the cause"
