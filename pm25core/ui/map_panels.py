"""The map with its legend, and what stands beside it."""

from datetime import timedelta

import numpy as np
import pandas as pd
import streamlit as st

from pm25core.present import layers, scales
from pm25core.present.charts.timelines import history
from pm25core.present.freshness import ages, local_now
from pm25core.present.headline import figures_of, range_words
from pm25core.present.layers import Field, Moment, legend_title, monitors_at
from pm25core.present.markup import Bar, legend
from pm25core.present.overlay import overlay_of
from pm25core.present.scales import Scale
from pm25core.present.text import UNIT, Text, number, percent
from pm25core.store.snapshot import REGION, Snapshot, Source, remembered
from pm25core.ui.deck import Dots, show_map
from pm25core.ui.map_controls import MapOptions
from pm25core.ui.page import View, show
from pm25core.ui.widgets import show_chart

_CITIES_LISTED = 8
_HISTORY = timedelta(45)


def show_legend(view: View, moment: Moment, field: Field, scale: Scale) -> None:
    title = legend_title(view.snapshot, moment, field.layer, scale, view.text)
    st.html(legend(scale, title, view.text, gaps=field.layer == "aod" or not np.isfinite(field.values).any()))


def show_layer(
    view: View, key: str, moment: Moment, field: Field, scale: Scale, options: MapOptions, shape: float
) -> None:
    snapshot, text, address = view.snapshot, view.text, view.address
    dots = Dots(_monitor_rows(snapshot, moment, text), scale) if options.monitors and field.layer == "pm25" else None
    show_map(
        snapshot,
        key,
        (field, scale),
        _city_notes(snapshot, moment, field.layer, text),
        dots,
        basemap=options.basemap,
        marked=picked(view),
        shape=shape,
        on_pick=lambda kind, chosen: address.write(pick=f"{kind}:{chosen}"),
    )


def picked(view: View) -> tuple[str, str]:
    """The kind and id of what was clicked on; empty if nothing was."""
    kind, _, chosen = view.address.read("pick", "", str).partition(":")
    known = {"city": view.snapshot.city_labels, "station": view.snapshot.stations.index}
    return (kind, chosen) if chosen in known.get(kind, ()) else ("", "")


def show_about(view: View, moment: Moment, field: Field) -> None:
    snapshot, text = view.snapshot, view.text
    meaning = text.name("layer", field.layer)
    parts = ["" if meaning == field.layer else meaning, text("map.arrows") if field.wind else ""]
    if moment.slot and field.layer in ("pm25", "source"):
        about = snapshot.maps.loc[moment.slot]
        parts.append(text("map.made_by", model=about["model"], monitors=text.count("monitor", about["monitors"])))
        if layers.uses_satellite(snapshot):
            parts.append(text("map.satellite_share", share=percent(about["satellite_share"])))
        if 0.005 <= about["monitors_only_share"] < 1:
            parts.append(text("map.monitors_only", share=percent(about["monitors_only_share"])))
    show("note", text.sentences(*parts))


def show_overview(view: View, moment: Moment, scale: Scale | None) -> None:
    """The highest cities, and the land in each category. `scale` colours the former, if it is one of PM2.5."""
    snapshot, text, figures = view.snapshot, view.text, figures_of(view.snapshot, moment)
    means = figures["estimate_mean"].drop(REGION).nlargest(_CITIES_LISTED)
    colours = scales.hex_colours(means.to_numpy(), scale) if scale else [scales.NO_VALUE] * len(means)
    show("section", text("map.highest"), text("map.highest_note"))
    bars = zip(means.items(), colours, strict=True)
    show(
        "bars",
        [Bar(snapshot.city_labels[city], mean, colour, number(mean)) for (city, mean), colour in bars],
        means.max(),
    )
    if not snapshot.by_overpass:
        edition = layers.edition_for(snapshot, moment.period)
        shares = figures.loc[REGION].filter(like="area_share_")
        entries = zip(scales.categories(edition, text.language).entries, shares, strict=False)
        show("section", text("map.levels" if moment.slot else "map.levels_on_average"), edition.title)
        show(
            "bars",
            [
                Bar(f"{name} {span}", share, colour, percent(share))
                for (colour, name, span), share in entries
                if share > 0.0001
            ],
            1,
        )


def show_history(view: View, moment: Moment) -> None:
    """Of the city or station that was clicked on."""
    snapshot, text, (kind, chosen) = view.snapshot, view.text, picked(view)
    first, last = moment.period.first, moment.period.last
    first, last = (first - _HISTORY, last + _HISTORY / 3) if moment.slot else (first, last)
    if kind == "city":
        name, city, days = snapshot.city_labels[chosen], chosen, snapshot.city_days(first, last, chosen)
    else:
        name, city = snapshot.stations.loc[chosen, ["label", "city_id"]]
        days = snapshot.station_days(first, last, chosen).rename(columns={"pm25": "monitor_mean"})
    show("section", name, text(f"map.history_{kind}"))
    if days.empty:
        show("note", text("map.no_history"))
    else:
        show_chart(history(days, None if snapshot.by_overpass else snapshot.standard, text))
    with st.container(horizontal=True, vertical_alignment="center"):
        if pd.notna(city):
            st.page_link(
                "pages/city.py",
                label=text("map.open_city"),
                icon=":material/arrow_forward:",
                query_params={"city": city},
            )
        st.button(text("map.close"), type="tertiary", on_click=view.address.write, kwargs={"pick": ""})


def show_freshness(view: View) -> None:
    snapshot, text = view.snapshot, view.text
    inputs = ages(snapshot, local_now(snapshot.settings).date())[1:]
    show(
        "chips", [(text("fresh.chip", kind=text(f"fresh.{age.kind}"), age=age.words(text)), age.tone) for age in inputs]
    )


@remembered
def _city_notes(snapshot: Snapshot, moment: Moment, layer: str, text: Text) -> list[str]:
    if layer == "pm25" and not moment.model:
        figures = figures_of(snapshot, moment).reindex(snapshot.cities["city_id"])
        rows = figures[["estimate_mean", "estimate_lower", "estimate_upper"]].to_dict("records")
        return [f"{number(row['estimate_mean'])} {UNIT}\n{range_words(row, 'estimate', text)}" for row in rows]
    field = layers.field_of(snapshot, moment, layer)
    if layer == "source":
        shares = overlay_of(snapshot).means(field.values == Source.MODEL_WITH_SATELLITE, field.grid)
        return [text("map.satellite_share", share=percent(share)) for share in shares]
    means = overlay_of(snapshot).means(field.values, field.grid)
    return [f"{layers.value_words(layer, mean, text)}\n{text('map.over_city')}" for mean in means]


@remembered
def _monitor_rows(snapshot: Snapshot, moment: Moment, text: Text) -> pd.DataFrame:
    rows = monitors_at(snapshot, moment)
    days = [""] * len(rows) if moment.slot else [f" · {text.count('day', count)}" for count in rows["days"]]
    notes = [
        f"{value:.1f} {UNIT}\n{text('common.measured')}{span}" for value, span in zip(rows["pm25"], days, strict=True)
    ]
    return rows.assign(value=rows["pm25"], note=notes)
