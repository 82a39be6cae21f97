"""The map with its legend, and what stands beside it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pm25core.clock import local_today
from pm25core.present.archive import edition_for
from pm25core.present.freshness import ages
from pm25core.present.maps import scales
from pm25core.present.maps.fields import SIGNS, UNDER_CLOUD, DrawnLayer
from pm25core.present.maps.geography import Point
from pm25core.present.maps.scales import Scale
from pm25core.present.markup import Bar, legend
from pm25core.present.text import UNIT, Text, number, percent
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.fires.figures import fire_marks
from pm25core.topics.fires.words import mark_words
from pm25core.topics.hotspots.figures import hot_spots
from pm25core.topics.maps import layers
from pm25core.topics.maps.figures import basis_of, figures_of, leading_city_means
from pm25core.topics.maps.headline import headline
from pm25core.topics.maps.layers import MapTime, legend_title, monitors_at
from pm25core.topics.maps.panels.controls import MapOptions
from pm25core.topics.maps.panels.history import Pick, pick_clicked
from pm25core.topics.maps.places import point_history, point_mean, values_at
from pm25core.topics.rankings.statistics import is_beyond_reach
from pm25core.topics.rankings.words import range_words
from pm25core.ui.deck import show_map
from pm25core.ui.deck_layers import Dots
from pm25core.ui.page import View, show
from pm25core.ui.pointer import Pointing

_CITIES_LISTED = 8
_SPOTS_NUMBERED = 20


def show_legend(view: View, map_time: MapTime, field: DrawnLayer, scale: Scale) -> None:
    title = legend_title(view.snapshot, map_time, field.layer, scale, view.text)
    st.html(legend(scale, title, view.text, gaps=field.layer in UNDER_CLOUD or not np.isfinite(field.values).any()))


def show_layer(
    view: View,
    key: str,
    map_time: MapTime,
    field: DrawnLayer,
    scale: Scale,
    options: MapOptions,
    pick: Pick | None,
    shape: float,
) -> None:
    snapshot = view.snapshot
    whole = snapshot.by_cities
    text = view.text
    dots = Dots(_monitor_rows(whole, map_time, text), scale) if options.monitors and field.layer == "pm25" else None
    show_map(
        snapshot,
        key,
        (field, scale),
        _city_notes(snapshot, map_time, text) if field.layer == "pm25" else (),
        dots,
        basemap=options.basemap,
        marked=(pick.kind, pick.id) if pick and not (pick.kind == "city" and snapshot.zone_set) else ("", ""),
        worst=headline(snapshot, map_time, text).worst,
        pin=pick.point if pick else None,
        pointing=Pointing(
            partial(_cell_words, whole, map_time, field, text), partial(pick_clicked, replace(view, snapshot=whole))
        ),
        shape=shape,
        fires=fire_marks(whole, map_time.period) if options.fires else None,
        numbered=hot_spots(whole, map_time).table[:_SPOTS_NUMBERED] if options.hot_spots else None,
    )


def _cell_words(snapshot: Snapshot, map_time: MapTime, field: DrawnLayer, text: Text, point: Point) -> str:
    """PM2.5 comes from the maps themselves: what is drawn may be thinned."""
    cell = field.grid.locate(np.array([point.lon]), np.array([point.lat]))[0]
    drawn = field.values.flat[cell] if cell >= 0 else np.nan
    guess = text("reach.here") if cell >= 0 and field.hatched is not None and field.hatched.flat[cell] else ""
    if field.layer != "pm25":
        return f"{text('map.here', value=layers.value_words(field.layer, drawn, text))}\n{guess}".strip()
    value, lower, upper = drawn, np.nan, np.nan
    if map_time.slot and not map_time.model:
        value, lower, upper, _ = values_at(snapshot, map_time.slot, point)
    elif map_time.period.by == "month":
        value, lower, upper = point_mean(snapshot, point_history(snapshot, point, map_time.period))
    about = range_words({"estimate_lower": lower, "estimate_upper": upper}, "estimate", text)
    here = text("map.here", value=layers.value_words("pm25", value, text))
    return here if np.isnan(value) else f"{here}\n{about}\n{guess}".strip()


def show_about(view: View, map_time: MapTime, field: DrawnLayer, options: MapOptions) -> None:
    snapshot = view.snapshot
    text = view.text
    parts = [text.about("layer", field.layer), text("map.arrows") if field.wind else ""]
    if field.layer in UNDER_CLOUD and not map_time.slot:
        parts.append(text("satellite.clear_days"))
    if map_time.slot and field.layer in ("pm25", "source"):
        about = snapshot.map_of(map_time.slot)
        inside = monitors_at(snapshot, map_time)["city_id"].notna()
        model = text.name("model", map_time.model or about.model)
        parts.append(text("map.made_by", model=model, monitors=text.count("monitor", inside.sum())))
        if not inside.all():
            parts.append(text("map.around", monitors=text.count("monitor", (~inside).sum())))
        if layers.uses_satellite(snapshot) and not map_time.model:
            parts.append(text("map.satellite_share", share=percent(about.satellite_share)))
        if 0.005 <= about.monitors_only_share < 1 and not map_time.model:
            parts.append(text("map.monitors_only", share=percent(about.monitors_only_share)))
    if field.hatched is not None:
        parts.append(text("reach.hatched"))
    if field.layer == "pm25" and monitors_at(snapshot, map_time)["verdict"].isin(SIGNS).any():
        parts.append(text("reach.marks"))
    if options.fires:
        parts.append(mark_words(snapshot, map_time.period, text))
    show("note", text.sentences(*parts))


def show_overview(view: View, map_time: MapTime, scale: Scale | None) -> None:
    """The highest cities, and the land in each category. `scale` colours the former, if it is one of PM2.5."""
    snapshot = view.snapshot
    text = view.text
    figures = figures_of(view.snapshot, map_time)
    basis = basis_of(snapshot, map_time)
    means = leading_city_means(snapshot, map_time, basis).nlargest(_CITIES_LISTED)
    colours = scales.hex_colours(means.to_numpy(), scale) if scale else [scales.NO_VALUE] * len(means)
    show("section", text("map.highest"), text("map.highest_measured" if basis == "monitor" else "map.highest_note"))
    bars = zip(means.items(), colours, strict=True)
    show(
        "bars",
        [Bar(snapshot.city_labels[city], mean, colour, number(mean)) for (city, mean), colour in bars],
        means.max(),
    )
    if not snapshot.by_overpass(map_time.period):
        edition = edition_for(snapshot, map_time.period)
        about = f"{edition.title} · {text('rankings.hourly_bands')}" if edition.categories_are_hourly else edition.title
        shares = figures.loc[REGION].filter(like="area_share_")
        entries = zip(scales.categories(edition, text.language).entries, shares, strict=False)
        show("section", text("map.levels" if map_time.slot else "map.levels_on_average"), about)
        show(
            "bars",
            [
                Bar(f"{name} {span}", share, colour, percent(share))
                for (colour, name, span), share in entries
                if share > 0.0001
            ],
            1,
        )


def show_freshness(view: View) -> None:
    snapshot = view.snapshot
    text = view.text
    inputs = ages(snapshot, local_today(snapshot.settings.region.timezone))[1:]
    show(
        "chips", [(text("fresh.chip", kind=text(f"fresh.{age.kind}"), age=age.words(text)), age.tone) for age in inputs]
    )


@cached_per_snapshot
def _city_notes(snapshot: Snapshot, map_time: MapTime, text: Text) -> list[str]:
    figures = figures_of(snapshot, map_time)
    measured = snapshot.measured_means(map_time.period.first, map_time.period.last)
    if map_time.slot and snapshot.by_overpass(map_time.period):
        measured = measured[:0]
    notes = {city: text("map.city_estimate", mean=number(mean)) for city, mean in figures["estimate_mean"].items()}
    if not map_time.model:
        for city in figures.index[is_beyond_reach(figures, "estimate")]:
            notes[city] += "\n" + text("reach.mostly")
    for city, mean, suspect_days in measured.itertuples():
        words = text("map.city_measured", mean=number(round(mean, 2)))
        suspect = [text("rankings.suspect", days=text.count("day", suspect_days))] if suspect_days else []
        notes[city] = "\n".join([words, *suspect, notes.get(city, "")])
    return [notes.get(city, "") for city in snapshot.city_labels]


@cached_per_snapshot
def _monitor_rows(snapshot: Snapshot, map_time: MapTime, text: Text) -> pd.DataFrame:
    rows = monitors_at(snapshot, map_time)
    measured = text("common.measured")
    notes = np.array([f"{measured} {value:.1f} {UNIT}" for value in rows["pm25"].tolist()], object)
    if not map_time.slot:
        notes += [f" · {text.count('day', count)}" for count in rows["days"]]
    notes[rows["city_id"].isna()] += "\n" + text("map.outside_region")
    for verdict in rows["verdict"].dropna().unique():
        notes[rows["verdict"] == verdict] += "\n" + text(f"reach.{verdict}")
    return rows.assign(value=rows["pm25"], note=notes)
