"""What the satellite saw and changed, in sentences."""

import numpy as np
import pandas as pd

from pm25core.grid import WGS84, transformer
from pm25core.periods import Period
from pm25core.present.maps.geography import Point
from pm25core.present.text import Text, number, percent
from pm25core.slots import Slot
from pm25core.store.snapshot import REGION, Snapshot
from pm25core.topics.maps.places import city_at
from pm25core.topics.satellite import figures

_LEAST_CHANGE = 0.05  # µg/m³, which rounds to nothing
_LEAST_DEPARTURE = 0.005
_LEAST_COMPARED = 0.8  # of what was seen, for a departure to be said of the whole
_MOST_DAYS_NAMED = 4


def seen_words(snapshot: Snapshot, period: Period, slot: Slot | None, text: Text) -> str:
    """How much was seen, its mean, and how that stands to the usual."""
    when = text.slot(slot) if slot else text.period(period)
    bands = figures.aerosol(snapshot, period, slot).bands
    seen = np.nan_to_num(bands["aod_seen"])
    if not seen.any():
        return text("satellite.unseen", when=when)
    of_region = {"aod": np.average(np.nan_to_num(bands["aod"]), weights=seen), "share": np.nanmean(bands["aod_seen"])}
    if not (slot and snapshot.by_overpass(period)):  # as the cities' table has them, with edge cells by their share
        of_region = figures.city_means(snapshot, period).to_dict("index").get(REGION, of_region)
    words = text(
        "satellite.seen_day" if slot else "satellite.seen_span",
        when=when,
        aod=of_region["aod"],
        share=percent(of_region["share"]),
    )
    departures = figures.anomaly(snapshot, period, slot).bands["aod_anomaly"]
    is_known = np.isfinite(departures)
    if seen[is_known].sum() < _LEAST_COMPARED * seen.sum():
        return words
    departure = np.average(departures[is_known], weights=seen[is_known])
    kind = "usual" if abs(departure) < _LEAST_DEPARTURE else "above" if departure > 0 else "below"
    return text.sentences(words, text(f"satellite.{kind}", departure=abs(departure)))


def effect_words(snapshot: Snapshot, period: Period, slot: Slot | None, text: Text) -> str:
    image, typical, maps, missing = figures.effect(snapshot, period, slot)
    if image is None:
        return text("satellite.effect_awaited" if missing else "satellite.effect_unused")
    values = image.bands["satellite_effect"]
    partial = text("satellite.effect_partial", known=maps - missing, maps=maps) if missing else ""
    if not (np.abs(values) >= _LEAST_CHANGE).any() and typical < _LEAST_CHANGE:
        return text.sentences(text("satellite.effect_nothing"), partial)
    kind = "day" if slot else "span"
    cell = int(np.nanargmax(np.abs(values)))
    lon, lat = transformer(image.grid.crs, WGS84).transform(*image.grid.centres(np.array(cell)))
    city = city_at(snapshot, Point(float(lon), float(lat)))
    most = (
        text(f"satellite.effect_most_{kind}", change=number(values.flat[cell], "+.1f"), city=snapshot.city_labels[city])
        if city
        else ""
    )
    return text.sentences(text(f"satellite.effect_{kind}", typical=typical), most, partial)


def parting_words(days: pd.DataFrame, place: str, text: Text) -> str:
    """Of `figures.city_days`. Nothing where the two did not part."""
    parts = []
    for kind, own in days.groupby("parting"):
        named = text.some([text.day(day, "short") for day in own.index], _MOST_DAYS_NAMED)
        parts.append(text(f"satellite.parted_{kind}", place=place, days=named))
    return text.sentences(*parts)


def gap_words(snapshot: Snapshot, layer: str, period: Period, slot: Slot | None, text: Text) -> str:
    """Why one of `figures.LAYERS` has no value at all; empty if it has some."""
    if not figures.has_aod(snapshot):
        return text.sentences(text("satellite.no_aod"), text("missing.aod_how"))
    if np.isfinite(figures.layer_image(snapshot, layer, period, slot).bands[layer]).any():
        return ""
    if layer == "satellite_effect":
        return effect_words(snapshot, period, slot, text)
    is_seen = np.isfinite(figures.aerosol(snapshot, period, slot).bands["aod"]).any()
    return text("satellite.no_usual") if is_seen else seen_words(snapshot, period, slot, text)
