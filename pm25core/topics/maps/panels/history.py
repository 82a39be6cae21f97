"""What was picked on the map, by a click, coordinates or a name; and its history."""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
import streamlit as st

from pm25core.periods import Period
from pm25core.present.charts.timelines import history
from pm25core.present.maps.fields import HATCHED_ABOVE
from pm25core.present.maps.geography import Point, region_bounds
from pm25core.present.marks import file_marks
from pm25core.present.tables import Table
from pm25core.present.text import number
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.maps.coordinates import typed_points
from pm25core.topics.maps.layers import MapTime, monitors_at
from pm25core.topics.maps.places import (
    city_at,
    nearest_monitors,
    place_table,
    point_history,
    point_mean,
    values_at,
)
from pm25core.ui.page import View, show
from pm25core.ui.tables import table_downloads
from pm25core.ui.widgets import show_chart

_BEFORE = timedelta(45)
_AFTER = timedelta(15)


@dataclass(frozen=True)
class Pick:
    kind: str  # city, station, place (coordinates) or named
    id: str
    title: str
    city_id: str | None
    point: Point | None = None


def pick_place(view: View) -> Pick | None:
    """With the controls to choose one without a click."""
    snapshot = view.snapshot
    text = view.text
    address = view.address
    given = address.read("pick", "", str)
    kind, _, chosen = given.partition(":")
    pick = _found(snapshot, kind, chosen)
    if chosen and not pick and kind == "place":
        address.notify(_why_not_found(view, chosen))
    elif chosen and not pick:
        address.on_ignored(text("map.place"), chosen)
    with st.popover(text("map.place"), icon=":material/location_on:"):
        address.words(
            "pick",
            text("map.coordinates"),
            chosen if kind == "place" else "",
            lambda typed: f"place:{typed}",
            placeholder=_example(snapshot),
        )
        if names := _named(snapshot):
            options = {"": text("rankings.choose")} | {f"named:{name}": name for name in names}
            address.selected("pick", text("map.named"), options, given if given in options else "")
        if problem := snapshot.facts.get("places_problem"):
            show("caution", text("map.places_problem", reason=text.reason(problem)))
        elif not names:
            show("note", text("map.no_places"))
    address.read("pick", "", str)  # so that the link holds it, whichever control it came from
    return pick


def pick_clicked(view: View, point: Point, station: int | None) -> None:
    """A click outside the region picks nothing."""
    if station is not None:
        view.address.write(pick=f"station:{view.snapshot.stations.index[station]}")
    else:
        view.address.write(pick=f"place:{point.lon},{point.lat}" if city_at(view.snapshot, point) else "")


def show_history(view: View, pick: Pick, map_time: MapTime, key: str = "history") -> None:
    snapshot = view.snapshot
    text = view.text
    span = map_time.period
    if map_time.slot:
        span = Period(span.first - _BEFORE, span.last + _AFTER).within(snapshot.days[0], snapshot.days[-1])
    if pick.point:
        days = point_history(snapshot, pick.point, span)
        show("section", pick.title, text.sentences(*_place_words(view, pick.point, map_time, days)))
        days = days.reset_index().rename(columns={"pm25": "estimate_mean"})
    else:
        show("section", pick.title, text(f"map.history_{pick.kind}"))
        if pick.kind == "city":
            days = snapshot.city_days(span.first, span.last, pick.id)
        else:
            days = snapshot.station_days(span.first, span.last, pick.id).rename(columns={"pm25": "monitor_mean"})
    if days.empty:
        show("note", text("map.no_history"))
    else:
        show_chart(history(days, None if snapshot.by_overpass(span) else snapshot.standard, text))
    with st.container(horizontal=True, vertical_alignment="center"):
        if pick.city_id:
            label = text("map.open_city")
            of_city = {"city": pick.city_id} | ({"level": "city"} if snapshot.zone_sets else {})
            st.page_link("pages/city.py", label=label, icon=":material/arrow_forward:", query_params=of_city)
        st.button(
            text("map.close"), key=f"close_{key}", type="tertiary", on_click=view.address.write, kwargs={"pick": ""}
        )
    if point := pick.point:
        place = pd.DataFrame({"name": [pick.title], "lon": point.lon, "lat": point.lat})
        name = f"pm25_{point.lon}_{point.lat}_{map_time.file_name}"
        table_downloads(view, name if key == "history" else f"{name}_{key}", lambda: _place_file(view, place, span))


