"""Providers' downloads, and other offices' files. Those in monitors/ have invented names and values."""

import shlex
from pathlib import Path

import pytest

from tests.support.reading import inspected
from tests.support.region import pm25
from tests.support.shared import shared

SMALL = Path(__file__).with_name("monitors")
BERLIN = ("--timezone", "Europe/Berlin")
INDIA = ("--timezone", "Asia/Kolkata")
LONDON = ("--timezone", "Europe/London")


def figures(summary):
    """The count and mean of PM2.5, the stations, and the first hour in UTC or the first day."""
    pm = summary["variables"]["pm25"]
    return pm["count"], round(pm["mean"], 3), summary["stations"], summary["start"][:16]


@pytest.mark.parametrize("cells_at_once", [500_000, 2], ids=["whole", "in parts"])
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("hours_across_pollutants_down.csv", (), (24, 20, 1, "2024-01-15T00:00")),
        ("hours_across_pollutants_down_zh.csv", (), (24, 20, 1, "2024-01-15T00:00")),
        ("stations_across_pollutants_down.csv", (), (2, 20, 2, "2024-01-15")),
        ("tw_epa_utf8.csv", (), (24, 20, 1, "2024-01-14T16:00")),
        ("tw_epa_big5.csv", (), (46, 20, 1, "2024-01-14T16:00")),
        ("ukair_pm25_one_site.csv", LONDON, (24, 20, 1, "2024-07-10T00:00")),
        ("ukair_pm25_other_site.csv", (), (24, 30, 1, "2024-07-10T00:00")),
        ("ukair_pm25_two_sites.csv", LONDON, (48, 25, 2, "2024-07-10T00:00")),
        ("stateair_qc_name.csv", (), (2, 40, 1, "2024-01-15T00:00")),
        ("airnow_embassy.csv", (), (21, 40, 1, "2024-01-15T00:00")),
        ("openaq_explorer.csv", (), (24, 20, 1, "2024-01-14T16:00")),
        ("openaq_v1.csv", (), (24, 20, 1, "2024-01-14T16:00")),
        ("cpcb_station.xlsx", INDIA, (24, 20, 1, "2024-01-14T18:30")),
        ("hk_epd.csv", (), (24, 20, 1, "2024-01-14T16:00")),
        ("kr_seoul_cp949.csv", (), (4, 25, 2, "2024-01-15")),
        ("pl_gios.xlsx", (), (48, 25, 2, "2024-01-14T23:00")),
        ("eea_legacy.csv", (), (24, 20, 1, "2024-01-14T23:00")),
        ("eea_built.parquet", (), (24, 20, 1, "2024-01-14T23:00")),
        ("100001 2024-01-15 2024-01-16 10-Minute Average.csv", BERLIN, (2, 15, 1, "2024-01-15T00:00")),
        ("sensor_community.csv", BERLIN, (2, 15, 1, "2024-01-15T00:00")),
        ("standard_time.csv", BERLIN, (72, 20, 1, "2024-03-30T23:00")),
        ("late_seconds.csv", ("--hour-ending",), (24, 20, 1, "2024-01-10T00:00")),
        ("stuck_999_and_one_real_peak.csv", (), (13, 67.692, 2, "2024-01-10T00:00")),
        ("mg_unit_column.csv", (), (2, 55, 1, "2024-01-10")),
        ("same_name_two_cities.csv", (), (2, 50, 2, "2024-01-10")),
        ("madrid_wide.csv", (), (20, 20, 1, "2024-01-15T04:00")),
        ("airkorea_ppm.csv", (), (24, 20, 1, "2024-01-15T00:00")),
        ("buddhist_short.csv", ("--timezone", "Asia/Bangkok"), (2, 15, 1, "2024-01-15")),
    ],
)
def test_small_files_go_in_unaided(name, options, expected, cells_at_once, monkeypatch):
    monkeypatch.setattr("pm25core.readers.tables.cells._CELLS_AT_ONCE", cells_at_once)
    assert figures(inspected(SMALL / name, *options)) == expected


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("airnow_embassy/*", (), (1849, 67.154, 1, "2019-10-07T20:00")),
        ("hk_epd_year/*", (), (8441, 22.254, 1, "2017-03-31T16:00")),
        ("in_cpcb/*", INDIA, (7889, 30.623, 1, "2020-03-31T18:30")),
        ("mx_rama/*", (), (111_554, 20.427, 24, "2024-01-01T06:00")),
        ("openaq_v1/*", INDIA, (65, 21.725, 1, "2020-11-01T05:30")),
        ("pl_gios/raw2015.csv", (), (342_186, 24.5, 42, "2014-12-31T23:00")),
        ("tw_epa_2021/*", (), (8594, 14.073, 1, "2020-12-31T16:00")),
        ("uk_defra/*", ("--station", "Blackpool"), (744, 7.892, 1, "2023-12-01T00:00")),
    ],
)
def test_real_files(name, options, expected):
    [path] = shared("formats/monitors/real").glob(name)
    assert figures(inspected(path, *options)) == expected


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ukair_no2_only.csv", "holds no PM2.5"),
        ("giovanni_aod.csv", "series of AOD"),
        ("earth_engine_chart_built.csv", "is no grid"),
        ("waqi_cities.csv", "air quality index"),
        ("waqi_station.csv", "air quality index"),
        ("buddhist_short.csv", "Buddhist"),
    ],
)
def test_what_is_no_pm25_or_cannot_be_dated_is_refused(name, words):
    result = pm25("inspect", SMALL / name, "--station", "S")
    assert result.status == 1 and words in result.output


