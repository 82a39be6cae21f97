"""Replies of OpenAQ's API, version 3: locations, a sensor's measurements, and latest values.

Each sensor is a station, which only a reply of locations can place.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.errors import RefusedFile
from pm25core.readers.containers.json import has_keys, load_json
from pm25core.readers.ground.parameter_rows import read_by_pollutant
from pm25core.readers.ground.station_table import read_rows
from pm25core.readers.shapes import Feed, Piece, ReadContext
from pm25core.readers.tables.timing import ClockRule
from pm25core.reasons import Reason

NAME = "OpenAQ API"
_LEAST_PERCENT_COMPLETE = 75
Result = dict[str, Any]


def recognises(path: Path, head: bytes) -> bool:
    return has_keys(head, "meta", "results") or has_keys(head, "results", "parameter")


def read(path: Path, context: ReadContext) -> Iterator[Piece]:
    results = load_json(path)["results"]
    if not results:
        context.count(Reason("empty_reply"))
    elif "sensors" in results[0]:
        yield from _locations(results, context)
    elif "period" in results[0]:
        yield from _measurements(results, path, context)
    elif "sensorsId" in results[0]:
        # These do not name their pollutant, so they are used only for sensors that a list has placed as PM2.5.
        rows = pd.DataFrame(
            {"station_id": _station(each["sensorsId"]), "time": each["datetime"]["utc"], "pm25": each["value"]}
            for each in results
        )
        yield from read_rows(rows, context, Feed.AGGREGATOR, ClockRule(0, hourly=True, hour_ending=True))
    else:
        raise RefusedFile(Reason("unknown_openaq_reply"))


def is_flagged(measurement: Result) -> bool:
    return bool((measurement.get("flagInfo") or {}).get("hasFlags"))


def _station(sensor: object) -> str:
    return f"openaq-sensor-{sensor}"


def _locations(results: list[Result], context: ReadContext) -> Iterator[Piece]:
    usable = [each for each in results if each.get("isMonitor", True) and not each.get("isMobile")]
    context.count(Reason("sensor_left_out"), len(results) - len(usable))
    rows = [
        {"station_id": _station(sensor["id"]), "name": each.get("name"), "city": each.get("locality")}
        | {key: (each.get("coordinates") or {}).get(key) for key in ("longitude", "latitude")}
        for each in usable
        for sensor in each["sensors"]
        if sensor["parameter"]["name"] == "pm25"
    ]
    if rows:
        yield from read_rows(pd.DataFrame(rows), context, Feed.AGGREGATOR)


def _measurements(results: list[Result], path: Path, context: ReadContext) -> Iterator[Piece]:
    sensor = re.search(r"sensors?[-_ =]?(?:id[-_ =]?)?(\d+)", path.name, re.I)
    if sensor is None and context.region:
        raise RefusedFile(Reason("unnamed_openaq_sensor"))
    hours = []
    days = []
    for each in (each for each in results if each["parameter"]["name"] in POLLUTANTS):
        start, end = (pd.Timestamp(each["period"][edge]["utc"]) for edge in ("datetimeFrom", "datetimeTo"))
        length = (end - start) / pd.Timedelta(hours=1)
        row = {"station_id": _station(sensor[1] if sensor else ""), "value": each["value"]}
        row |= {"pollutant": each["parameter"]["name"], "unit": each["parameter"]["units"]}
        # A flag may be a mere note, and the reply does not say which.
        row["flag"] = "flagged" if is_flagged(each) else ""
        if length <= 1:
            hours.append(row | {"time": start.isoformat()})
        elif not 23 <= length <= 25:
            context.count(Reason("odd_averaging_period"))
        elif (each.get("coverage") or {}).get("percentComplete", 100) < _LEAST_PERCENT_COMPLETE:
            context.count(Reason("mean_of_few_hours"))
        else:
            days.append(row | {"date": f"{(start + (end - start) / 2).tz_convert(context.timezone):%F}"})
    for rows, rule in ((hours, ClockRule(0, hourly=True, hour_ending=False)), (days, None)):
        if rows:
            yield from read_by_pollutant(pd.DataFrame(rows), context, Feed.AGGREGATOR, rule)
