"""A value's averaging period: hours and days are stored as what they are, and the rest is refused by name."""

from itertools import pairwise

import pandas as pd
import pytest

from pm25core.errors import RefusedFile
from tests.readers.test_monitor_formats import read_rows


def table(heading, stamps, values=None):
    rows = zip(stamps, values or range(10, 999), strict=False)
    return f"{heading}\n" + "".join(f"A,{stamp},{value}\n" for stamp, value in rows)


def every(step, count, start="2024-03-01"):
    return pd.date_range(start, periods=count, freq=step).strftime("%Y-%m-%d %H:%M").tolist()


def spans(step, count, start="2024-03-01"):
    stamps = every(step, count + 1, start)
    return [f"{first},{last}" for first, last in pairwise(stamps)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (table("station,start,end,pm25", spans("YS", 1)), "annual means"),
        (table("station,Date de début,Date de fin,pm25", spans("MS", 2)), "monthly means"),
        (table("station,from,to,pm25", spans("7D", 2)), "several days"),
        (table("station,From Date,To Date,pm25", spans("8h", 3)), "several hours"),
        (table("station,start,end,pm25", [f"2024-03-01 0{h}:00,2024-03-02 0{h}:00" for h in range(5)]), "running"),
        (table("station,time,pm25", every("YS", 2)), "annual means"),
        (table("station,date,pm25", every("ME", 3)), "monthly means"),
        (table("station,time,pm25", every("3h", 16)), "several hours"),
        (table("station,time,PM2.5 (annual mean)", every("YS", 1)), "annual means"),
        (table("station,time,PM2.5 (24-hr rolling)", every("h", 5)), "running"),
        (table("station,time,daily mean pm25", every("h", 5)), "running"),
        (table("station,date,PM2.5 (daily max)", every("D", 5)), "highest"),
        (table("Annual mean PM2.5\nstation,time,value", every("YS", 1)), "annual means"),
        (table("Type: AVG 24 Hr. running\nstation,time,pm25", every("h", 5)), "running"),
        (table("station,time,AggType,pm25", ["2024-01-01 00:00,year"]), "annual means"),
        (table("station,time,parameter,value", [f"{at},PM2.5 (rolling 24h)" for at in every("h", 3)]), "running"),
        (table("station,date,end_date,pm25", ["2024-01-01,2024-12-31"]), "annual means"),
        (table("station,time,pm25", every("2h", 12)), "several hours"),
        (table("station,time,PM2.5 (24h)", ["2024-03-01 14:00"]), "running"),
        (table("Daily maximum PM2.5\nstation,date,pm25", every("D", 2)), "highest"),
        (table("station,date,statistic,pm25", ["2024-03-01,daily max"]), "highest"),
        ("Sum of PM2.5,Column Labels,\nDate,North,South\n2024-03-14,480,720\n", "sums"),
        (table("station,time,PM2.5 (MA24)", every("h", 2)), "running"),
        (table("station,year,pm25", [2023, 2024]), "annual means"),
        (table("station,date,pm25", ["2024-01", "2024-02"]), "monthly or annual"),
    ],
)
def test_other_periods_are_refused_by_name(tmp_path, text, name):
    with pytest.raises(RefusedFile, match=name):
        read_rows(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (table("station,date,hour,pm25", ["2024-03-01,0000", "2024-03-02,0000"]), {}),
        (table("station,date,hour,pm25", ["2024-03-01,24", "2024-03-02,24"]), {}),
        (table("station,time,pm25", ["2024-03-01 23:59", "2024-03-02 23:59"]), {}),
        (table("station,start,end,pm25", spans("D", 2, "2024-03-01 09:00")), {}),
        (table("station,start,end,pm25", spans("D", 2, "2024-02-29 23:00")), {}),
        (table("station,start_date,end_date,pm25", ["2024-03-01,2024-03-01", "2024-03-02,2024-03-02"]), {}),
        (table("station,time,PM2.5 (24h)", every("D", 2, "2024-03-01 09:00")), {}),
        (table("station,time,daily pm25", every("h", 48), [10] * 24 + [11] * 24), {}),
        (table("24-hour averages\nstation,time,pm25", every("D", 2, "2024-03-01 12:00")), {}),
        (table("Monthly report of daily averages\nstation,time,pm25", every("D", 2, "2024-03-01 09:00")), {}),
        (table("station,date,start_time,end_time,pm25", ["2024-03-01,10:00,10:00", "2024-03-02,10:00,10:00"]), {}),
        (table("station,end,pm25", every("D", 2, "2024-03-02")), {}),
        (table("station,date,frequency,pm25", ["2024-03-01,weekly", "2024-03-02,weekly"]), {}),
        (table("Annual mean: 14\nstation,date,pm25", every("D", 2)), {}),
        (table("station,date,opened,end_date,pm25", [f"2024-03-0{day},2001-01-01,2030-01-01" for day in (1, 2)]), {}),
        (table("station,time,pm25", every("D", 2, "2024-03-01 09:00")), {"averaging": "day"}),
    ],
)
def test_daily_means_are_days(tmp_path, text, options):
    assert read_rows(tmp_path, text, **options)[0] == [("A", "01", 10), ("A", "02", 11)]


