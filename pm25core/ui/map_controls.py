"""The controls above the map."""

from dataclasses import dataclass, replace
from datetime import date

import streamlit as st

from pm25core.analysis.periods import By
from pm25core.present.cities import mapped_periods
from pm25core.present.fonts import lacks_font
from pm25core.present.headline import slot_like
from pm25core.present.layers import Colouring, Moment, other_models
from pm25core.present.map_exports import MapExport
from pm25core.ui.page import View, show
from pm25core.ui.widgets import download, pick_period, step_buttons


@dataclass(frozen=True)
class MapOptions:
    colouring: Colouring
    monitors: bool
    basemap: bool


def pick_moment(view: View, by: By) -> Moment | None:
    """None on a day without a map. The arrows step through every map, so through each overpass of a day."""
    snapshot = view.snapshot
    if by != "day":
        return Moment(pick_period(view, by, snapshot.days[-1]))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", width="content"):
        day = pick_period(view, by, snapshot.days[-1], steps=False).first
        slot, slots = _pick_overpass(view, day, "time", snapshot.maps.index[-1]), snapshot.maps.index
        here = slot or day.isoformat()
        neighbours = slots[slots < here][-1:], slots[slots > here][:1]
        step_buttons(view, *(_address_of(keys[0]) if len(keys) else None for keys in neighbours))
    return Moment.of_slot(slot) if slot else None


def pick_second(view: View, first: Moment) -> Moment | None:
    """What to show beside the map: another time, or the same one by another model."""
    snapshot, text, by = view.snapshot, view.text, first.period.by
    models = other_models(snapshot, first.slot) if first.slot else []
    options = {"none": text("map.compare_none"), "time": text(f"map.compare_{by}")}
    options |= {model: text.name("model", model) for model in models}
    choice = view.address.select("compare", text("map.compare"), options, width=170)
    if choice != "time":
        return None if choice == "none" else replace(first, model=choice)
    periods = mapped_periods(snapshot, by)
    earlier = next((each for each in periods if each < first.period), periods[0])
    period = pick_period(view, by, earlier.first, "date2", text("map.second"), steps=False)
    if first.slot is None:
        return Moment(period)
    if slot := _pick_overpass(view, period.first, "time2", first.slot):
        return Moment.of_slot(slot)
    show("caution", text("map.no_map", day=text.day(period.first)))
    return None


def pick_options(view: View, by_day: bool) -> MapOptions:
    text, address = view.text, view.address
    colourings: dict[Colouring, str] = {
        "fixed": text("map.fixed"), "fitted": text("map.fitted"), "categories": text("map.categories"),
    }  # fmt: skip
    with st.popover(text("map.options"), icon=":material/tune:"):
        colouring = address.segments("colours", text("map.colours"), colourings, disabled=not by_day)
        show("note", text("map.colours_note"))
        monitors = address.toggle("monitors", text("map.show_monitors"), True)
        return MapOptions(colouring, monitors, address.toggle("basemap", text("map.basemap")))


def map_downloads(view: View, export: MapExport) -> None:
    text, name = view.text, f"{export.layer}_{export.moment.file_name}"
    with st.popover(text("common.download"), icon=":material/download:"):
        download(text("map.png"), export.png, f"{name}.png", type="tertiary")
        download(text("map.geotiff"), export.geotiff, f"{name}.tif", type="tertiary")
        download("NetCDF", export.netcdf, f"{name}.nc", type="tertiary")
        if lacks_font(view.snapshot, text):
            show("note", text("common.no_font"))


def _pick_overpass(view: View, day: date, name: str, like: str) -> str | None:
    slots = view.snapshot.slots_on(day)
    if not slots or not view.snapshot.by_overpass:
        return next(iter(slots), None)
    times, usual = {slot[11:]: slot[11:] for slot in slots}, slot_like(view.snapshot, like, day) or slots[-1]
    return f"{day}T{view.address.segments(name, view.text('map.overpass'), times, usual[11:])}"


def _address_of(slot: str) -> dict[str, str]:
    return {"date": slot[:10]} | ({"time": slot[11:]} if slot[11:] else {})