def _place_file(view: View, place: pd.DataFrame, span: Period) -> Table:
    """The days of the chart."""
    text = view.text
    rows = place_table(view.snapshot, place, span)
    remarks = zip(rows["beyond_reach"].fillna(False).tolist(), rows["provisional"].tolist(), strict=True)
    notes = [
        text.sentences(text("reach.here") * guess, text("picture.provisional") * early) for guess, early in remarks
    ]
    columns = {"name": ("label", text("map.place")), "date": ("day", text("column.day"))}
    columns |= {"time": ("time", text("map.overpass"))} if "time" in rows else {}
    figures = {
        "pm25": "estimate_mean",
        "lower": "lower",
        "upper": "upper",
        "nearest_monitor": "nearest_monitor",
        "nearest_monitor_km": "nearest_km",
        "note": "note",
    }
    columns |= {name: ("tenths", text(f"column.{key}")) for name, key in figures.items()}
    return Table.of(rows.assign(note=notes), columns, text, file_marks(view.snapshot, text))


def _place_words(view: View, point: Point, map_time: MapTime, days: pd.DataFrame) -> list[str]:
    snapshot = view.snapshot
    text = view.text
    if map_time.slot:
        value, lower, upper, beyond_reach = values_at(snapshot, map_time.slot, point)
    else:
        value, lower, upper = point_mean(snapshot, days)
        beyond_reach = days["beyond_reach"].mean()
    estimate = {"when": map_time.words(text), "km": snapshot.grid.cell_km, "value": number(value)}
    if pd.isna(lower):
        words = [text("map.place_value", **estimate)]
    else:
        words = [text("map.place_range", lower=lower, upper=upper, **estimate)]
    if beyond_reach > HATCHED_ABOVE:
        words.append(text("reach.place"))
    if not snapshot.by_overpass(map_time.period):
        over = (snapshot.standard.days_over("pm25", {"day": days["pm25"].to_numpy()}, days.index.to_numpy()) == 1).sum()
        span = text.span(days.index[0].date(), days.index[-1].date())
        words.append(text("map.place_over", over=over, days=text.count("day", days["pm25"].count()), span=span))
    reporting = monitors_at(snapshot, map_time).set_index("station_id")
    if reporting.empty:
        return [*words, text("map.place_no_monitor")]
    (station,), (km,) = nearest_monitors([point.lon], [point.lat], reporting)
    label, measured = reporting.loc[station, ["label", "pm25"]]
    return [*words, text("map.place_monitor", name=label, km=km, value=measured)]


def _why_not_found(view: View, typed: str) -> str:
    if not (points := typed_points(typed)):
        return view.text("map.not_coordinates", typed=typed[:60], example=_example(view.snapshot))
    west, south, east, north = region_bounds(view.snapshot)
    corners = {"south_west": Point(west, south).words, "north_east": Point((east + 180) % 360 - 180, north).words}
    return view.text("map.outside", point=points[0].words, **corners)


def _found(snapshot: Snapshot, kind: str, chosen: str) -> Pick | None:
    if kind == "city" and chosen in snapshot.city_labels:
        return Pick(kind, chosen, snapshot.city_labels[chosen], chosen)
    if kind == "station" and chosen in snapshot.stations.index:
        label, city = snapshot.stations.loc[chosen, ["label", "city_id"]]
        return Pick(kind, chosen, label, city if pd.notna(city) else None)
    if kind not in ("place", "named"):
        return None
    typed = (point for point in typed_points(chosen) if city_at(snapshot, point))
    point = next(typed, None) if kind == "place" else _named(snapshot).get(chosen)
    if not (point and (city := city_at(snapshot, point))):
        return None
    name = chosen if kind == "named" else point.words
    return Pick(kind, chosen, f"{name} · {snapshot.city_labels[city]}", city, point)


@cached_per_snapshot
def _named(snapshot: Snapshot) -> dict[str, Point]:
    """Places that share a name get their coordinates after it."""
    places = snapshot.table("places")
    points = list(map(Point, places["lon"], places["lat"]))
    shared = places["name"].duplicated(keep=False)
    return {
        f"{name} ({point.words})" if twice else name: point
        for name, point, twice in zip(places["name"], points, shared, strict=True)
    }


@cached_per_snapshot
def _example(snapshot: Snapshot) -> str:
    point = snapshot.cities["outline"].iloc[0].point_on_surface()
    return f"{point.x:.2f}, {point.y:.2f}"