HOURS = range(1, 25)
# Layouts as their publishers' files and clients show them, with invented values.
OTHER_NETWORKS = {
    "France, LCSQA": (
        "Date de début;Date de fin;Organisme;code site;nom site;Polluant;type de valeur;valeur;valeur brute;"
        "unité de mesure;code qualité;validité\n"
        + "".join(
            f"2024/01/15 0{hour}:00:00;2024/01/15 0{hour + 1}:00:00;ATMO;FR01;Centre;{name};"
            f"moyenne horaire;{value};1;µg-m3;A;{valid}\n"
            for hour, name, value, valid in (
                (0, "PM2.5", 10, 1),
                (1, "PM2.5", 30, 1),
                (2, "PM2.5", 99, -1),
                (0, "NO", 7, 1),
            )
        ),
        "--clock UTC",
        (2, 20, 1, "2024-01-15T00:00"),
    ),
    "Chile, SINCA": (
        "FECHA (YYMMDD);HORA (HHMM);Registros validados;Registros preliminares;Registros no validados;\n"
        "240115;0100;10,5;;;\n240115;0200;;29,5;;\n240115;0300;;;99;\n",
        "--column 'pm25=Registros validados|Registros preliminares' --station Parque --clock UTC-4 --hour-ending",
        (2, 20, 1, "2024-01-15T04:00"),
    ),
    "Madrid": (
        "PROVINCIA;MUNICIPIO;ESTACION;MAGNITUD;PUNTO_MUESTREO;ANO;MES;DIA;"
        + ";".join(f"H{hour:02};V{hour:02}" for hour in HOURS)
        + "\n28;079;8;9;28079008_9_47;2024;01;15;"
        + "00020;V;" * 23
        + "00000;N"
        + "\n28;079;8;8;28079008_8_8;2024;01;15;"
        + "00070;V;" * 23
        + "00070;V\n",
        "--column parameter=MAGNITUD --column pm25=9 --invalid-flags N --clock Europe/Madrid",
        (23, 20, 1, "2024-01-14T23:00"),
    ),
    "Canada, NAPS": (
        "Pollutant // Polluant:, PM2.5\nNote // Note,Data is hour ending local standard time\n\n"
        "Pollutant//Polluant,NAPS ID//Identifiant SNPA,City//Ville,Latitude//Latitude,Longitude//Longitude,Date//Date,"
        + ",".join(f"H{hour:02}//H{hour:02}" for hour in HOURS)
        + "\nPM2.5,60101,Ottawa,45.4,-75.7,2024-07-15,-999"
        + ",20" * 23
        + "\n",
        "--column 'station_id=NAPS ID//Identifiant SNPA' --timezone America/Toronto",
        (23, 20, 1, "2024-07-15T06:00"),
    ),
    "Lombardy, ARPA": (
        "IdSensore,Data,Valore,Stato,idOperatore\n10283,15/01/2024 00:00:00,10,VA,1\n"
        "10283,16/01/2024 00:00:00,30,VA,1\n10283,17/01/2024 00:00:00,-9999,NA,1\n",
        "--column station_id=IdSensore --column pm25=Valore --invalid-flags NA",
        (2, 20, 1, "2024-01-15"),
    ),
    "AirKorea": (
        "지역,측정소코드,측정소명,측정일시,SO2,PM10,PM25,주소\n서울,111121,중구,2024011523,0.003,40,10,서울\n"
        "서울,111121,중구,2024011524,0.003,50,30,서울\n",
        "--clock Asia/Seoul",
        (2, 20, 1, "2024-01-15T13:00"),
    ),
}


@pytest.mark.parametrize("network", OTHER_NETWORKS)
def test_other_networks_go_in_with_options_alone(tmp_path, network):
    text, options, expected = OTHER_NETWORKS[network]
    (tmp_path / "export.csv").write_text(text, encoding="utf-8")
    assert figures(inspected(tmp_path / "export.csv", *shlex.split(options))) == expected