@pytest.mark.parametrize(
    "text",
    [
        table("station,start,end,pm25", spans("h", 2)),
        table("station,date,start time,end time,pm25", ["2024-03-01,00:00,01:00", "2024-03-01,01:00,02:00"]),
        table("station,End Date,End Time,pm25", ["2024-03-01,01:00", "2024-03-01,02:00"]),
        table("station,time,PM2.5 (24h),PM2.5 (1h)", [f"{at},99" for at in every("h", 2)]),
        table("station,start,end,pm25", [*spans("h", 2), *spans("YS", 1)]),
        table("station,date,end_time,pm25", ["2024-03-01,01:00", "2024-03-01,02:00"]),
        table("station,date,Hour (0 to 23),pm25", ["2024-03-01,0", "2024-03-01,1"]),
        table("station,time,start_date,end_date,pm25", [f"{at},2001-01-01,2030-01-01" for at in every("h", 2)]),
        table("station,time,PM2.5 (ug/m3 at 16.7 L/min; max 1000)", every("h", 2)),
        table("station,time,pm25", ["2024030100", "2024030101", "2024030199"]),
        *(
            table(f"{title}\nstation,time,pm25", every("h", 2))
            for title in (
                "Daily: 01/03/2024 Type: AVG 1 Hr.",
                "Report Type: Daily; Avg Type: 1 Hour",
                "Daily Report of Hourly Averages",
                "2024年3月1日平均浓度小时数据",
            )
        ),
    ],
)
def test_hourly_means_are_hours(tmp_path, text):
    assert read_rows(tmp_path, text, timezone="UTC")[0] == [("A", "01 00", 10), ("A", "01 01", 11)]


def test_one_midnight_is_an_hour_and_a_samplers_days_are_no_months(tmp_path):
    one = table("station,start,end,pm25", spans("h", 1))
    assert read_rows(tmp_path, one, timezone="UTC")[0] == [("A", "01 00", 10)]
    assert len(read_rows(tmp_path, table("station,date,pm25", every("12D", 9)))[0]) == 9
    assert len(read_rows(tmp_path, table("station,date,pm25", every("MS", 3)), averaging="day")[0]) == 3


def test_an_hour_is_one_also_when_the_clocks_change(tmp_path):
    stamps = [
        "2024-03-31 00:00,2024-03-31 01:00",
        "2024-03-31 01:00,2024-03-31 03:00",
        "2024-03-31 03:00,2024-03-31 04:00",
    ]
    assert len(read_rows(tmp_path, table("station,start,end,pm25", stamps), timezone="Europe/Rome")[0]) == 3


@pytest.mark.parametrize(("values", "count"), [([20, 31, 25], 3), ([985, 985, 0], 72)], ids=["repeated", "stuck"])
def test_the_eeas_days_in_every_hour_are_days_but_a_stuck_monitors_are_not(tmp_path, values, count):
    text = "SamplingPoint,AirPollutant,AveragingTime,DatetimeBegin,Concentration\n"
    text += "".join(f"A,PM2.5,hour,{at},{values[hour // 24]}\n" for hour, at in enumerate(every("h", 72, "2024-07-01")))
    rows = read_rows(tmp_path, text, timezone="Europe/Rome")[0]
    assert len(rows) == count + (count == 3)  # in summer, the last hour falls on a fourth day
    assert [value for _, when, value in rows if len(when) == 2] == (values if count == 3 else [])
