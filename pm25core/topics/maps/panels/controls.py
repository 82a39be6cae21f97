"""The controls above the map."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pm25core.periods import By, Period
from pm25core.present.archive import periods_with
from pm25core.present.exports.fonts import lacks_font
from pm25core.slots import Slot
from pm25core.topics.fires.figures import has_fires
from pm25core.topics.maps.export import MapExport
from pm25core.topics.maps.figures import slot_like
from pm25core.topics.maps.layers import Colouring, MapTime, other_models
from pm25core.ui.page import View, show
from pm25core.ui.widgets import download, pick_by, pick_period, step_buttons


@dataclass(frozen=True)
class MapOptions:
    colouring: Colouring = "fixed"
    monitors: bool = True
    basemap: bool = False
    fires: bool = True
    hot_spots: bool = False


def pick_map_time(view: View, row: DeltaGenerator) -> MapTime:
    """With its controls in `row`. Stops the page, saying so, at a time that has no map."""
    with row:
        picked = _pick_time(view, pick_by(view, ("day", "month", "season", "year", "all"), "day"))
    if isinstance(picked, Period):
        show("caution", view.text("map.no_map", day=view.text.period(picked)))
        st.stop()
    return picked


def _pick_time(view: View, by: By) -> MapTime | Period:
    """Just the period, where that has no map. The arrows step through every map, so through each overpass of a day."""
    snapshot = view.snapshot
    if by == "all":
        return _pick_range(view)
    if by != "day":
        return MapTime(pick_period(view, by, snapshot.days[-1]))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", width="content"):
        opening = snapshot.settings.region.opening_day or date.min
        day = pick_period(view, by, opening if opening in snapshot.days else snapshot.days[-1], steps=False).first
        slot = _pick_overpass(view, day, "time", snapshot.slots[-1])
        here = slot or Slot(day)
        earlier = next(reversed(snapshot.slots[: bisect_left(snapshot.slots, here)]), None)
        later = next(iter(snapshot.slots[bisect_right(snapshot.slots, here) :]), None)
        step_buttons(view, _address_of(earlier), _address_of(later))
    return MapTime.of_slot(slot) if slot else Period(day, day, "day")


def pick_second(view: View, first: MapTime) -> MapTime | None:
    """What to show beside the map: another time, or the same one by another model."""
    snapshot = view.snapshot
    text = view.text
    by = first.period.by
    models = other_models(snapshot, first.slot) if first.slot else []
    if by == "all":
        return None
    options = {"none": text("map.compare_none"), "time": text(f"map.compare_{by}")}
    options |= {model: text.name("model", model) for model in models}
    choice = view.address.select("compare", text("map.compare"), options, width=140)
    if choice != "time":
        return None if choice == "none" else replace(first, model=choice)
    periods = periods_with(snapshot, snapshot.days, by)
    earlier = next((each for each in periods if each < first.period), periods[0])
    period = pick_period(view, by, earlier.first, "date2", text("map.second"), steps=False)
    if first.slot is None:
        return MapTime(period)
    if slot := _pick_overpass(view, period.first, "time2", first.slot):
        return MapTime.of_slot(slot)
    show("caution", text("map.no_map", day=text.day(period.first)))
    return None


def pick_options(view: View, is_pm25: bool) -> MapOptions:
    text = view.text
    address = view.address
    colourings: dict[Colouring, str] = {each: text(f"map.{each}") for each in get_args(Colouring)}
    with st.popover(text("map.options"), icon=":material/tune:"):
        colouring = address.segments("colours", text("map.colours"), colourings, disabled=not is_pm25)
        show("note", text("map.colours_note"))
        monitors = address.toggle("monitors", text("map.show_monitors"), True)
        fires = has_fires(view.snapshot) and address.toggle("fires", text("fires.fires"), True)
        return MapOptions(colouring, monitors, address.toggle("basemap", text("map.basemap")), fires)


def map_downloads(view: View, exports: list[MapExport]) -> None:
    """Of each map shown."""
    text = view.text
    with st.popover(text("common.download"), icon=":material/download:"):
        for export in exports:
            name = f"{export.layer}_{export.map_time.file_name}"
            if len(exports) > 1:
                show("section", map_title(view, export.map_time))
            download(text("map.png"), export.png, f"{name}.png", type="tertiary")
            download(text("map.geotiff"), export.geotiff, f"{name}.tif", type="tertiary")
            download("NetCDF", export.netcdf, f"{name}.nc", type="tertiary")
        if lacks_font(view.snapshot, text):
            show("note", text("common.no_font"))


def map_title(view: View, map_time: MapTime) -> str:
    when = map_time.words(view.text)
    return f"{when} · {view.text.name('model', map_time.model)}" if map_time.model else when


def _pick_range(view: View) -> MapTime | Period:
    """By default the last week."""
    days = view.snapshot.days
    limits = days[0], days[-1]
    usual = {"from": max(days[-1] - timedelta(6), days[0]), "to": days[-1]}
    first, last = sorted(
        view.address.day(name, view.text(f"period.{name}"), day, limits) for name, day in usual.items()
    )
    span = Period(first, last)
    return MapTime(span) if view.snapshot.has_maps(span) else span


def _pick_overpass(view: View, day: date, name: str, like: Slot) -> Slot | None:
    slots = view.snapshot.slots_on(day)
    if not slots or not view.snapshot.by_overpass(Period(day, day)):
        return next(iter(slots), None)
    by_time = {slot.clock_time: slot for slot in slots}
    usual = slot_like(view.snapshot, like, day) or slots[-1]
    options = {each: each for each in by_time}
    return by_time[view.address.segments(name, view.text("map.overpass"), options, usual.clock_time)]


def _address_of(slot: Slot | None) -> dict[str, object] | None:
    if slot is None:
        return None
    return {"date": slot.day} if slot.kind == "day" else {"date": slot.day, "time": slot.clock_time}
